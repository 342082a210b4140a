// The skills of a repository, ranked by what they add.
import { expect, test } from 'vitest'
import { createProject } from '../support/project.js'
import { contains, suiteFiles } from '../support/suite.js'

const passing = (when) =>
  `const own = input.variant === 'with_skill'
return { exit_code: 0, final_message: ${when} ? 'yes' : 'no', input_tokens: own ? 1500 : 100, output_tokens: 10 }`

test('a run with a baseline says which skills help, which do harm and which change nothing', async () => {
  const cases = { a: contains('yes'), b: contains('yes') }
  const agents = { harmful: '!own', idle: 'true', useful: 'own' }
  const files = Object.entries(agents).map(([name, when]) =>
    suiteFiles({ name, folder: name, cases, agent: passing(when) }),
  )
  const project = createProject(Object.assign({}, ...files))
  const { out } = await project.run([
    '--baseline',
    '--trials',
    '4',
    '--format',
    'markdown',
    '--format',
    'html',
  ])
  const [title, , ...rows] = out.slice(out.indexOf('Skills by what they add')).split('\n', 5)
  expect(title, out).toContain('For 1 skill, no difference stands out from chance')
  expect(rows.map((row) => row.trim().split(/ {2,}/))).toEqual([
    ['useful', '2', '0%', '100%', '+100', expect.stringMatching(/^\+\d+ to \+100$/), '+1,400', 'helps'],
    [
      'idle',
      '2',
      '100%',
      '100%',
      expect.stringMatching(/^.?0$/),
      expect.any(String),
      '+1,400',
      'no difference seen: all pass without it',
    ],
    ['harmful', '2', '100%', '0%', '-100', expect.any(String), '+1,400', 'does harm'],
  ])
  for (const file of ['report.md', 'report.html'])
    expect(project.read(`.evalcase/${file}`)).toMatch(/Skills by what they add.*useful.*helps/s)
})
