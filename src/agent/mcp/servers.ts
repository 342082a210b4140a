// An attempt's MCP servers, as things that an agent can start or connect to.
import { copyFileSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { isElsewhere, mayStart } from '../../environment/programs.js'
import type { McpServer } from '../../suite/engine/types.js'
import type { MockedSource, RealSource } from '../../suite/schema/mcp.js'
import { ExecutionError } from '../../system/errors.js'
import { quote } from '../../system/text.js'
import type { Attempt } from '../../workspace/attempt.js'

/** `env` is what the server needs besides what the agent lets it inherit. It may hold secrets. */
type Address =
  | Extract<RealSource, { kind: 'http' }>
  | { kind: 'stdio'; command: string; args: string[]; env: Record<string, string> }

export type Server = Address & { name: string }

/** The file that the mocked server is started with. */
export interface MockSpec {
  name: string
  workspace: string
  source: MockedSource
}

function prepareMock(attempt: Attempt, name: string, source: MockedSource): Address {
  const folder = attempt.privateFolder()
  const file = join(folder, 'mock.json')
  writeFileSync(file, JSON.stringify({ name, workspace: attempt.workspace, source } satisfies MockSpec))
  const installed = createRequire(import.meta.url).resolve('#mcp-mock')
  // An isolated environment has the attempt's folders, and not this package.
  const script = attempt.environment.isolated ? join(folder, 'mock.mjs') : installed
  if (script !== installed) copyFileSync(installed, script)
  return {
    kind: 'stdio',
    command: isElsewhere(attempt.suite) ? 'node' : process.execPath,
    args: [script, file],
    env: {},
  }
}

function prepare(attempt: Attempt, { name, source, at }: McpServer): Address {
  const refuse = (why: string): never => {
    throw new ExecutionError(`the MCP server ${name} cannot start: ${why}`, { kind: 'permanent', at })
  }
  if (source.kind === 'http')
    return URL.canParse(source.url) ? source : refuse('its endpoint is not a valid URL')
  if (source.kind !== 'stdio') return prepareMock(attempt, name, source)
  const { command, args, requiredEnv } = source
  const required = requiredEnv.map((variable) => [
    variable,
    attempt.env[variable] ??
      refuse(`${variable} does not reach this environment. Give --pass-env ${variable}`),
  ])
  const env = { ...Object.fromEntries(required), ...source.env }
  if (!command.includes('/') && !mayStart(attempt.suite, command, { ...attempt.env, ...env }))
    refuse(`${quote(command)} is not on PATH`)
  return { kind: 'stdio', command, args, env }
}

/** A server that comes with the skill is not there for the agent that has no skill. */
export function serversOf({ mcpServers, skills, suite }: Attempt): McpServer[] {
  return mcpServers.filter(({ withSkillOnly }) => !withSkillOnly || skills.length === suite.skills.length)
}

export function prepareServers(attempt: Attempt): Server[] {
  return serversOf(attempt).map((server) => ({ name: server.name, ...prepare(attempt, server) }))
}
