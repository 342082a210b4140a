// The settings of each isolated environment: the hosts that it may reach, and a container's image and server.
import { posix } from 'node:path'
import { asText, isObject, type Json, mapValues, parseJsonOrUndefined } from '../../system/json.js'
import type { Place, Problem } from '../../system/place.js'
import { quote } from '../../system/text.js'
import type { LoadContext } from '../context.js'
import { modelEndpoints } from '../engine/reach.js'
import type { EngineConfig } from '../engine/types.js'
import type { EnvironmentYaml } from '../schema/suite.js'
import type { Value } from '../yaml/value.js'
import type { Container, OpenSandboxIsolation } from './types.js'
import { isImposed } from './variables.js'

/** What is at hand while one `environment` block is read. */
export interface Reading {
  context: LoadContext
  block: Value<EnvironmentYaml> | undefined
  at: Place | undefined
  /** Says that the environment cannot be provided as it is asked for. */
  refuse(problem: Problem): void
}

const HOST = /^(\*|(\*\.)?[\w-]+(\.[\w-]+)*|\[[\da-f:]+\])(:\d+)?$/i

function policyOf({ block, refuse }: Reading): 'deny_all' | 'allow_declared' | undefined {
  const written = block?.get('network_policy')
  const policy = written?.value
  if (policy === 'deny_all' || policy === 'allow_declared') return policy
  if (policy)
    refuse({ at: written?.at, message: 'environment.network_policy must be deny_all or allow_declared' })
  return undefined
}

function declaredHosts({ block, refuse }: Reading): string[] {
  return (block?.get('allowed_egress')?.items() ?? []).map(({ value, at, field }) => {
    if (!HOST.test(value))
      refuse({
        at,
        message: `${field} must be a host, as in example.com or *.example.com, but is ${quote(value)}`,
      })
    return value
  })
}

/** It includes the port, so that a model on this machine opens no other server here. */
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

type Settings = Pick<Container, 'image' | 'entrypoint' | 'mount' | 'hosts'>

function containerSettings(reading: Reading, type: string, image: string | undefined): Settings {
  const { block, at, refuse } = reading
  if (!image || image.startsWith('-'))
    refuse({ at, message: `the ${type} environment needs environment.image` })
  const written = block?.get('workspace_mount')
  const mount = posix.resolve('/', written?.value || '/workspace')
  if (written?.value && (!written.value.startsWith('/') || mount === '/'))
    refuse({ at: written.at, message: `${written.field} must be an absolute path below /` })
  const policy = policyOf(reading)
  const egress = block?.get('allowed_egress')
  if (!policy && egress?.value.length) {
    const message = `${egress.field} needs network_policy: allow_declared, or every host could be reached`
    refuse({ at: egress.keyAt, message })
  }
  const { entrypoint } = block?.value ?? {}
  const hosts = policy && (policy === 'deny_all' ? [] : declaredHosts(reading))
  return { image: image ?? '', entrypoint: entrypoint?.length ? entrypoint : undefined, mount, hosts }
}

export function dockerSettings(reading: Reading): Settings {
  const policy = reading.block?.get('network_policy')
  if (policy?.value === 'allow_declared') {
    const message =
      'docker cannot allow hosts by name: use network_policy: deny_all, or the type sandbox or opensandbox'
    reading.refuse({ at: policy.at, message })
  }
  return containerSettings(reading, 'docker', reading.block?.value.image)
}

/** A mapping, which may be written as JSON in a text. */
function textsOf({ refuse, at }: Reading, name: string, written: Json | undefined): Record<string, string> {
  if (!written) return {}
  const value = typeof written === 'string' ? parseJsonOrUndefined(written) : written
  if (isObject(value)) return mapValues(value, asText)
  refuse({ at, message: `${name} must be a mapping, or a JSON object as text` })
  return {}
}

export function openSandboxSettings(
  reading: Reading,
): Settings & Omit<OpenSandboxIsolation, keyof Container | 'type'> {
  const { context, block, at, refuse } = reading
  const { env, options } = context
  const written = block?.value ?? {}
  // Under --environment the suite must not choose the server that gets the user's key, nor what that grants.
  const kwargs = isImposed(options) ? {} : textsOf(reading, 'environment.kwargs', written.kwargs)
  const baseUrl = kwargs.base_url || env.OPENSANDBOX_BASE_URL || ''
  if (!baseUrl) {
    const or = isImposed(options) ? '' : ' or environment.kwargs.base_url'
    refuse({
      at,
      message: `the opensandbox environment needs its server's address: set OPENSANDBOX_BASE_URL${or}`,
    })
  }
  const positive = (value: unknown, fallback: number): number =>
    Number(value) > 0 ? Number(value) : fallback
  return {
    ...containerSettings(reading, 'opensandbox', written.image || written.sandbox_template),
    baseUrl,
    extensions: kwargs.extensions
      ? textsOf(reading, 'environment.kwargs.extensions', kwargs.extensions)
      : textsOf(reading, 'OPENSANDBOX_EXTENSIONS', env.OPENSANDBOX_EXTENSIONS),
    metadata: textsOf(reading, 'environment.metadata', written.metadata),
    usesServerProxy: written.use_server_proxy ?? false,
    seconds: {
      ready: positive(written.ready_timeout_seconds, 30),
      lifetime: positive(written.sandbox_timeout_seconds, 0) || undefined,
      request: positive(kwargs.request_timeout_seconds, 30),
    },
  }
}
