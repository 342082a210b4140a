// A user's project, and what must work in it. `exec(name, ...args)` starts a command that a package installed.
import { expect } from 'vitest'
import { createProject, vitestConfig } from '../support/project.js'
import { serve } from '../support/server.js'
import { contains, suiteFiles } from '../support/suite.js'
import { parseXml } from '../support/xml.js'

/** The tests' own environment without what Vitest and `npm run` added, so that a manager finds its registry and cache. */
export const SHELL_ENV = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(VITEST|npm_|(NODE_ENV|TEST|INIT_CWD)$)/.test(name)),
)

export function createUserProject() {
  return createProject({
    ...suiteFiles({
      agent: "return id === 'broken' ? { exit_code: 3 } : said",
      cases: { good: contains('hi'), wrong: contains('bye'), broken: contains('hi') },
    }),
    'package.json': { name: 'user', private: true, type: 'module' },
    'vitest.config.ts': vitestConfig(),
    'sum.test.js': "import { expect, test } from 'vitest'\ntest('adds', () => expect(1 + 1).toBe(2))\n",
  })
}

export async function succeeds(running) {
  const { code, out } = await running
  expect(code, out).toBe(0)
  return out
}

export async function checkOutcomes(project, exec) {
  const reporters = ['--reporter=default', '--reporter=junit', '--outputFile.junit=junit.xml']
  const { code, out } = await exec('vitest', 'run', ...reporters)
  expect(code, out).toBe(1)
  expect(out).toContain('junit.xml')
  const { named } = parseXml(project.read('junit.xml'))
  const types = (name) => named(name).map(({ attributes }) => attributes.type)
  expect(named('testcase'), out).toHaveLength(4)
  expect(types('failure'), out).toEqual(['AssertionFailure'])
  expect(types('error'), out).toEqual(['ExecutionError'])
}

export async function checkStarter(exec, transport) {
  await succeeds(exec('evalcase', 'init', transport, '--transport', transport))
  const out = await succeeds(exec('evalcase', 'run', transport, '--format', 'html'))
  expect(out).toMatch(/Tests +\d+ passed \(/)
}

export async function checkMissingPeers(project, exec) {
  const { url } = await serve(({ response }) => void response.writeHead(500).end())
  const environment = { type: 'opensandbox', image: 'node:20', kwargs: { base_url: url } }
  project.write(
    suiteFiles({ name: 'remote', folder: 'remote', cases: { good: contains('hi') }, suite: { environment } }),
  )
  for (const [args, name] of [
    [['evals', '--reporter', 'html'], '@vitest/ui'],
    [['evals', '--environment', 'sandbox'], '@anthropic-ai/sandbox-runtime'],
    [['remote'], '@alibaba-group/opensandbox'],
  ]) {
    const { code, out } = await exec('evalcase', 'run', ...args)
    expect.soft(code, out).toBe(1)
    expect.soft(out).toContain(` ${name}@`)
  }
}
