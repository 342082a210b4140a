const KiB = 1024
const MiB = 1024 * KiB

/** Each comment is the limit's line in docs/reference/keys.md. */
export const LIMITS = {
  /** A YAML file or a dataset. */
  yamlBytes: 16 * MiB,
  /** Tokens of a YAML file. */
  yamlTokens: 3_000_000,
  /** Levels of YAML. */
  yamlDepth: 100,
  /** Values that YAML aliases expand to. */
  aliasedValues: 100_000,
  /** Cases of a suite, and rows of a dataset. */
  cases: 100_000,
  /** Seconds that a .ts or .js file may take to give its cases or rows. */
  codeSeconds: 120,
  /** Names of scores in a suite. */
  scoreNames: 100,
  /** Characters in the name of a score. */
  scoreNameCharacters: 80,
  /** Labels that the cases of a suite expect. */
  labels: 200,
  /** A result on stdout, over HTTP or from a function. */
  resultBytes: 64 * MiB,
  /** A result in a file, and one file from a container. */
  resultFileBytes: 300 * MiB,
  /** Levels of JSON in a result. */
  resultDepth: 200,
  /** One inline artifact, or one attachment. */
  inlineArtifactBytes: 50 * MiB,
  /** A result's inline artifacts together. */
  inlineArtifactsBytes: 200 * MiB,
  /** Files that `collect_changes` keeps. The two limits above apply to them too. */
  changedFilesKept: 1000,
  /** An artifact's download. A larger or slower one is left out, with a warning. */
  downloadBytes: 256 * MiB,
  /** A download. */
  downloadSeconds: 60,
  /** One wait that an endpoint asks for with HTTP 429. */
  rateLimitSeconds: 600,
  /** Such waits in a row, with no call succeeding. */
  rateLimitWaits: 10,
  /** The uploads of one call. */
  uploadBytes: 256 * MiB,
  /** A file that a check reads. */
  checkedFileBytes: 256 * MiB,
  /** A workspace that comes back from a container. */
  mirrorBytes: 1024 * MiB,
  /** Files in that workspace. */
  mirrorEntries: 200_000,
  /** The end of stderr that is kept. More is no error. */
  stderrBytes: MiB,
  /** An argument or a variable: Linux refuses a longer one. */
  variableBytes: 128 * KiB,
} as const

export function formatBytes(bytes: number): string {
  return bytes >= MiB ? `${bytes / MiB} MiB` : `${bytes / KiB} KiB`
}

export function overLimit(what: string, bytes: number): string {
  return `${what} is over the limit of ${formatBytes(bytes)}`
}
