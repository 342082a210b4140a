// Which model, at which address, with which key.
import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import * as v from 'valibot'
import type { Place } from '../system/place.js'
import { addSecrets, type LoadContext } from './context.js'
import type { Connection } from './types.js'
import { openYaml } from './yaml/document.js'
import { readYaml } from './yaml/reader.js'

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

export function providerVariable(provider: string, suffix: string): string {
  return `${provider.toUpperCase().replace(/\W/g, '_')}_${suffix}`
}

export interface ConnectionRequest {
  /** What the YAML says. */
  written: Connection
  /** What options say, which nothing overrides. */
  forced?: Connection
  /** The provider to look under when none is named. */
  vendor?: string
  at: Place
}

export function resolveConnection(context: LoadContext, request: ConnectionRequest): Connection {
  const { env, options, diagnostics } = context
  const { written, forced = {}, vendor, at } = request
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
  const apiKey = options.apiKey || env.EVALCASE_API_KEY || variable('API_KEY') || stored?.api_key || undefined
  addSecrets(context, [apiKey])
  return {
    provider,
    model,
    apiKey,
    baseUrl: variable('BASE_URL') || written.baseUrl || stored?.base_url || undefined,
  }
}
