// What would run outside an isolated environment, or lead out of it.
import type { Problem } from '../../system/place.js'
import type { LoadContext } from '../context.js'
import { DEFAULT_BASE_URLS, providerVariable } from '../engine/providers.js'
import { programOf } from '../engine/reach.js'
import type { EngineConfig } from '../engine/types.js'
import type { Template } from '../template/parse.js'
import { isUsersOwn } from './variables.js'

function originOf(url: string | undefined): string | undefined {
  return url && URL.canParse(url) ? new URL(url).origin : undefined
}

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])(:\d+)?$/.test(host)
}

/** The suite's own code that only this machine can run. */
export function hostCodeOf(engine: EngineConfig, type: string): Problem | undefined {
  if (engine.kind !== 'custom') return undefined
  const { transport, service } = engine
  const outside = `runs on this machine, outside the ${type} environment: use transport: local, or --environment none`
  if (transport.kind === 'module') return { at: transport.at, message: `transport: module ${outside}` }
  return service && { at: service.command.at, message: `engine.custom.service ${outside}` }
}

function isUsersUrl({ options, env }: LoadContext, { parts, at }: Template): boolean {
  if (isUsersOwn(options, at)) return true
  // A variable that is filled in later stands as `x`, so that one in the host matches no address of the user's.
  const origin = originOf(parts.map((part) => (typeof part === 'string' ? part : 'x')).join(''))
  return Boolean(origin && options.passEnv?.some((name) => originOf(env[name]) === origin))
}

/** An address that the suite chose, to which it could send the user's key and whatever it can read. */
export function ownAddressOf(context: LoadContext, engine: EngineConfig): Problem | undefined {
  const refused = `is the suite's own choice, which --environment ${context.options.environment} does not allow`
  if (engine.kind === 'custom' && engine.transport.kind === 'http') {
    const { url } = engine.transport
    if (isUsersUrl(context, url)) return undefined
    const advice = 'To accept it, put the address in a variable and name that with --pass-env'
    return { at: url.at, message: `${url.field} ${refused}. ${advice}` }
  }
  const { baseUrl, baseUrlIsWritten, provider } = engine.connection
  const origin = originOf(baseUrl)
  if (!baseUrlIsWritten || [...DEFAULT_BASE_URLS.values()].some((url) => originOf(url) === origin))
    return undefined
  // evalcase's own request to a local model takes nothing off the machine, and opens no port to a command.
  const isOwnRequest = engine.kind !== 'custom' && !programOf(engine, context.skillRoot)
  if (isOwnRequest && origin && isLoopback(new URL(origin).host)) return undefined
  const variable = provider ? providerVariable(provider, 'BASE_URL') : "the provider's BASE_URL variable"
  return { at: engine.at, message: `the base_url ${baseUrl} ${refused}. To accept it, set ${variable}` }
}
