/** The environment variable in which a provider's key, model or address is looked for. */
export function providerVariable(provider: string, suffix: string): string {
  return `${provider.toUpperCase().replace(/\W/g, '_')}_${suffix}`
}

export const DEFAULT_BASE_URLS = new Map([
  ['anthropic', 'https://api.anthropic.com'],
  ['openai', 'https://api.openai.com/v1'],
])

/** An engine, as far as it matters to who is sent a key that names no provider. */
export interface KeyHolder {
  provider?: string
  usesKey: boolean
}
