// Whether a run of a suite is green.
import { isOwn } from '../model/arm.js'
import { count, nameSome } from '../system/text.js'
import { type CaseOutcome, countStatus } from './case-result.js'
import { trialsOf } from './samples.js'
import type { RunResults } from './store/stored-run.js'
import { mean } from './summary.js'

const MOST_NAMED = 5
/** A mean of fractions can fall short of the very rate that it equals. */
const ROUNDING = 1e-9

export interface GateDecision {
  passed: boolean
  /** The mean over the cases of passed trials / trials. Skips and known failures are left out; null when that is all. */
  rate: number | null
  /** The rate against the gate, and what else fails it. Only for a suite that has a gate. */
  line?: string
}

export function isKnownFailure({
  status,
  known_failure,
}: Pick<CaseOutcome, 'status' | 'known_failure'>): boolean {
  return status === 'FAIL' && known_failure !== undefined
}

function passedShare(row: CaseOutcome): number {
  const trials = trialsOf(row)
  return countStatus(trials, 'PASS') / trials.length
}

function named(rows: CaseOutcome[]): string {
  return nameSome(
    rows.map(({ case_id }) => case_id),
    MOST_NAMED,
  )
}

/** Rounded down, so that a rate that misses the gate never reads as the gate itself. */
function percentage(rate: number): string {
  return `${Math.floor((rate + ROUNDING) * 10_000) / 100}%`
}

/** Without a gate, every case must pass, be skipped or be a known failure. */
export function decideGate({ header, outcomes }: Pick<RunResults, 'header' | 'outcomes'>): GateDecision {
  const own = outcomes.filter(isOwn)
  const binding = own.filter((row) => !isKnownFailure(row))
  const counted = binding.filter(({ status }) => status !== 'SKIP')
  const rate = counted.length > 0 ? mean(counted.map(passedShare)) : null
  if (!header.gate)
    return { rate, passed: header.complete && counted.every(({ status }) => status === 'PASS') }

  const least = header.gate.min_pass_rate
  const known = own.length - binding.length
  const isReached = rate === null ? known > 0 : rate + ROUNDING >= least
  const broken = own.filter((row) => row.broken)
  const required = binding.filter((row) => row.required && row.status !== 'PASS')
  const obstacles = [
    required.length > 0 && `${count(required.length, 'required case')} did not pass (${named(required)})`,
    broken.length > 0 && `${count(broken.length, 'case')} could not load (${named(broken)})`,
    !header.complete && 'the run is incomplete',
  ].filter((obstacle) => obstacle !== false)
  const passed = isReached && obstacles.length === 0
  const parts = [
    rate === null
      ? `no case counts towards the gate of ${percentage(least)}`
      : `pass rate ${percentage(rate)} ${isReached ? 'meets' : 'is below'} the gate of ${percentage(least)}`,
    ...(known > 0 ? [`${count(known, 'known failure')} left out`] : []),
    ...obstacles,
  ]
  return { rate, passed, line: `gate ${passed ? 'passed' : 'failed'}: ${parts.join('; ')}` }
}
