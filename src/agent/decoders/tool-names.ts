// Checks know an MCP tool by one name, however the agent spells or wraps it.
import type { Event } from '../../model/event.js'
import { toolCall } from './events.js'

export function mcpToolName(server: string, tool: string): string {
  return `mcp__${server}__${tool}`
}

/** OpenCode calls a server's tool `<server>_<tool>`. The longest name of a server that fits counts. */
export function fromPrefixedName(name: string, servers: string[]): string {
  const [owner] = servers
    .filter((server) => name.startsWith(`${server}_`))
    .sort((a, b) => b.length - a.length)
  return owner ? mcpToolName(owner, name.slice(owner.length + 1)) : name
}

/**
 * Qwen Code reaches MCP tools through its tool `tool_call {name, arguments}`, and the call inside is the one that counts.
 * It runs one of `tools` whatever the case of its name.
 */
export function unwrapped(event: Event, tools: string[] = []): Event {
  if (event.type !== 'tool_call' || event.call.name !== 'tool_call') return event
  const { name, arguments: args } = event.call.arguments
  if (typeof name !== 'string') return event
  const listed = tools.includes(name) ? name : tools.find((tool) => tool.toLowerCase() === name.toLowerCase())
  return toolCall(event.call.id, listed ?? name, args ?? {})
}
