// The pieces of a command line that the CLIs have in common.
import type { Server } from '../mcp/servers.js'
import type { Setup } from './types.js'

export const ON_OR_OFF = ['true', 'false']

export function option(flag: string, value: string | undefined): string[] {
  return value ? [flag, value] : []
}

export function byName<T>(servers: Server[], describe: (server: Server) => T): Record<string, T> {
  return Object.fromEntries(servers.map((server) => [server.name, describe(server)]))
}

/**
 * Claude Code's MCP file, which Qoder also reads. A file, since headers and variables hold secrets.
 * With no server in it, it still keeps the user's own out.
 */
export function strictMcpConfig({ servers, privateFile }: Setup): string[] {
  const mcpServers = byName(servers, (server) =>
    server.kind === 'http'
      ? { type: 'http', url: server.url, headers: server.headers }
      : { command: server.command, args: server.args, env: server.env },
  )
  return ['--strict-mcp-config', '--mcp-config', privateFile('mcp.json', { mcpServers })]
}
