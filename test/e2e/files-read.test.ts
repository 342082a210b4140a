// What a function imports and reads is part of the agent, in TypeScript and in Python alike.
import { execFileSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { createProject } from '../support/project.js'
import { contains, rules, suiteFiles } from '../support/suite.js'
import { watch } from '../support/watch.js'

// Each reads a prompt of its project, a file that git ignores, one outside the project, and a count that it keeps.
// Each also writes a log beside its code.
const LANGUAGES = {
  ts: {
    'src/agent.ts': `import fs from 'node:fs'
      import { readFile } from 'node:fs/promises'
      import { word } from './words.js'
      const atImport = fs.readFileSync('prompts/system.md', 'utf8')
      export default async () => {
        fs.writeFileSync('../count', fs.readFileSync('../count') + 'x')
        fs.appendFileSync('calls.jsonl', '{}')
        const outside = await readFile(new URL('../../team/tone.txt', import.meta.url))
        return [word, atImport, outside, await fs.createReadStream('built/rules.txt').toArray()].join(' ')
      }`,
    'src/words.ts': "export const word = 'one'\n",
    'evals/check.ts':
      "import fs from 'node:fs'\nexport default () => fs.readFileSync('../database', 'utf8') === 'full'",
  },
  py: {
    'src/agent.py': `from pathlib import Path
from words import (
    word,
)
at_import = open('prompts/system.md').read()
def main(call):
    Path('../count').write_text(Path('../count').read_text() + 'x')
    with open('calls.jsonl', 'a') as log: log.write('{}')
    return ' '.join([word, at_import, Path('../team/tone.txt').read_text(), open('built/rules.txt').read()])
`,
    'src/words.py': "word = 'one'\n",
    'evals/check.py': "def main(call):\n    return open('../database').read() == 'full'\n",
  },
}
const READ = ['prompts/system.md', 'built/rules.txt', '../team/tone.txt']

function projectIn(language) {
  const project = createProject({
    ...suiteFiles({
      custom: { transport: 'module', local: undefined, module: { path: `src/agent.${language}` } },
      suite: { skills: [] },
      cases: { a: { ...contains('one'), ...rules([{ check: { path: `evals/check.${language}` } }]) } },
    }),
    ...LANGUAGES[language],
    ...Object.fromEntries(READ.map((file) => [file, 'one'])),
    '.gitignore': 'built\nnode_modules\n',
    '../count': '',
    '../database': 'full',
  })
  execFileSync('git', ['init', '-q'], { cwd: project.root, env: project.env })
  const words = `src/words.${language}`
  const edit = (file) => project.write({ [file]: project.read(file).replace('one', 'one two') })
  return { project, words, edit, calls: () => project.read('../count').length }
}

test.for(['ts', 'py'])('%s: replay and compare see an edit to a file that was read', async (language) => {
  const { project, edit, calls } = projectIn(language)
  const first = await project.run()
  project.write({ [`src/unused.${language}`]: '', '../database': 'empty' })
  const same = await project.run(['--replay'])
  expect([first.statuses, same.statuses, calls()], first.out).toEqual([{ a: 'PASS' }, { a: 'PASS' }, 1])
  expect(Object.keys(same.result.files_read)).toEqual(['built/rules.txt', '../team/tone.txt'])

  edit('built/rules.txt')
  const edited = await project.run(['--replay'])
  const { out } = await project.evalcase(['compare', same.folder, edited.folder])
  expect([edited.rows.a.response, calls()]).toEqual(['one one one one two', 2])
  expect(out).toMatch(/changed +built\/rules.txt/)
})

test.for(['ts', 'py'])(
  '%s: a save of an import or of a file that was read calls the agent',
  async (language) => {
    const { project, words, edit, calls } = projectIn(language)
    const { after } = await watch(project)
    for (const file of [words, ...READ]) await after(() => edit(file))

    expect([project.results().rows.a.response, calls()]).toEqual([Array(4).fill('one two').join(' '), 5])
  },
)

test.for(['ts', 'py'])(
  '%s: a file that the code names selects the case before any code has run',
  async (language) => {
    const { project, calls } = projectIn(language)
    await project.vitest(['related', '--run', `src/unused.${language}`, '../database'])
    expect(calls()).toBe(0)
    await project.vitest(['related', '--run', '../team/tone.txt'])

    expect(calls()).toBe(1)
  },
)

test('a script that a function starts, and a module whose name it works out, are part of the agent', async () => {
  const project = createProject(
    suiteFiles({
      custom: { transport: 'module', local: undefined, module: { path: 'src/agent.ts' } },
      suite: { skills: [] },
      cases: { a: contains('one') },
      files: {
        'src/agent.ts': `import { execSync } from 'node:child_process'
          export default async ({ prompt }) => execSync('sh bin/tool.sh --all') + (await import('./tools/' + prompt + '.ts')).default`,
        'bin/tool.sh': 'echo one',
        'src/tools/hi.ts': 'export default 1',
      },
    }),
  )
  await project.run()
  const replayed = []
  for (const [file, text] of [
    ['src/other.ts', ''],
    ['bin/tool.sh', 'echo one two'],
    ['src/tools/hi.ts', 'export default 2'],
  ]) {
    project.write({ [file]: text })
    replayed.push(Boolean((await project.run(['--replay'])).rows.a.replayed))
  }
  expect(replayed).toEqual([true, false, false])
})
