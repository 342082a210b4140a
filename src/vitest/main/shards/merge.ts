// Carries a shard's attempts in its blob report, and makes one whole run of each suite from those under `--merge-reports`.
import { randomUUID } from 'node:crypto'
import { resolve } from 'node:path'
import type { TestModule, Vitest } from 'vitest/node'
import { namedId } from '../../../results/repository/expected.js'
import { type Manifest, suiteId } from '../../../results/store/run-folder.js'
import { type RunResults, readCases, readManifest } from '../../../results/store/stored-run.js'
import { suiteKey } from '../../../run/manifest.js'
import { mergeShards } from '../../../run/merge.js'
import { groupBy, uniqueBy } from '../../../system/collections.js'
import { isWithin } from '../../../system/confine.js'
import { nameSome } from '../../../system/text.js'
import type { EvalProject } from '../eval-project.js'
import { mergedBlobCount } from '../internals.js'
import type { EvalModule } from '../module/eval-module.js'
import { suiteMeta } from '../run/case-report.js'
import { noteAwaited } from '../run/expectations.js'
import { withSharedName } from '../select/names.js'
import { editedSources, gapsIn, type ShardPart, suitesOfMissingShards, withoutWritten } from './part.js'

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
    suite: suiteKey(suite, tested.project.name),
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

const dealtOf = (modules: TestModule[]) => partsOf(modules).flatMap(({ dealt }) => dealt ?? [])

async function mergeSuite(
  evals: EvalProject,
  modules: TestModule[],
  { edited, nameIsShared, runId }: { edited: string[]; nameIsShared: boolean; runId: string },
): Promise<MergedRun[]> {
  const parts = partsOf(modules)
  const planned = new Set(parts.flatMap(({ run }) => run?.manifest.cases.map(({ id }) => id) ?? []))
  const filteredOut = new Set(parts.flatMap(({ listed }) => listed.filter((id) => !planned.has(id))))
  const order = (parts[0]?.whole ?? []).filter((id) => !filteredOut.has(id))
  const isMixed = parts.some(({ dealt }) => edited.some((path) => dealt?.sources[path]))
  const runs = parts.flatMap(({ run }) => (run ? [{ ...run, order }] : []))
  if (runs.length === 0) return []
  const { minPassRate, failOnDecline } = evals.options
  const merged = await mergeShards({ ...evals.output(''), nameIsShared }, runs, {
    run_id: runId,
    ...(isMixed && { mixed: true }),
    ...(minPassRate !== undefined && { gate: { ...runs[0]?.manifest.gate, min_pass_rate: minPassRate } }),
    ...(failOnDecline && { fail_on_decline: true }),
  })
  const meta = suiteMeta(evals.project.config.root, merged.folder, merged.results, 0)
  for (const module of modules) module.meta().evalcaseSuite = meta
  return [{ evals, ...merged, modules }]
}

/** A suite with no run is awaited if it failed, as when it cannot load, and not if a filter left it out. */
function noteAwaitedOf(projects: EvalProject[], modules: TestModule[], runId: string): void {
  const due = modules.filter((module) => module.meta().evalcaseShard?.run || !module.ok())
  const keys = [...partsOf(due).map(({ suite }) => suite), ...suitesOfMissingShards(dealtOf(modules))]
  const awaited = uniqueBy(keys, namedId).flatMap((key) => {
    const evals = projects.find(({ project }) => project.name === key.project)
    return evals ? { evals, output: evals.output(''), key } : []
  })
  noteAwaited(awaited, runId)
}

/** Each of the `problems` must fail the run: a missing or outdated shard's tests would not. */
export async function mergeRuns(
  vitest: Vitest,
  projects: EvalProject[],
  tested: readonly TestModule[],
): Promise<{ runs: MergedRun[]; problems: string[]; runId: string }> {
  const modules = [...new Set(tested)].filter((module) => module.meta().evalcaseShard)
  const runId = randomUUID()
  noteAwaitedOf(projects, modules, runId)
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
    const bySuite = groupBy(own, (module) => suiteId((module.meta().evalcaseShard as ShardPart).suite))
    const suites = [...bySuite.values()]
    const sharing = withSharedName(suites, (parts) => partsOf(parts)[0]?.suite.skill_name ?? '')
    for (const parts of suites)
      runs.push(...(await mergeSuite(evals, parts, { edited, nameIsShared: sharing.includes(parts), runId })))
  }
  return { runs, problems, runId }
}
