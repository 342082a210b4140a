// The protocol on an agent's standard input and output.
import { Readable, Writable } from 'node:stream'
import {
  type AnyMessage,
  type ClientConnection,
  client,
  type McpServer,
  ndJsonStream,
  PROTOCOL_VERSION,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type SessionNotification,
} from '@agentclientprotocol/sdk'
import { ExecutionError } from '../../../system/errors.js'
import { LIMITS } from '../../../system/limits.js'
import type { Connected } from '../../../system/processes.js'
import type { Server } from '../../mcp/servers.js'

export interface Listener {
  onOutput(data: Buffer): void
  onUpdate(notification: SessionNotification): void
  onPermission(request: RequestPermissionRequest): void
}

function grantOnce({ options }: RequestPermissionRequest): RequestPermissionResponse {
  const offered = (wanted: string) => options.find(({ kind }) => kind === wanted)
  const option = offered('allow_once') ?? offered('allow_always')
  return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } }
}

export function link(agent: Connected, listener: Listener): ClientConnection {
  agent.stdout.on('data', listener.onOutput)
  const { readable, writable } = ndJsonStream(
    Writable.toWeb(agent.stdin),
    Readable.toWeb(agent.stdout) as ReadableStream,
    {
      maxMessageBytes: LIMITS.resultBytes,
    },
  )
  // The SDK would drop an update that its schema refuses, and a tool call with it, unseen by any check.
  const withoutUpdates = new TransformStream<AnyMessage, AnyMessage>({
    transform(message, rest) {
      if ('method' in message && message.method === 'session/update')
        listener.onUpdate(message.params as SessionNotification)
      else if ('jsonrpc' in message) rest.enqueue(message)
    },
  })
  return client({ name: 'evalcase' })
    .onRequest('session/request_permission', ({ params }) => {
      listener.onPermission(params)
      return grantOnce(params)
    })
    .connect({ readable: readable.pipeThrough(withoutUpdates), writable })
}

function described(server: Server): McpServer {
  const pairs = (values: Record<string, string>) =>
    Object.entries(values).map(([name, value]) => ({ name, value }))
  return server.kind === 'http'
    ? { type: 'http', name: server.name, url: server.url, headers: pairs(server.headers) }
    : { name: server.name, command: server.command, args: server.args, env: pairs(server.env) }
}

/** Resolves to the session's id. The agent is offered no files and no terminal, so it uses its own. */
export async function startSession(
  { agent }: ClientConnection,
  cwd: string,
  servers: Server[],
): Promise<string> {
  const refuse = (why: string): never => {
    throw new ExecutionError(`the agent ${why}`, { kind: 'permanent' })
  }
  const { protocolVersion, agentCapabilities } = await agent.request('initialize', {
    protocolVersion: PROTOCOL_VERSION,
    clientCapabilities: {},
  })
  if (protocolVersion !== PROTOCOL_VERSION)
    refuse(`speaks version ${protocolVersion} of ACP, and evalcase version ${PROTOCOL_VERSION}`)
  const remote = servers.find(({ kind }) => kind === 'http')
  if (remote && !agentCapabilities?.mcpCapabilities?.http)
    refuse(`takes no MCP server over HTTP, which ${remote.name} is`)
  const { sessionId } = await agent.request('session/new', { cwd, mcpServers: servers.map(described) })
  return typeof sessionId === 'string' ? sessionId : refuse('gave no sessionId for its new session')
}
