// The gates of a comparison. One that cannot be checked fails.

import { sum } from '../../system/collections.js'
import { count } from '../../system/text.js'
import { type CaseOutcome, isKnownFailure } from '../case-result.js'
import { wilsonInterval } from '../statistics.js'
import type { ResultHeader } from '../store/schema/result.js'
import type { Decline } from './decline.js'
import { type Sample, suiteName, testedCases } from './sample.js'
import type { Contrast, GateResult, Gates } from './types.js'

type Verdict = Omit<GateResult, 'gate'>

export interface GateInput {
  samples: Sample[]
  decline: Decline
  /** Why no gate can vouch for these runs. */
  obstacle?: string
}

const failing = (detail: string): Verdict => ({ passed: false, detail })

/** Why a run cannot stand for its suite. `name` is the run as the reader knows it. */
export function obstacleIn(name: string, { complete, mixed }: ResultHeader): string | undefined {
  if (!complete) return `${name} is incomplete, so some of its cases cannot be compared`
  return mixed ? `${name} was resumed after an edit, so some of its verdicts are out of date` : undefined
}

/** Only the later run is asked about, since a change may well mend a case that could not load. */
export function unloadedIn(name: string, rows: Pick<CaseOutcome, 'broken'>[]): string | undefined {
  const { length } = rows.filter(({ broken }) => broken)
  return length > 0 ? `${count(length, 'case')} of ${name} could not load` : undefined
}

function ofSuite(samples: Sample[], { suite }: Sample): string {
  return samples.length > 1 ? ` of ${suiteName(suite)}` : ''
}

/** Two sides that both mostly break, as when a provider is down, look alike whatever the change did. */
function mostlyCrashes(sample: Sample): boolean {
  const cases = testedCases([sample])
  const trials = sum(cases.map(({ after }) => after.length))
  const [leastShare] = wilsonInterval(
    sum(cases.map(({ crashes }) => crashes.after)),
    trials + sample.screened,
  )
  return leastShare > 0.5
}

export function declineGate({ samples, decline, obstacle }: GateInput): Verdict {
  if (decline.found) return failing(decline.found)
  if (obstacle) return failing(obstacle)
  if (decline.untestable) return failing(`${decline.untestable}: run more trials`)
  const lacking = samples.find((sample) => sample.lostShare > 0.5 || mostlyCrashes(sample))
  if (lacking)
    return failing(
      `most trials${ofSuite(samples, lacking)} have no verdict on one side, so a decline cannot be ruled out`,
    )
  const { length } = testedCases(samples)
  const [screened = 0, lost = 0] = (['screened', 'lost'] as const).map((key) =>
    sum(samples.map((each) => each[key])),
  )
  if (length + screened === 0)
    return failing('no case has a verdict of its own on both sides, so nothing was tested')
  const leftOut = lost > 0 ? `; ${count(lost, 'case')} with no verdict on one side left out` : ''
  return {
    passed: true,
    detail: `no fall stands out from chance, over ${count(length + screened, 'case')}${leftOut}`,
  }
}

function regressionGate({ samples, decline, obstacle }: GateInput, contrasts: Contrast[]): Verdict {
  const { length } = contrasts
    .flatMap(({ regressed }) => regressed)
    .filter(({ after }) => after && !isKnownFailure(after))
  const detail = `${count(length, 'case')} regressed`
  if (decline.found) return failing(`${detail}, and ${decline.found}`)
  if (length > 0) return failing(detail)
  if (obstacle) return failing(obstacle)
  const empty = samples.filter(({ cases }) => cases.length === 0)
  const lacking = empty.find(({ lost }) => lost > 0 || empty.length === samples.length)
  if (lacking)
    return failing(`no case${ofSuite(samples, lacking)} has a verdict in both runs, so nothing was checked`)
  return { passed: true, detail }
}

function tokenGate({ obstacle }: GateInput, contrasts: Contrast[], limit: number): Verdict {
  if (obstacle) return failing(obstacle)
  const shared = contrasts.flatMap((contrast) => contrast.shared ?? [])
  if (shared.length === 0) return failing('no case has a verdict in both runs, so tokens cannot be compared')
  if (shared.some(({ before, after }) => Boolean(before.tokens) !== Boolean(after.tokens)))
    return failing('only one of the runs reports tokens')
  const total = (side: 'before' | 'after'): number =>
    sum(shared.map((each) => (each[side].tokens ?? 0) * each.cases))
  if (total('before') === 0) return failing('neither run reports any tokens, so they cannot be compared')
  // Rounded, so that an increase of exactly the limit is not above it by a floating-point error.
  const percent = Number(((total('after') / total('before') - 1) * 100).toFixed(6))
  const change = `${percent < 0 ? 'fell' : 'rose'} by ${Number(Math.abs(percent).toFixed(2))}%`
  return { passed: percent <= limit, detail: `tokens ${change}, and may rise by ${limit}%` }
}

export function gatesOf(input: GateInput, contrasts: Contrast[], gates: Gates): GateResult[] {
  const { failOnRegression, failOnDecline, maxTokenIncreasePercent: limit } = gates
  return [
    ...(failOnRegression ? [{ gate: '--fail-on-regression', ...regressionGate(input, contrasts) }] : []),
    ...(failOnDecline ? [{ gate: '--fail-on-decline', ...declineGate(input) }] : []),
    ...(limit === undefined
      ? []
      : [{ gate: '--max-token-increase-percent', ...tokenGate(input, contrasts, limit) }]),
  ]
}
