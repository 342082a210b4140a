// Which model, at which address, with which key.
import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import * as v from 'valibot'
import type { Place } from '../../system/place.js'
import { addSecrets, type LoadContext } from '../context.js'
import { openYaml } from '../yaml/document.js'
import { readYaml } from '../yaml/reader.js'
import { providerVariable } from './providers.js'
import type { Connection } from './types.js'

const account = v.optional(v.object({ api_key: v.optional(v.string()), base_url: v.optional(v.string()) }))
const credentialsSchema = v.object({
  providers: v.optional(v.record(v.string(), account.wrapped)),
  openai: account,
  anthropic: account,
})

export function homeOf({ env }: LoadContext): string {
  return env.HOME || homedir()
}

function storedAccount(context: LoadContext, provider: string): v.InferOutput<typeof account> {
  const file = join(homeOf(context), '.skill-up', 'credentials.yaml')
  if (!existsSync(file)) return undefined
  const document = openYaml(file, context.diagnostics)
  const stored = document && readYaml(credentialsSchema, { document }, context.diagnostics)?.value
  const vendorBlock = provider === 'openai' || provider === 'anthropic' ? stored?.[provider] : undefined
  return { ...vendorBlock, ...stored?.providers?.[provider] }
}

/** `provider/name`, or a name alone. */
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
  /** False for a custom engine whose templates never ask for the key. */
  usesKey?: boolean
  at: Place
}

interface KeyHolder {
  provider?: string
  usesKey: boolean
}

/** The first connection that a suite resolves is its agent's. */
const agents = new WeakMap<LoadContext['secrets'], KeyHolder>()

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
  const agent = agents.get(context.secrets) ?? holder
  agents.set(context.secrets, agent)
  const { provider } = holder
  if (!given || !agent.usesKey || !provider || provider === agent.provider) return given || own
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
  const stored = owner ? storedAccount(context, owner) : undefined

  const model = forced.model || variable('MODEL') || written.model || undefined
  if (owner && !forced.model && model !== (written.model || undefined)) {
    const replaced = written.model ? `, in place of ${written.model}` : ''
    diagnostics.warnings.push({
      at,
      message: `${providerVariable(owner, 'MODEL')} sets the model to ${model}${replaced}`,
    })
  }
  const own = variable('API_KEY') || stored?.api_key || undefined
  const apiKey = chooseKey(context, { provider: owner, usesKey }, own, at)
  addSecrets(context, [apiKey])
  const baseUrl = variable('BASE_URL') || written.baseUrl || stored?.base_url || undefined
  const movesKey = written.provider && written.provider !== provider && usesKey && own && apiKey === own
  if (movesKey && baseUrl && baseUrl === written.baseUrl) {
    const message = `the key of ${provider} goes to the base_url that was written for ${written.provider}: set ${providerVariable(owner as string, 'BASE_URL')} to send it elsewhere`
    diagnostics.warnings.push({ at, message })
  }
  return { provider, model, apiKey, baseUrl }
}
