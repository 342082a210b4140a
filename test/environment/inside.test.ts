// The programs besides the agent that a suite starts find what they need in every environment.
import { expect, test } from 'vitest'
import { plant } from '../support/folder.js'
import { createProject, runSuite } from '../support/project.js'
import { contains, rules, suiteFiles } from '../support/suite.js'
import { serveOpenSandbox } from './stand-in/server.js'

/** Stands in for Claude Code: it calls the mocked server's tool, and writes the result to a file and as its reply. */
const CLI = `#!/usr/bin/env node
const fs = require('node:fs')
const { mcpServers } = JSON.parse(fs.readFileSync(process.argv[process.argv.indexOf('--mcp-config') + 1], 'utf8'))
const server = require('node:child_process').spawn(mcpServers.shop.command, mcpServers.shop.args)
const send = (id, method, params) => server.stdin.write(JSON.stringify({ jsonrpc: '2.0', id, method, params }) + '\\n')
send(1, 'initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'a', version: '1' } })
require('node:readline').createInterface({ input: server.stdout }).on('line', (line) => {
  const { id, result } = JSON.parse(line)
  if (id === 1) return send(2, 'tools/call', { name: 'price', arguments: {} })
  fs.writeFileSync('price.txt', result.content[0].text)
  console.log(JSON.stringify({ type: 'result', subtype: 'success', result: result.content[0].text, session_id: 's' }))
  server.kill()
})
`
const VERDICT = JSON.stringify({
  results: [{ criterion_id: 'criterion-1', passed: true, evidence: ['seen'] }],
})
const JUDGE = `cd "$1" && grep -q 42 price.txt && touch by-judge && echo '${VERDICT}'`

test.each(['none', 'sandbox', 'opensandbox'])(
  'in %s a mocked server answers, and a judge works on its own copy',
  async (type) => {
    const { env } = await serveOpenSandbox()
    const local = { command: 'sh', args: ['-c', JUDGE, 'sh', '${workspace}'] }
    const engine = { name: 'judge', custom: { transport: 'local', response_format: 'text', local } }
    const judges = [
      { id: 'model', type: 'agent_judge', criteria: ['Has the price'], engine },
      {
        id: 'after',
        type: 'rule_based',
        success: [{ command_succeeds: 'test -e price.txt -a ! -e by-judge' }],
      },
    ]
    const files = suiteFiles({
      suite: {
        environment: type === 'opensandbox' ? { type, image: 'any' } : { type },
        mcp: { servers: [{ name: 'shop', mode: 'mocked', config_ref: 'evals/shop.yaml' }] },
      },
      files: { 'evals/shop.yaml': { tool_responses: { price: { default: 42 } } } },
      cases: { one: { judges } },
    })
    files['evals/eval.yaml'].engine = { name: 'claude_code', kwargs: { command: './cli.cjs' } }
    const project = createProject(files)
    project.write({ 'cli.cjs': CLI }, 0o755)
    const { rows, out } = await project.run([], { env })
    expect(rows?.one, out).toMatchObject({ status: 'PASS', response: '42' })
  },
)

test.each(['sandbox', 'opensandbox'])("in %s a CLI judge's login reaches no other command", async (type) => {
  const { env } = await serveOpenSandbox()
  const cli = `#!/usr/bin/env node
const result = process.env.CLAUDE_CODE_OAUTH_TOKEN ? ${JSON.stringify(VERDICT)} : 'not logged in'
console.log(JSON.stringify({ type: 'result', subtype: 'success', result, session_id: 's' }))`
  const engine = { name: 'claude_code', kwargs: { command: './cli.cjs' } }
  const project = createProject(
    suiteFiles({
      custom: {
        response_format: 'text',
        local: { command: 'sh', args: ['-c', 'echo "[$CLAUDE_CODE_OAUTH_TOKEN]"'] },
      },
      suite: { environment: type === 'opensandbox' ? { type, image: 'any' } : { type } },
      cases: { one: { judge: { type: 'agent_judge', criteria: ['Is right'], engine } } },
    }),
  )
  project.write({ 'cli.cjs': cli }, 0o755)
  const { rows, out } = await project.run([], { env: { ...env, CLAUDE_CODE_OAUTH_TOKEN: 'made-up-login' } })
  expect(rows?.one, out).toMatchObject({ status: 'PASS', response: '[]' })
})

test("the agent of the user's --engine-config runs in the sandbox from their home, which stays closed", async () => {
  const project = createProject(suiteFiles({ cases: { one: contains('mine') } }))
  const folder = `${project.env.HOME}/agents`
  const local = { command: 'sh', args: [`${folder}/run.sh`] }
  project.write({
    [`${folder}/run.sh`]: `echo mine; cat ${folder}/notes.txt 2>&-; true`,
    [`${folder}/notes.txt`]: 'private',
    [`${folder}/engine.yaml`]: {
      engine: { name: 'mine', custom: { transport: 'local', response_format: 'text', local } },
    },
  })
  const { rows, out } = await project.run([
    '--environment',
    'sandbox',
    '--engine-config',
    `${folder}/engine.yaml`,
  ])
  expect(rows?.one, out).toMatchObject({ status: 'PASS', response: 'mine' })
})

test("what an image has in its workspace is no change of the agent's", async () => {
  const { env, boxes } = await serveOpenSandbox()
  const add = boxes.set.bind(boxes)
  boxes.set = (id, box) => {
    plant(box.root, { 'workspace/of-image': 'x' })
    return add(id, box)
  }
  const { statuses, out } = await runSuite({
    custom: { response_format: 'text', local: { command: 'echo', args: ['hi'] } },
    suite: { environment: { type: 'opensandbox', image: 'any' } },
    cases: { a: rules([{ only_changed: [] }, { files_exist: ['of-image'] }]) },
    env,
  })
  expect(statuses, out).toEqual({ a: 'PASS' })
})
