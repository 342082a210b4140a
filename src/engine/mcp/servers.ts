// An attempt's MCP servers, as things that a CLI can start or connect to.
import { writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import type { McpServer } from '../../suite/agent/types.js'
import type { MockedSource, RealSource } from '../../suite/schema/mcp.js'
import { ExecutionError } from '../../system/errors.js'
import { canStart } from '../../system/processes.js'
import { quote } from '../../system/text.js'
import type { Attempt } from '../../workspace/attempt.js'

export type Server = RealSource & { name: string }

/** The file that the mocked server is started with. */
export interface MockSpec {
  name: string
  workspace: string
  source: MockedSource
}

function prepare(attempt: Attempt, { name, source, at }: McpServer): RealSource {
  if (source.kind === 'http') return source
  if (source.kind === 'stdio') {
    if (source.command.includes('/') || canStart(source.command, attempt.env)) return source
    const message = `the MCP server ${name} cannot start: ${quote(source.command)} is not on PATH`
    throw new ExecutionError(message, { kind: 'permanent', at })
  }
  const file = join(attempt.privateFolder(), 'mock.json')
  writeFileSync(file, JSON.stringify({ name, workspace: attempt.workspace, source } satisfies MockSpec))
  const script = createRequire(import.meta.url).resolve('#mcp-mock')
  return { kind: 'stdio', command: process.execPath, args: [script, file], requiredEnv: [] }
}

export function prepareServers(attempt: Attempt): Server[] {
  return attempt.mcpServers.map((server) => ({ name: server.name, ...prepare(attempt, server) }))
}

export function mcpToolName(server: string, tool: string): string {
  return `mcp__${server}__${tool}`
}
