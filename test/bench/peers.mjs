// The benchmark's work, written for two other eval tools.
import fs from 'node:fs'
import { join } from 'node:path'
import { installPinned } from '../support/isolated.mjs'
import { AGENT, callSource, MODULE_AGENT, REPOSITORY, range, writeFiles } from './work.mjs'

const installOf = (name) => join(REPOSITORY, 'node_modules/.cache/bench-peers', name)

function vitestEvalsProject(cwd, work) {
  const { cases, atOnce } = work
  const source = `import { expect } from 'vitest'
import { createHarness, describeEval } from 'vitest-evals'
${callSource(work, join(cwd, 'agent.sh'))}
const harness = createHarness({
  name: 'agent',
  run: async ({ input }) => {
    const output = await call(input)
    return { output, events: [{ type: 'message', role: 'user', content: input }, { type: 'message', role: 'assistant', content: output }] }
  },
})
describeEval('agent', { harness }, (it) => {
  for (let index = 0; index < ${cases}; index++) {
    it.concurrent('Case ' + index, async ({ run }) => expect((await run('question ' + index)).output).toContain('ok'))
  }
})\n`
  const config = `export default { test: { maxConcurrency: ${atOnce}, testTimeout: 0 } }\n`
  writeFiles(cwd, {
    'agent.test.js': source,
    'agent.sh': AGENT,
    'agent.js': MODULE_AGENT,
    'vitest.config.mjs': config,
  })
  fs.symlinkSync(join(installOf('vitest-evals'), 'node_modules'), join(cwd, 'node_modules'))
  return {
    command: [process.execPath, 'node_modules/vitest/vitest.mjs', 'run'],
    cwd,
    proof: new RegExp(`Tests +${cases} passed \\(${cases}\\)`),
  }
}

function promptfooProject(cwd, { cases, url, atOnce }) {
  const http = {
    method: 'POST',
    body: { messages: [{ role: 'user', content: '{{prompt}}' }] },
    transformResponse: 'json.final_message',
  }
  const config = {
    prompts: ['{{question}}'],
    providers: [url ? { id: url, config: http } : `exec:${join(cwd, 'agent.sh')}`],
    tests: range(cases).map((index) => ({
      vars: { question: `question ${index}` },
      assert: [{ type: 'contains', value: 'ok' }],
    })),
  }
  writeFiles(cwd, { 'promptfooconfig.json': JSON.stringify(config), 'agent.sh': AGENT })
  const flags = ['--no-cache', '--no-table', '--no-progress-bar', '--max-concurrency', String(atOnce)]
  return {
    command: [
      process.execPath,
      join(installOf('promptfoo'), 'node_modules/.bin/promptfoo'),
      'eval',
      ...flags,
    ],
    cwd,
    env: { HOME: cwd, PROMPTFOO_DISABLE_TELEMETRY: '1', PROMPTFOO_DISABLE_UPDATE: '1' },
    proof: new RegExp(`\\b${cases.toLocaleString('en')} passed`),
  }
}

export const PEERS = {
  'vitest-evals': {
    packages: { 'vitest-evals': '0.16.1', vitest: '4.1.12' },
    project: vitestEvalsProject,
    rows: ['one', 'local', 'http', 'module'],
  },
  promptfoo: {
    packages: { promptfoo: '0.126.0' },
    project: promptfooProject,
    rows: ['one', 'local', 'http'],
  },
}

export function installPeer(name) {
  installPinned(installOf(name), PEERS[name].packages, ['--ignore-scripts', '--engine-strict'])
}
