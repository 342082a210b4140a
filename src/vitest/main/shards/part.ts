// What a shard's blob report tells the merge about one suite, and whether the parts belong together.
import { resolve } from 'node:path'
import type { Options } from '../../../options/options.js'
import type { SuiteKey } from '../../../results/store/run-folder.js'
import type { ShardRun } from '../../../run/merge.js'
import { allDependencies } from '../../../suite/depends/affected.js'
import { FileDigests, wasWrittenSince } from '../../../suite/depends/file-digests.js'
import type { BrokenSuite, Suite } from '../../../suite/types.js'
import { Masker } from '../../../system/mask.js'
import { relativePath } from '../../../system/place.js'
import { nameSome } from '../../../system/text.js'

export interface Dealt {
  index: number
  count: number
  /** The shards that were dealt any cases. */
  busy: number[]
  /** The suites of each shard, in one part of a blob report. The merge needs those of a shard that is missing. */
  shares?: SuiteKey[][]
  /** A digest of the suites, cases and options that all shards shared out. */
  selection: string
  /** A digest of each file that the verdicts depend on, by its path from the project root. */
  sources: Record<string, string>
}

export interface ShardPart {
  suite: SuiteKey
  /** It is absent for a blob report of a run without `--shard`. */
  dealt?: Dealt
  /** The cases of all the parts, and those of this one. */
  whole: string[]
  listed: string[]
  /** It is absent when Vitest's filters left none of this part's cases. */
  run?: Omit<ShardRun, 'order'>
}

const shortened = (digest: string): string => digest.slice(0, 16)

export async function sourcesOf(suite: Suite | BrokenSuite, options: Options): Promise<Dealt['sources']> {
  // A file that cannot be read makes its cases ERROR anyway.
  const digests = await new FileDigests().of(allDependencies(suite, options)).catch(() => [])
  const masker = new Masker(suite.secrets)
  return Object.fromEntries(
    [...digests].map(([file, digest]) => [
      masker.text(relativePath(suite.projectRoot, file)),
      shortened(digest),
    ]),
  )
}

/** What the agent wrote while it ran differs from shard to shard, and is no edit. */
export function withoutWritten(dealt: Dealt, root: string, since: number): Dealt {
  const kept = Object.entries(dealt.sources).filter(([path]) => !wasWrittenSince(resolve(root, path), since))
  return { ...dealt, sources: Object.fromEntries(kept) }
}

/** The files that were not the same for all shards, or that this checkout has in another version. */
export async function editedSources(root: string, parts: Dealt[]): Promise<string[]> {
  const sources = parts.flatMap((part) => Object.entries(part.sources))
  const files = [...new Set(sources.map(([path]) => resolve(root, path)))]
  const digests = new FileDigests()
  const expected = new Map<string, string>()
  for (const file of files) {
    const [here] = await digests.of({ sets: [], files: [file] }).catch(() => [])
    if (here) expected.set(relativePath(root, file), shortened(here[1]))
  }
  for (const [path, digest] of sources) if (!expected.has(path)) expected.set(path, digest)
  return [...new Set(sources.filter(([path, digest]) => expected.get(path) !== digest).map(([path]) => path))]
}

/** Why the blob reports are not those of one whole run. */
export function gapsIn(parts: Dealt[], blobs: number): string[] {
  const [first] = parts
  if (!first) return []
  if (parts.some(({ count, selection }) => count !== first.count || selection !== first.selection))
    return [
      'the blob reports are not of one run: their shards differ in their cases, engine, model, ref or gate',
    ]
  if (blobs < first.count)
    return [`only ${blobs} of ${first.count} shards have a blob report here, so cases are missing`]
  const missing = first.busy.filter((index) => !parts.some((part) => part.index === index))
  const named = nameSome(missing.map((index) => `${index}/${first.count}`))
  return missing.length > 0 ? [`there is no blob report of shard ${named}, so cases are missing`] : []
}

export function suitesOfMissingShards(parts: Dealt[]): SuiteKey[] {
  const shares = parts.find((part) => part.shares)?.shares ?? []
  return shares.filter((_, at) => !parts.some(({ index }) => index === at + 1)).flat()
}
