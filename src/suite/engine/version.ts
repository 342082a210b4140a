/** The one version that `engine.version` names. Undefined for a tag such as `latest`, and for a range. */
export function exactVersion(version: string | undefined): string | undefined {
  return /^[v=]?(\d+\.\d+\.\d+(?:[-+][\w.+-]+)?)$/.exec(version?.trim() ?? '')?.[1]
}
