import { expect, test } from 'vitest'
import { createProject } from '../support/project.js'
import { contains, suiteFiles } from '../support/suite.js'
import { watch } from '../support/watch.js'

const suiteIn = (folder) =>
  suiteFiles({
    folder,
    cases: { word: contains('one'), own: contains('beside') },
    custom: { transport: 'module', local: undefined, module: { path: 'agent.ts' } },
    files: {
      'word.ts': "export const word: string = 'one'",
      'data.txt': 'beside',
      'agent.ts': `import fs from 'node:fs'
import { word } from './word.js'
export default () => word + fs.readFileSync(new URL('data.txt', import.meta.url))`,
    },
  })

test.for(['draft #12', 'what?', 'why? not'])('a project in the folder %s runs', async (name) => {
  const { code, out, statuses } = await createProject(suiteIn(''), name).run()
  expect({ code, statuses }, out).toEqual({ code: 0, statuses: { word: 'PASS', own: 'PASS' } })
})

test.for(['c#', 'why?'])(
  'a suite in the folder %s runs, and watch mode sees what is saved there',
  async (name) => {
    const project = createProject(suiteIn(`${name}/demo`))
    const { after, output } = await watch(project)
    expect(project.results().statuses, output()).toEqual({ word: 'PASS', own: 'PASS' })

    await after({ [`${name}/demo/word.ts`]: "export const word = 'two'" })
    expect(project.results().statuses).toEqual({ word: 'FAIL', own: 'PASS' })
  },
)

test.for(['c#', 'why?'])(
  'packages, CommonJS names and cases from code work in the folder %s',
  async (name) => {
    const files = suiteFiles({
      cases: {},
      suite: { cases: { files: ['evals/more.ts'] } },
      custom: { transport: 'module', local: undefined, module: { path: 'agent.ts' } },
      files: {
        'node_modules/tool/package.json': { name: 'tool' },
        'node_modules/tool/index.js': "module.exports = require('./word.js')",
        'node_modules/tool/word.js': "module.exports = 'one'",
        'two.cjs': "module.exports = 'two'",
        'word.ts': "export const word: string = 'one two true'",
        'evals/more.ts': `import { word } from '../word.js'
export default [{ id: 'code', input: { prompt: 'hi' }, expect: { must_contain: [word] } }]`,
        'agent.ts': `import fs from 'node:fs'
import one from 'tool'
export default () => [one, require('./two.cjs'), fs.existsSync(__dirname + '/word.ts')].join(' ')`,
      },
    })
    const { statuses, out } = await createProject(files, name).run()

    expect(statuses, out).toEqual({ code: 'PASS' })
  },
)
