// The programs besides the agent that a suite starts find what they need in every environment.
import { expect, test } from 'vitest'
import { createProject } from '../support/project.js'
import { suiteFiles } from '../support/suite.js'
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
