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

test.for([
  [
    'ts',
    "import fs from 'node:fs'\nexport default () => 'one' + fs.readdirSync('../docs') + fs.existsSync('../extra')",
  ],
  [
    'py',
    "import os, json\nfrom pathlib import Path\ndef main(call): return 'one' + str(list(Path('../docs').glob('*')))",
  ],
])('%s: a new file in a folder that was listed calls the agent', async ([language, source]) => {
  const project = createProject(
    suiteFiles({
      custom: { transport: 'module', local: undefined, module: { path: `agent.${language}` } },
      cases: { a: contains('one') },
      files: { [`agent.${language}`]: source, '../docs/a.md': '' },
    }),
  )
  await project.run()
  const replayed = []
  for (const file of ['../docs/.DS_Store', '../docs/b.md', ...(language === 'ts' ? ['../extra'] : [])]) {
    project.write({ [file]: '' })
    replayed.push(Boolean((await project.run(['--replay'])).rows.a.replayed))
  }
  expect(replayed).toEqual(language === 'ts' ? [true, false, false] : [true, false])
})

test("a replay sees an edit to a check's answers, and does not ask a database beside it", async () => {
  const script = (name, args) => ({ judge: { type: 'script', script_path: `evals/${name}.sh`, args } })
  const project = createProject(
    suiteFiles({
      custom: { transport: 'module', local: undefined, module: { path: 'agent.ts' } },
      cases: {
        named: script('given', ['a.want']),
        computed: script('computed', ['b']),
        world: script('world'),
      },
      files: {
        'agent.ts':
          "import fs from 'node:fs'\nexport default () => (fs.writeFileSync('evals/shop.db', 'refunded'), 'hi')",
        'evals/given.sh': 'cd "$(dirname "$0")" && grep -q yes "$1"',
        'evals/computed.sh': 'cd "$(dirname "$0")" && grep -q yes "$1.txt"',
        'evals/world.sh': '! grep -q refunded "$(dirname "$0")/shop.db"',
        ...Object.fromEntries(['a.want', 'b.txt', 'shop.db'].map((name) => [`evals/${name}`, 'yes'])),
      },
    }),
  )
  const live = await project.run()
  project.write({ 'evals/a.want': 'no', 'evals/b.txt': 'no', 'evals/shop.db': 'reset' })
  const { statuses, rows } = await project.run(['--replay'])

  expect(live.statuses, live.out).toEqual({ named: 'PASS', computed: 'PASS', world: 'FAIL' })
  expect(statuses).toEqual({ named: 'FAIL', computed: 'FAIL', world: 'FAIL' })
  expect(Object.keys(rows).filter((id) => rows[id].replayed)).toEqual(['named', 'computed'])
})

test('watch mode calls the agent for a new file in a folder that it listed', async () => {
  const project = createProject(
    suiteFiles({
      custom: { transport: 'module', local: undefined, module: { path: 'agent.ts' } },
      suite: { skills: [], watch: ['agent.ts'] },
      cases: { a: contains('a.md') },
      files: {
        'agent.ts': "import fs from 'node:fs'\nexport default () => fs.readdirSync('docs').join()",
        'docs/a.md': '',
      },
    }),
  )
  const { after } = await watch(project)
  await after({ 'docs/b.md': '' })

  expect(project.results().rows.a.response).toBe('a.md,b.md')
})
