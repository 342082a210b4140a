import type { LoadContext } from './context.js'
import { requirePath } from './paths.js'
import type { McpServerYaml, McpYaml } from './schema/mcp.js'
import type { McpServer } from './types.js'
import type { Value } from './yaml/value.js'

function faultOf({ name, mode, command, endpoint, config_ref }: McpServerYaml): string | undefined {
  if (config_ref) return undefined
  if (mode === 'mocked') return name === 'filesystem' ? undefined : 'is mocked, so it needs config_ref'
  return command || endpoint ? undefined : 'needs command, endpoint or config_ref'
}

export function loadMcpServers(
  context: LoadContext,
  mcp: Value<McpYaml> | undefined,
  level: 'suite' | 'case',
): McpServer[] {
  const names = new Set<string>()
  return (mcp?.get('servers')?.items() ?? []).map((server) => {
    const { value, at, field } = server
    const refuse = (fault: string): void => context.diagnostics.error(at, `${field} ${fault}`)
    const fault = !server.damaged && faultOf(value)
    if (fault) refuse(fault)
    if (names.has(value.name)) refuse(`has the name ${value.name}, which an earlier server has`)
    if (level === 'case' && value.mode !== 'mocked')
      refuse('must be mocked: only eval.yaml can name a real server')
    names.add(value.name)
    const config = server.get('config_ref')
    return { ...value, config_ref: config && requirePath(context, config, 'file').value, at }
  })
}
