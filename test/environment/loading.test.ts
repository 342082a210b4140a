import fs from 'node:fs'
import { expect, test } from 'vitest'
import { createProject } from '../support/project.js'
import { contains, suiteFiles } from '../support/suite.js'

const HOOK = `import fs from 'node:fs'
export function load(url, context, next) {
  if (url.startsWith('file:')) fs.appendFileSync(new URL('loaded', import.meta.url), url + '\\n')
  return next(url, context)
}`

/** A text that only the code of each part has. */
const PARTS = {
  sandbox: 'the sandbox could not confine a command',
  containers: 'the container sent a file from outside',
  launch: 'environment could not start a command',
}

test.each([
  ['none', []],
  ['sandbox', ['sandbox', 'launch']],
])('a run in the environment %s loads only the code that it needs', async (type, parts) => {
  const project = createProject({
    ...suiteFiles({
      custom: { response_format: 'text', local: { command: 'echo', args: ['hi'] } },
      cases: { one: contains('hi') },
    }),
    '../hook.mjs': HOOK,
    '../register.mjs': "import { register } from 'node:module'\nregister('./hook.mjs', import.meta.url)",
  })
  const env = { NODE_OPTIONS: `--import ${project.path('../register.mjs')}` }
  const { statuses, out } = await project.run(['--environment', type], { env })
  expect(statuses, out).toEqual({ one: 'PASS' })

  const urls = [...new Set(project.read('../loaded').trim().split('\n'))]
  const code = urls.map((url) => fs.readFileSync(new URL(url), 'utf8')).join()
  expect(Object.keys(PARTS).filter((part) => code.includes(PARTS[part]))).toEqual(parts)
  expect(urls.filter((url) => /sandbox-runtime|opensandbox/.test(url))).toEqual([])
})
