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
