// Which hosts an isolated environment may reach.
import { quote } from '../../system/text.js'
import { modelEndpoints } from '../engine/reach.js'
import type { EngineConfig } from '../engine/types.js'
import type { Reading } from './reading.js'
import { isImposed } from './variables.js'

const HOST = /^(\*|(\*\.)?[\w-]+(\.[\w-]+)*|\[[\da-f:]+\])(:\d+)?$/i

export function policyOf({ block, refuse }: Reading): 'deny_all' | 'allow_declared' | undefined {
  const written = block?.get('network_policy')
  const policy = written?.value
  if (policy === 'deny_all' || policy === 'allow_declared') return policy
  if (policy)
    refuse({ at: written?.at, message: 'environment.network_policy must be deny_all or allow_declared' })
  return undefined
}

export function declaredHosts({ block, refuse }: Reading): string[] {
  return (block?.get('allowed_egress')?.items() ?? []).map(({ value, at, field }) => {
    if (!HOST.test(value))
      refuse({
        at,
        message: `${field} must be a host, as in example.com or *.example.com, but is ${quote(value)}`,
      })
    return value
  })
}

/** With the port, so that a model on this machine opens no other server here. */
function hostOf(endpoint: string): string {
  const { hostname, port, protocol } = new URL(endpoint)
  return `${hostname}:${port || (protocol === 'http:' ? 80 : 443)}`
}

export function sandboxHosts(reading: Reading, engines: EngineConfig[]): string[] {
  const { context, block } = reading
  if (policyOf(reading) === 'deny_all') return []
  const models = engines.flatMap(modelEndpoints).map(hostOf)
  if (!isImposed(context.options)) return [...new Set([...models, ...declaredHosts(reading)])]
  const egress = block?.get('allowed_egress')
  if (egress?.value.length) {
    const message = `${egress.field} is not opened under --environment sandbox, which a suite cannot loosen`
    context.diagnostics.warnings.push({ at: egress.keyAt, message })
  }
  return [...new Set(models)]
}
