import type { EngineConfig } from '../../suite/engine/types.js'
import { referencesOf } from '../../suite/template/parse.js'

/** Why no checkout could give this agent as it was. The engine's settings alone tell that, so a dry run knows it too. */
export function whyNoPast(engine: EngineConfig): string | undefined {
  if (engine.kind !== 'custom') return undefined
  const { service, transport } = engine
  const urls = [service?.readyUrl, transport.kind === 'http' ? transport.url : undefined].flatMap(
    (url) => url ?? [],
  )
  if (service && urls.some((url) => !referencesOf(url).some(({ name }) => name === 'service_port')))
    return 'both sides of the service would use one port. Write ${service_port} in its addresses'
  if (service || transport.kind !== 'http' || transport.files.length > 0) return undefined
  return 'the agent is an endpoint that evalcase does not start. Add engine.custom.service, or compare stored runs'
}
