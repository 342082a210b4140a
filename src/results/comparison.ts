// Later runs against a reference run.
import { count } from '../system/text.js'
import { FORMAT_VERSION, isGraded, type Status } from './attempt-record.js'
import { type CaseRow, countStatus } from './case-result.js'
import type { ResultFile } from './result-file.js'
import { liveTrialsOf, type Measures, measure, rowsById, trialsOf } from './samples.js'
import { type PairedTest, pairedTest } from './statistics.js'
import { passRateOf } from './trial-stats.js'

export const CHANGE_KINDS = ['regressed', 'fixed', 'changed', 'added', 'removed'] as const

export interface LabelledRun extends ResultFile {
  label: string
}

export interface Gates {
  failOnRegression?: boolean
  maxTokenIncreasePercent?: number
}

export type CaseState = Pick<CaseRow, 'status' | 'trial_stats' | 'replayed'>

export interface CaseChange {
  case_id: string
  title: string
  before: CaseState | null
  after: CaseState | null
  /** The later run's error, or its first failed check. */
  reason?: string
}

/** Null on the side where a file of the skill does not exist. */
export interface Difference {
  what: 'suite' | 'engine' | 'model' | 'engine settings' | 'skill file' | 'task of case' | 'checks of case'
  path?: string
  case_id?: string
  before: string | null
  after: string | null
}

export interface RunOverview {
  label: string
  file: string
  start_time: string
  complete: boolean
  /** It was resumed after an edit. */
  mixed: boolean
  counts: Record<Status, number>
  replayed: number
  measures: Measures | null
}

export interface Contrast extends Record<(typeof CHANGE_KINDS)[number], CaseChange[]> {
  reference: string
  candidate: string
  /** Over the cases that have a verdict in both runs. */
  shared: { cases: number; before: Measures; after: Measures } | null
  paired_test: PairedTest | null
  /** Cases of both runs that the test could not use. */
  left_out: { no_verdict: number; replayed: number }
  differences: Difference[]
  /** False when a run does not record its skill's files. */
  skill_compared: boolean
  gates: { gate: string; passed: boolean; detail: string }[]
}

export interface Comparison {
  format_version: number
  runs: RunOverview[]
  comparisons: Contrast[]
  passed: boolean
}

type Pair = [before: CaseRow, after: CaseRow]

function overviewOf({
  label,
  file,
  header: { start_time, complete, mixed = false },
  rows,
}: LabelledRun): RunOverview {
  const own = [...rowsById(rows, 'with_skill').values()]
  const of = (status: Status): number => countStatus(own, status)
  return {
    label,
    file,
    start_time,
    complete,
    mixed,
    counts: { PASS: of('PASS'), FAIL: of('FAIL'), ERROR: of('ERROR'), SKIP: of('SKIP') },
    replayed: own.filter(({ replayed }) => replayed).length,
    measures: measure(own.map(trialsOf)),
  }
}

function kindOf(before?: Status, after?: Status): (typeof CHANGE_KINDS)[number] | undefined {
  if (!before) return 'added'
  if (!after) return 'removed'
  if (before === after) return undefined
  if (before === 'SKIP' || after === 'SKIP') return 'changed'
  if (before === 'PASS') return 'regressed'
  return after === 'PASS' ? 'fixed' : 'changed'
}

function changeOf(before?: CaseRow, after?: CaseRow): CaseChange {
  const { case_id, title } = (after ?? before) as CaseRow
  const state = (row?: CaseRow): CaseState | null =>
    row ? { status: row.status, trial_stats: row.trial_stats, replayed: row.replayed } : null
  const failed = after?.status === 'FAIL' ? after.grading?.assertion_results : undefined
  const reason = after?.error ?? failed?.flatMap(({ failures }) => failures)[0]?.message
  return { case_id, title, before: state(before), after: state(after), reason }
}

function differencesOf({ header: before }: ResultFile, { header: after }: ResultFile): Difference[] {
  const all: Difference[] = [
    { what: 'suite', before: before.skill_name, after: after.skill_name },
    { what: 'engine', before: before.engine_name, after: after.engine_name },
    { what: 'model', before: before.model_name, after: after.model_name },
  ]
  if (before.engine_digest && after.engine_digest)
    all.push({ what: 'engine settings', before: before.engine_digest, after: after.engine_digest })
  if (before.skill_files && after.skill_files) {
    const [old, fresh] = [
      new Map(Object.entries(before.skill_files)),
      new Map(Object.entries(after.skill_files)),
    ]
    for (const path of [...new Set([...old.keys(), ...fresh.keys()])].sort())
      all.push({ what: 'skill file', path, before: old.get(path) ?? null, after: fresh.get(path) ?? null })
  }
  return all.filter((each) => each.before !== each.after)
}

function editsOf([before, after]: Pair): Difference[] {
  const edit = (what: Difference['what'], key: 'task_digest' | 'checks_digest'): Difference[] => {
    const [old, fresh] = [before[key], after[key]]
    return old && fresh && old !== fresh ? [{ what, case_id: after.case_id, before: old, after: fresh }] : []
  }
  return [...edit('task of case', 'task_digest'), ...edit('checks of case', 'checks_digest')]
}

