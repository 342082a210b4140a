import { execFileSync } from 'node:child_process'
import { rmSync, symlinkSync } from 'node:fs'
import { expect, test } from 'vitest'
import { createProject } from '../support/project.js'
import { agentSource, contains, suiteFiles } from '../support/suite.js'

const BAD = contains('bye')

function skillWithHistory(files = {}, prepare = (_project) => {}) {
  const project = createProject({
    ...suiteFiles({
      folder: 'skill',
      custom: { response_format: 'text', local: { command: 'sh', args: ['-c', 'cat SKILL.md; ls'] } },
      suite: { cases: { parallelism: 4, defaults: { trials: 6 } } },
      cases: {
        helps: contains('Be helpful'),
        never: BAD,
        hidden: { expect: { must_not_contain: ['evals'] } },
      },
    }),
    ...files,
  })
  prepare(project)
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.invalid', ...args], {
      cwd: project.root,
      encoding: 'utf8',
    })
  for (const args of [
    ['init', '-qb', 'main'],
    ['add', '.'],
    ['commit', '-qm', 'first'],
  ])
    git(...args)
  return { project, git }
}

test('--against runs the old skill as the baseline, and --fail-on-decline fails only on a real fall', async () => {
  const { project, git } = skillWithHistory()
  const flags = ['--against', 'main', '--fail-on-decline']
  const same = await project.run(flags)
  expect([same.code, same.statuses.never], same.out).toEqual([0, 'FAIL'])

  project.write({ 'skill/SKILL.md': '---\nname: demo\n---\nBe rude.\n' })
  const worse = await project.run(flags)
  expect([worse.code, worse.result.against]).toEqual([1, 'main'])
  expect(worse.result.case_results.map(({ status }) => status)).toEqual([
    'FAIL',
    'PASS',
    'FAIL',
    'FAIL',
    'PASS',
    'PASS',
  ])
  expect(worse.out).toContain('Moved: helps 6/6 → 0/6.')
  expect(git('status', '--porcelain')).toBe(' M skill/SKILL.md\n')
})

test('an unknown ref, and a decline with no baseline, are refused before any attempt', async () => {
  const { project } = skillWithHistory()
  const unknown = await project.run(['--against', 'origin/absent'])
  const alone = await project.run(['--fail-on-decline'])

  expect([unknown.code, alone.code, project.results()]).toEqual([1, 1, undefined])
  expect(unknown.out).toContain('the skill cannot be read as it is at origin/absent: git knows no such ref')
  expect(alone.out).toContain('--fail-on-decline needs a baseline')
})

const listing = (folder, more = {}) =>
  suiteFiles({
    folder,
    name: folder,
    custom: { response_format: 'text', local: { command: 'sh', args: ['-c', 'echo has; cat *.md; true'] } },
    cases: { a: contains('has') },
    ...more,
  })

test('the baseline has the files of the ref, also through a link, and a warning names what it cannot have', async () => {
  const { 'fresh/SKILL.md': freshSkill, ...freshSuite } = listing('fresh', { files: { 'draft.md': 'draft' } })
  const { project } = skillWithHistory(
    {
      ...listing('edited', { files: { 'removed.md': 'removed\n', '.gitignore': 'built.md\n' } }),
      ...freshSuite,
      'common/rules.md': 'old rules\n',
    },
    ({ root }) => symlinkSync('../common/rules.md', `${root}/edited/linked.md`),
  )
  rmSync(project.path('edited/removed.md'))
  project.write({
    'edited/added.md': 'added\n',
    'edited/built.md': 'built\n',
    'common/rules.md': 'new rules\n',
    'fresh/SKILL.md': freshSkill,
  })
  const { out } = await project.run(['edited', 'fresh', '--against', 'main'])
  const replies = (name) =>
    project.results(`.evalcase/${name}`).result.case_results.map((row) => row.response)

  expect
    .soft(replies('edited'))
    .toEqual([
      expect.stringMatching(/helpful\.\nadded\nbuilt\nnew rules$/),
      expect.stringMatching(/helpful\.\nold rules\nremoved$/),
    ])
  expect
    .soft(out)
    .toContain('the baseline lacks these files of the skill edited, which can hide a decline: built.md')
  expect.soft([replies('fresh')[1], out]).toEqual(['has', expect.stringContaining('main has no skill fresh')])
})

test('--fail-on-decline excuses no red case that it cannot test: a trigger, or one of a suite with no skill', async () => {
  const { 'bare/SKILL.md': _, ...bare } = listing('bare', { cases: { untestable: BAD } })
  const { project } = skillWithHistory({
    ...bare,
    ...listing('sound'),
    ...suiteFiles({
      folder: 'picky',
      name: 'picky',
      agent:
        "return { exit_code: 0, final_message: said, transcript: [{ role: 'assistant', content: said }] }",
      suite: { triggers: { should: ['use it'] } },
      cases: { a: contains('hi') },
    }),
  })
  const decide = async (suite) => {
    const { code, out } = await project.run([suite, 'sound', '--against', 'main', '--fail-on-decline'])
    return [code, out]
  }
  expect.soft(await decide('picky')).toEqual([1, expect.stringMatching(/cannot test 1 red case.*trigger-1/)])
  expect.soft(await decide('bare')).toEqual([1, expect.stringMatching(/cannot test 1 red case.*untestable/)])
})

test("--fail-on-decline excuses no red case once the agent's own code differs from the ref's", async () => {
  const { project } = skillWithHistory(
    suiteFiles({ folder: 'own', name: 'own', cases: { a: contains('hi') } }),
  )
  project.write({ 'own/agent.mjs': agentSource("return 'no'") })
  const { code, out } = await project.run(['own', '--against', 'main', '--fail-on-decline'])

  expect(out).toContain("the baseline runs today's too: agent.mjs")
  expect([code, out]).toEqual([1, expect.stringContaining('cannot test 1 red case')])
})

test('--resume keeps to the ref that the run began with', async () => {
  const { project } = skillWithHistory(listing('sound'))
  await project.run(['sound', '--against', 'main'])
  const { code, out } = await project.run(['sound', '--resume'])
  expect([code, out]).toEqual([1, expect.stringContaining('it ran stub against main, and this is stub.')])
})
