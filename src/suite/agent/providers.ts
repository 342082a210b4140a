/** The environment variable in which a provider's key, model or address is looked for. */
export function providerVariable(provider: string, suffix: string): string {
  return `${provider.toUpperCase().replace(/\W/g, '_')}_${suffix}`
}