/** A replay in the newer run may be the older run's own recording, so only the newer run's live trials count. */
function newDifferences(pairs: Pair[], referenceIsNewer: boolean): number[] {
  return pairs.flatMap(([before, after]) => {
    const from = passRateOf(referenceIsNewer ? liveTrialsOf(before) : trialsOf(before))
    const to = passRateOf(referenceIsNewer ? trialsOf(after) : liveTrialsOf(after))
    return from === null || to === null ? [] : [to - from]
  })
}

function tokenGate(shared: Contrast['shared'], limit: number): { passed: boolean; detail: string } {
  if (!shared)
    return { passed: false, detail: 'no case has a verdict in both runs, so tokens cannot be compared' }
  const [before, after] = [shared.before.tokens, shared.after.tokens]
  if (before === 0 && after === 0) return { passed: true, detail: 'neither run reports any tokens' }
  if (before === 0 || after === 0) return { passed: false, detail: 'only one of the runs reports tokens' }
  // Rounded, so that an increase of exactly the limit is not above it by a floating-point error.
  const percent = Number((((after - before) / before) * 100).toFixed(6))
  const change = `${percent < 0 ? 'fell' : 'rose'} by ${Number(Math.abs(percent).toFixed(2))}%`
  return { passed: percent <= limit, detail: `tokens ${change}, and may rise by ${limit}%` }
}

/** Why no gate can vouch for these two runs. */
function obstacleTo(runs: LabelledRun[]): string | undefined {
  const unfinished = runs.find(({ header }) => !header.complete)
  if (unfinished) return `${unfinished.label} is incomplete, so some of its cases cannot be compared`
  const mixed = runs.find(({ header }) => header.mixed)
  if (mixed) return `${mixed.label} was resumed after an edit, so some of its verdicts are out of date`
  const [old, fresh] = runs.map(({ rows }) => new Set(rows.map(({ case_id }) => case_id))) as [
    Set<string>,
    Set<string>,
  ]
  return [...old].some((id) => fresh.has(id)) ? undefined : 'the runs have no case in common'
}

function gatesOf(contrast: Omit<Contrast, 'gates'>, runs: LabelledRun[], gates: Gates): Contrast['gates'] {
  const results: Contrast['gates'] = []
  if (gates.failOnRegression) {
    const { length } = contrast.regressed
    results.push({
      gate: '--fail-on-regression',
      passed: length === 0,
      detail: `${count(length, 'case')} regressed`,
    })
  }
  if (gates.maxTokenIncreasePercent !== undefined)
    results.push({
      gate: '--max-token-increase-percent',
      ...tokenGate(contrast.shared, gates.maxTokenIncreasePercent),
    })
  const detail = obstacleTo(runs)
  if (!detail) return results
  return results.map((result) => (result.passed ? { ...result, passed: false, detail } : result))
}

function contrastOf(reference: LabelledRun, candidate: LabelledRun, gates: Gates): Contrast {
  const [old, fresh] = [rowsById(reference.rows, 'with_skill'), rowsById(candidate.rows, 'with_skill')]
  const changes: Pick<Contrast, (typeof CHANGE_KINDS)[number]> = {
    regressed: [],
    fixed: [],
    changed: [],
    added: [],
    removed: [],
  }
  const pairs: Pair[] = []
  for (const id of new Set([...old.keys(), ...fresh.keys()])) {
    const [before, after] = [old.get(id), fresh.get(id)]
    const kind = kindOf(before?.status, after?.status)
    if (kind) changes[kind].push(changeOf(before, after))
    if (before && after) pairs.push([before, after])
  }
  const graded = pairs.filter((pair) => pair.every(isGraded))
  const before = measure(graded.map(([row]) => trialsOf(row)))
  const after = measure(graded.map(([, row]) => trialsOf(row)))
  const referenceIsNewer = Date.parse(reference.header.start_time) > Date.parse(candidate.header.start_time)
  const differences = newDifferences(graded, referenceIsNewer)
  const contrast = {
    reference: reference.label,
    candidate: candidate.label,
    shared: before && after && { cases: graded.length, before, after },
    paired_test: pairedTest(differences),
    left_out: { no_verdict: pairs.length - graded.length, replayed: graded.length - differences.length },
    ...changes,
    differences: [...differencesOf(reference, candidate), ...pairs.flatMap(editsOf)],
    skill_compared: Boolean(reference.header.skill_files && candidate.header.skill_files),
  }
  return { ...contrast, gates: gatesOf(contrast, [reference, candidate], gates) }
}

export function compareRuns(
  reference: LabelledRun,
  candidates: LabelledRun[],
  gates: Gates = {},
): Comparison {
  const comparisons = candidates.map((candidate) => contrastOf(reference, candidate, gates))
  return {
    format_version: FORMAT_VERSION,
    runs: [reference, ...candidates].map(overviewOf),
    comparisons,
    passed: comparisons.every((contrast) => contrast.gates.every(({ passed }) => passed)),
  }
}
