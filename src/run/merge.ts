// The shards of one suite, as one run.

import { join } from 'node:path'
import { OWN } from '../model/arm.js'
import { writeReports } from '../report/formats.js'
import { type AttemptRecord, storeAttempt } from '../results/store/attempt-record.js'
import {
  attemptPath,
  createIteration,
  type Manifest,
  type OutputLocation,
  type PlannedCase,
  RUN_FILES,
} from '../results/store/run-folder.js'
import { beginRun, finishRun } from '../results/store/run-writer.js'
import type { RunResults } from '../results/store/stored-run.js'
import { uniqueBy } from '../system/collections.js'
import { NameClaims } from '../system/names.js'

export interface ShardRun {
  manifest: Manifest
  endTime: string
  /** The ids of all the cases that the shards together should cover, in the suite's order. */
  order: string[]
  records: AttemptRecord[]
}

/** Milliseconds during which some shard ran. The wait for a late shard, or for the merge, is no time of the suite's. */
function busyTime(parts: ShardRun[]): { end: number; length: number } {
  const spans = parts.map(({ manifest, endTime }) => [manifest.start_time, endTime].map(Date.parse))
  let [end, length] = [0, 0]
  for (const [from = 0, to = 0] of spans.sort(([a = 0], [b = 0]) => a - b)) {
    length += Math.max(0, to - Math.max(from, end))
    end = Math.max(end, to)
  }
  return { end, length }
}

/** A case that no shard has stays in the plan, which leaves the run incomplete and lets `--resume` finish it. */
function mergeManifests(parts: ShardRun[]): Manifest {
  const manifests = parts.map(({ manifest }) => manifest)
  const earliest = manifests.reduce((a, b) => (b.start_time < a.start_time ? b : a))
  const known = new Map(manifests.flatMap(({ cases }) => cases).map((planned) => [planned.id, planned]))
  const { variants, trials, min_pass_rate } = [...known.values()].reduce(
    (a, b) => (b.variants.length * b.trials > a.variants.length * a.trials ? b : a),
    { variants: [OWN], trials: 1, min_pass_rate: 1 } as Omit<PlannedCase, 'id' | 'folder'>,
  )
  const folders = new NameClaims(RUN_FILES)
  const ids = new Set([...parts.flatMap(({ order }) => order), ...known.keys()])
  const warnings = manifests.flatMap((each) => each.warnings)
  return {
    ...earliest,
    warnings: uniqueBy(warnings, JSON.stringify),
    cases: [...ids].map((id) => ({
      ...(known.get(id) ?? { variants, trials, min_pass_rate }),
      id,
      folder: folders.claim(id),
    })),
  }
}

/** Writes the attempts into a new iteration. Their `outputs` stay in the shards' own folders. */
export async function mergeShards(
  output: OutputLocation,
  parts: ShardRun[],
  ofMerge: Pick<Manifest, 'run_id' | 'mixed' | 'gate' | 'fail_on_decline'> = {},
): Promise<{ folder: string; manifest: Manifest; results: RunResults }> {
  const { end, length } = busyTime(parts)
  const manifest: Manifest = {
    ...mergeManifests(parts),
    ...ofMerge,
    awaits_merge: undefined,
    unselected: undefined,
    start_time: new Date(end - length).toISOString(),
  }
  if (parts.some((part) => part.manifest.mixed)) manifest.mixed = true
  const folder = createIteration(output, manifest)
  beginRun(folder, manifest)
  const planned = new Map(manifest.cases.map((each) => [each.id, each]))
  for (const record of parts.flatMap(({ records }) => records)) {
    const path = attemptPath(planned.get(record.case_id) as PlannedCase, record.variant, record.trial)
    storeAttempt(join(folder, path), { ...record, artifacts: [] })
  }
  const results = finishRun(folder, manifest, [], new Date(end).toISOString())
  await writeReports(folder, manifest.formats, results)
  return { folder, manifest, results }
}
