// What each CLI is started with. test:engines shows that the real ones act on it.
import { execFileSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { cli as claude } from '../../../src/agent/clis/claude-code.js'
import { cli as codex } from '../../../src/agent/clis/codex.js'
import { cli as opencode } from '../../../src/agent/clis/opencode.js'
import { cli as qoder } from '../../../src/agent/clis/qodercli.js'
import { cli as qwen } from '../../../src/agent/clis/qwen-code.js'

const SERVER = { name: 'shop', kind: 'stdio', command: 'printenv', args: ['TOKEN'], env: {} }

function launch(cli, setup = {}) {
  const warnings = []
  const { args, ...rest } = cli.launch({
    ...{ connection: {}, kwargs: {}, servers: [], userServers: [], env: {} },
    privateFile: (_, data) => JSON.stringify(data),
    warn: (message) => warnings.push(message),
    ...setup,
  })
  return { ...rest, line: args().join(' '), warnings }
}

test("the user's own MCP servers are left out, also when the suite has none", () => {
  const userServers = ['mine']
  for (const cli of [claude, qoder])
    expect(launch(cli).line).toContain('--strict-mcp-config --mcp-config {"mcpServers":{}}')
  expect(launch(qwen).line).toContain('--allowed-mcp-server-names=(none)')
  expect(launch(qwen, { servers: [SERVER] }).line).toContain('--allowed-mcp-server-names=shop ')
  expect(launch(codex, { userServers }).line).toContain('mcp_servers={"mine"={"enabled"=false}}')
  expect(launch(opencode, { userServers }).env.OPENCODE_CONFIG_CONTENT).toContain(
    '"mcp":{"mine":{"enabled":false}}',
  )
})

test("codex: a server of the user's is never merged into the suite's of the same name", () => {
  const { line, warnings } = launch(codex, { servers: [SERVER], userServers: ['shop'] })

  expect(line).toContain('--ignore-user-config')
  expect(warnings).toEqual([expect.stringContaining('also has an MCP server named shop')])
})

test("codex: a server's variable reaches it, and not the command line", () => {
  const value = `a "secret" $HOME 'x'`
  const { line, env } = launch(codex, { servers: [{ ...SERVER, env: { TOKEN: value } }] })
  const args = JSON.parse(/"args"=(\[.*?\]),"env_vars"/.exec(line)[1])

  expect(line).not.toContain('secret')
  expect(execFileSync('/bin/sh', args, { env, encoding: 'utf8' })).toBe(`${value}\n`)
})

test('a CLI drops its own guard only in an isolated environment', () => {
  expect([false, true].map((isolated) => launch(claude, { isolated }).env.IS_SANDBOX)).toEqual([
    undefined,
    '1',
  ])
  expect(
    [false, true].map((isolated) => launch(codex, { isolated }).line.includes('--sandbox workspace-write')),
  ).toEqual([true, false])
})

test("claude_code: a token goes in its own variable, and never along with another provider's key", () => {
  const env = { ANTHROPIC_AUTH_TOKEN: 'token' }
  const own = launch(claude, { env, connection: { apiKey: 'token', keyIsToken: true } })

  expect([own.env.ANTHROPIC_AUTH_TOKEN, own.env.ANTHROPIC_API_KEY]).toEqual(['token', undefined])
  expect(launch(claude, { env, connection: { apiKey: 'other' } }).unset).toContain('ANTHROPIC_AUTH_TOKEN')
})

test('codex: wire_api is passed on, and its refusal is explained', () => {
  const { line } = launch(codex, {
    connection: { baseUrl: 'http://127.0.0.1:1' },
    kwargs: { wire_api: 'chat' },
  })

  expect(line).toContain('"wire_api"="chat"')
  expect(codex.advise('Error: `wire_api = "chat"` is no longer supported.')).toContain(
    'needs the Responses API',
  )
})
