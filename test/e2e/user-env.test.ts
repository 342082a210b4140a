import { pathToFileURL } from 'node:url'
import { expect, test } from 'vitest'
import { createProject } from '../support/project.js'
import { contains, suiteFiles } from '../support/suite.js'

const WITHOUT_PROC = `import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
const { existsSync } = fs
fs.existsSync = (path) => path !== '/proc/self/environ' && existsSync(path)
syncBuiltinESMExports()
`

test("without /proc, as on macOS, evalcase run still tells the user's variables from Vitest's", async () => {
  const files = { 'without-proc.mjs': WITHOUT_PROC }
  const project = createProject(suiteFiles({ cases: { a: contains('hi') }, files }))
  const NODE_OPTIONS = `--import ${pathToFileURL(project.path('without-proc.mjs'))}`
  const { code, out, calls } = await project.run([], { env: { NODE_OPTIONS, NODE_ENV: 'test' } })
  expect(code, out).toBe(0)
  expect(calls[0].env.NODE_ENV).toBe('test')
  expect(Object.keys(calls[0].env).filter((name) => /^(VITEST|TEST$|MODE$)/.test(name))).toEqual([])
})
