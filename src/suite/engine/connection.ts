// Decides which model an engine calls, at which address and with which key.

import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import * as v from 'valibot'
import type { Place } from '../../system/place.js'
import { addSecrets, type LoadContext } from '../context.js'
import { readYamlFile } from '../yaml/reader.js'
import type { Connection, KeyHolder } from './types.js'

/** Names the environment variable in which a provider's key, model or address is looked for. */
export function providerVariable(provider: string, suffix: string): string {
  return `${provider.toUpperCase().replace(/\W/g, '_')}_${suffix}`
}

export const DEFAULT_BASE_URLS = new Map([
  ['anthropic', 'https://api.anthropic.com'],
  ['openai', 'https://api.openai.com/v1'],
])

// skill-up's credentials file has these keys.
const keys = { api_key: v.optional(v.string()), base_url: v.optional(v.string()) }
const account = v.object(keys)
const byProtocol = { openai: v.optional(account), anthropic: v.optional(account) }
const credentialsSchema = v.object({
  providers: v.optional(v.record(v.string(), v.object({ ...keys, ...byProtocol }))),
  ...byProtocol,
})

export function homeOf({ env }: LoadContext): string {
  return env.HOME || homedir()
}

/** A provider that speaks both protocols has a block for each. That of the engine's `protocol` wins. */
function storedAccount(
  context: LoadContext,
  provider: string,
  protocol: keyof typeof byProtocol,
): v.InferOutput<typeof account> | undefined {
  const file = join(homeOf(context), '.skill-up', 'credentials.yaml')
  if (!existsSync(file)) return undefined
  const stored = readYamlFile(credentialsSchema, file, context.diagnostics)?.value
  const vendorBlock = provider === 'openai' || provider === 'anthropic' ? stored?.[provider] : undefined
  const listed = Object.entries(stored?.providers ?? {}).find(([name]) => name === provider)?.[1]
  return (vendorBlock || listed) && { ...vendorBlock, ...listed, ...listed?.[protocol] }
}

const VENDORS = ['anthropic', 'openai', 'qoder']

/** Whether it is the vendor of a built-in engine, or a provider that a variable or the credentials file sets up. */
export function isKnownProvider(context: LoadContext, provider: string): boolean {
  return (
    VENDORS.includes(provider.toLowerCase()) ||
    ['API_KEY', 'BASE_URL', 'MODEL'].some((suffix) => context.env[providerVariable(provider, suffix)]) ||
    Boolean(storedAccount(context, provider, 'openai'))
  )
}

/** Reads `provider/name`, or a name alone. */
export function splitModel(text: string): Connection {
  const [, provider, model] = /^([^/]+)\/(.+)$/s.exec(text) ?? []
  return provider ? { provider, model } : { model: text }
}

export interface ConnectionRequest {
  /** What the YAML says. */
  written: Connection
  /** What options say, which nothing overrides. */
  forced?: Connection
  /** The provider to look under when none is named. */
  vendor?: string
  /** It is false for a custom engine whose templates never ask for the key. */
  usesKey?: boolean
  at: Place
}

/**
 * `--api-key` and EVALCASE_API_KEY name no provider. When the agent takes that key, it is the agent's provider's,
 * and a judge or a simulated user at another provider is not sent it.
 */
function chooseKey(
  context: LoadContext,
  holder: KeyHolder,
  own: string | undefined,
  at: Place,
): string | undefined {
  const given = context.options.apiKey || context.env.EVALCASE_API_KEY
  const { agent } = context
  const { provider } = holder
  if (!given || !agent?.usesKey || !provider || provider === agent.provider) return given || own
  if (own || !agent.provider) return own || given
  if (holder.usesKey) {
    const message = `the given API key is for ${agent.provider}, and is not sent to ${provider}: set ${providerVariable(provider, 'API_KEY')} if it needs a key`
    context.diagnostics.warnings.push({ at, message })
  }
  return undefined
}

export function resolveConnection(context: LoadContext, request: ConnectionRequest): Connection {
  const { env, diagnostics } = context
  const { written, forced = {}, vendor, usesKey = true, at } = request
  const provider = forced.provider || written.provider || undefined
  const owner = provider ?? vendor
  const variable = (suffix: string): string | undefined =>
    (owner && env[providerVariable(owner, suffix)]) || undefined
  const protocol = (vendor ?? provider) === 'anthropic' ? 'anthropic' : 'openai'
  const stored = owner ? storedAccount(context, owner, protocol) : undefined

  const model = forced.model || variable('MODEL') || written.model || undefined
  if (owner && !forced.model && model !== (written.model || undefined)) {
    const replaced = written.model ? `, in place of ${written.model}` : ''
    diagnostics.warnings.push({
      at,
      message: `${providerVariable(owner, 'MODEL')} sets the model to ${model}${replaced}`,
    })
  }
  const token = vendor === 'anthropic' ? variable('AUTH_TOKEN') : undefined
  const own = variable('API_KEY') || token || stored?.api_key || undefined
  const apiKey = chooseKey(context, { provider: owner, usesKey }, own, at)
  addSecrets(context, [apiKey])
  const baseUrl = variable('BASE_URL') || written.baseUrl || stored?.base_url || undefined
  const movesKey = written.provider && written.provider !== provider && usesKey && own && apiKey === own
  if (movesKey && baseUrl && baseUrl === written.baseUrl) {
    const message = `the key of ${provider} would go to the base_url that was written for ${written.provider}: set ${providerVariable(owner as string, 'BASE_URL')} to where it may go`
    diagnostics.error(at, message)
  }
  // A price is that of the model that it was written for.
  const price = !written.model || written.model === model ? written.price : undefined
  const keyIsToken = (token && apiKey === token) || undefined
  const isUsers = [context.options.engineConfig, context.options.judgeEngineConfig].includes(at.file)
  const baseUrlIsWritten = (written.baseUrl && !variable('BASE_URL') && !isUsers) || undefined
  return { provider, model, apiKey, keyIsToken, baseUrl, baseUrlIsWritten, price }
}
