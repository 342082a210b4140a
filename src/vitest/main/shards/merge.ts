// Carries a shard's attempts in its blob report, and makes one whole run of each suite from those under `--merge-reports`.
import { resolve } from 'node:path'
import type { TestModule, Vitest } from 'vitest/node'
import type { AttemptRecord } from '../../../results/attempt-record.js'
import type { Manifest } from '../../../results/run-folder.js'
import { readCases, readManifest } from '../../../results/stored-run.js'
import { mergeShards } from '../../../run/merge.js'
import { relativePath } from '../../../system/place.js'
import type { EvalProject } from '../eval-project.js'
import { mergedBlobCount } from '../internals.js'
import type { EvalModule } from '../module/eval-module.js'
import { suiteMeta } from '../run/suite-meta.js'

interface ShardPart {
  evalFile: string
  shards: number
  /** The cases of all the parts, and those of this one. */
  whole: string[]
  listed: string[]
  /** Absent when Vitest's filters left none of this part's cases. */
  run?: { manifest: Manifest; records: AttemptRecord[] }
}

declare module 'vitest' {
  interface TaskMeta {
    evalcaseShard?: ShardPart
  }
}

export function packShard(tested: TestModule, { cases, whole, suite }: EvalModule): void {
  const listed = cases.map(({ id }) => id)
  const part: ShardPart = {
    evalFile: relativePath(suite.projectRoot, suite.file),
    shards: tested.project.vitest.config.shard?.count ?? 1,
    whole: whole ?? listed,
    listed,
  }
  const results = tested.meta().evalcaseSuite?.results
  if (results) {
    const folder = resolve(suite.projectRoot, results)
    const manifest = readManifest(folder) as Manifest
    part.run = { manifest, records: [...readCases(folder, manifest)].flatMap(({ trials }) => trials) }
  }
  tested.meta().evalcaseShard = part
}

async function mergeSuite(evals: EvalProject, modules: TestModule[]): Promise<void> {
  const parts = modules.flatMap((module) => module.meta().evalcaseShard ?? [])
  const planned = new Set(parts.flatMap(({ run }) => run?.manifest.cases.map(({ id }) => id) ?? []))
  const filteredOut = new Set(parts.flatMap(({ listed }) => listed.filter((id) => !planned.has(id))))
  const order = (parts[0]?.whole ?? []).filter((id) => !filteredOut.has(id))
  const runs = parts.flatMap(({ run }) => (run ? [{ ...run, order }] : []))
  if (runs.length === 0) return
  const { folder, results } = await mergeShards(evals.output(''), runs)
  const meta = suiteMeta(evals.project.config.root, folder, results, 0)
  for (const module of modules) module.meta().evalcaseSuite = meta
}

/** Returns a complaint when a shard is missing, since its cases would otherwise just not be there. */
export async function mergeParts(
  vitest: Vitest,
  projects: EvalProject[],
  tested: readonly TestModule[],
): Promise<string | undefined> {
  const modules = tested.filter((module) => module.meta().evalcaseShard)
  for (const evals of projects) {
    const bySuite = new Map<string, TestModule[]>()
    for (const module of modules.filter(({ project }) => project === evals.project)) {
      const file = module.meta().evalcaseShard?.evalFile ?? ''
      bySuite.set(file, [...(bySuite.get(file) ?? []), module])
    }
    for (const parts of bySuite.values()) await mergeSuite(evals, parts)
  }
  const shards = Math.max(0, ...modules.map((module) => module.meta().evalcaseShard?.shards ?? 0))
  const merged = mergedBlobCount(vitest)
  return merged < shards
    ? `only ${merged} of ${shards} shards have a blob report here, so cases are missing`
    : undefined
}
