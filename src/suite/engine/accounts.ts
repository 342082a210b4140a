// The providers in skill-up's credentials file.
import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import * as v from 'valibot'
import type { LoadContext } from '../context.js'
import { openYaml } from '../yaml/document.js'
import { readYaml } from '../yaml/reader.js'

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
export function storedAccount(
  context: LoadContext,
  provider: string,
  protocol: keyof typeof byProtocol,
): v.InferOutput<typeof account> | undefined {
  const file = join(homeOf(context), '.skill-up', 'credentials.yaml')
  if (!existsSync(file)) return undefined
  const document = openYaml(file, context.diagnostics)
  const stored = document && readYaml(credentialsSchema, { document }, context.diagnostics)?.value
  const vendorBlock = provider === 'openai' || provider === 'anthropic' ? stored?.[provider] : undefined
  const listed = Object.entries(stored?.providers ?? {}).find(([name]) => name === provider)?.[1]
  return (vendorBlock || listed) && { ...vendorBlock, ...listed, ...listed?.[protocol] }
}
