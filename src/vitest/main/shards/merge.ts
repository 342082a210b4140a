// Carries a shard's attempts in its blob report, and makes one whole run of each suite from those under `--merge-reports`.
import { resolve } from 'node:path'
import type { TestModule, Vitest } from 'vitest/node'
import type { Manifest } from '../../../results/run-folder.js'
import { type RunResults, readCases, readManifest } from '../../../results/stored-run.js'
import { mergeShards } from '../../../run/merge.js'
import { isWithin } from '../../../system/confine.js'
import { relativePath } from '../../../system/place.js'
import { nameSome } from '../../../system/text.js'
import type { EvalProject } from '../eval-project.js'
import { mergedBlobCount } from '../internals.js'
import type { EvalModule } from '../module/eval-module.js'
import { suiteMeta } from '../run/suite-meta.js'
import { withSharedName } from '../select/names.js'
import { editedSources, gapsIn, type ShardPart, withoutWritten } from './part.js'

declare module 'vitest' {
  interface TaskMeta {
    evalcaseShard?: ShardPart
  }
}

export interface MergedRun {
  evals: EvalProject
  folder: string
  manifest: Manifest
  results: RunResults
  modules: TestModule[]
}

export function packShard(tested: TestModule, { cases, whole, suite, dealt }: EvalModule): void {
  const listed = cases.map(({ id }) => id)
  const part: ShardPart = {
    evalFile: relativePath(suite.projectRoot, suite.file),
    label: suite.label,
    dealt: dealt && withoutWritten(dealt, suite.projectRoot, performance.timeOrigin),
    whole: whole ?? listed,
    listed,
  }
  const stored = tested.meta().evalcaseSuite
  if (stored) {
    const folder = resolve(suite.projectRoot, stored.results)
    const manifest = readManifest(folder) as Manifest
    const start = Date.parse(manifest.start_time)
    const records = [...readCases(folder, manifest)].flatMap(({ trials }) => trials)
    part.run = { manifest, records, endTime: new Date(start + stored.seconds * 1000).toISOString() }
  }
  tested.meta().evalcaseShard = part
}

const partsOf = (modules: TestModule[]): ShardPart[] =>
  modules.flatMap((module) => module.meta().evalcaseShard ?? [])

async function mergeSuite(
  evals: EvalProject,
  modules: TestModule[],
  edited: string[],
  nameIsShared: boolean,
): Promise<MergedRun[]> {
  const parts = partsOf(modules)
  const planned = new Set(parts.flatMap(({ run }) => run?.manifest.cases.map(({ id }) => id) ?? []))
  const filteredOut = new Set(parts.flatMap(({ listed }) => listed.filter((id) => !planned.has(id))))
  const order = (parts[0]?.whole ?? []).filter((id) => !filteredOut.has(id))
  const isMixed = parts.some(({ dealt }) => edited.some((path) => dealt?.sources[path]))
  const runs = parts.flatMap(({ run }) => (run ? [{ ...run, order }] : []))
  if (runs.length === 0) return []
  const merged = await mergeShards({ ...evals.output(''), nameIsShared }, runs, isMixed)
  const meta = suiteMeta(evals.project.config.root, merged.folder, merged.results, 0)
  for (const module of modules) module.meta().evalcaseSuite = meta
  return [{ evals, ...merged, modules }]
}

/** Each of the `problems` must fail the run: a missing or outdated shard's tests would not. */
export async function mergeRuns(
  vitest: Vitest,
  projects: EvalProject[],
  tested: readonly TestModule[],
): Promise<{ runs: MergedRun[]; problems: string[] }> {
  const modules = [...new Set(tested)].filter((module) => module.meta().evalcaseShard)
  const dealtOf = (some: TestModule[]) => partsOf(some).flatMap(({ dealt }) => dealt ?? [])
  const problems = gapsIn(dealtOf(modules), mergedBlobCount(vitest))
  const runs: MergedRun[] = []
  for (const evals of projects) {
    const own = modules.filter(({ project }) => project === evals.project)
    const { root } = evals.project.config
    // An earlier shard's blob or an earlier merge's report may have lain among the agent's files.
    const isReport = (file: string): boolean =>
      evals.catalog.isOutput(file) || isWithin(resolve(vitest.config.mergeReports ?? ''), file)
    const edited = (await editedSources(root, dealtOf(own))).filter((path) => !isReport(resolve(root, path)))
    if (edited.length > 0)
      problems.push(`a blob report is from another version of ${nameSome(edited)}: run its shard again`)
    const bySuite = new Map<string, TestModule[]>()
    for (const module of own) {
      const { evalFile, label } = module.meta().evalcaseShard as ShardPart
      const key = JSON.stringify([evalFile, label])
      bySuite.set(key, [...(bySuite.get(key) ?? []), module])
    }
    const suites = [...bySuite.values()]
    const sharing = withSharedName(
      suites,
      (parts) => partsOf(parts).find(({ run }) => run)?.run?.manifest.skill_name ?? '',
    )
    for (const parts of suites)
      runs.push(...(await mergeSuite(evals, parts, edited, sharing.includes(parts))))
  }
  return { runs, problems }
}
