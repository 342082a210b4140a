const KiB = 1024
const MiB = 1024 * KiB

export const LIMITS = {
  yamlBytes: 16 * MiB,
  yamlDepth: 100,
  aliasedValues: 100_000,
  cases: 100_000,
  resultBytes: 64 * MiB,
  resultFileBytes: 300 * MiB,
  resultDepth: 200,
  inlineArtifactBytes: 50 * MiB,
  inlineArtifactsBytes: 200 * MiB,
  downloadBytes: 256 * MiB,
  downloadSeconds: 60,
  uploadBytes: 256 * MiB,
  checkedFileBytes: 256 * MiB,
  mirrorBytes: 1024 * MiB,
  mirrorEntries: 200_000,
  stderrBytes: MiB,
  /** Linux refuses to start a program with a longer argument or variable. */
  variableBytes: 128 * KiB,
} as const

export function formatBytes(bytes: number): string {
  return bytes >= MiB ? `${bytes / MiB} MiB` : `${bytes / KiB} KiB`
}

export function overLimit(what: string, bytes: number): string {
  return `${what} is over the limit of ${formatBytes(bytes)}`
}
