// The agent against its baseline, over all the suites of a run.
import { BASELINE, isOwn } from '../../model/arm.js'
import { count, nameSome } from '../../system/text.js'
import { baselinePairs, liveStrata } from '../benchmark.js'
import { isRed, type Verdicts } from '../case-result.js'
import { type ExactTest, exactTest } from '../exact/exact-test.js'
import { isScreened, rowsById, trialsOf } from '../samples.js'
import { isGraded } from '../store/attempt-record.js'
import type { SuiteKey } from '../store/run-folder.js'
import { declineIn } from './decline.js'
import { declineGate, obstacleIn, unloadedIn } from './gates.js'
import { type Sample, sampleOf, suiteName, testedCaseOf } from './sample.js'

type Suite = SuiteKey & { run?: { results: Verdicts }; problem?: string }

/** There is none under `--trials auto`, whose cases were chosen for their failures. */
export function baselineTest(suites: Suite[]): ExactTest | null {
  const outcomes = suites.map(({ run }) => run?.results.outcomes ?? [])
  return outcomes.some(isScreened) ? null : exactTest(outcomes.flatMap(liveStrata))
}

/** Replays count here. Each is of its own arm, and without them a rerun with `--replay` would hide a decline. */
export function baselineSamples(suites: Suite[]): Sample[] {
  return suites.flatMap(({ run, ...suite }) => {
    const outcomes = run?.results.outcomes ?? []
    const pairs = baselinePairs(outcomes)
    const tested = new Set(pairs.flat())
    const screened = outcomes.filter(
      (row) => isOwn(row) && row.screening !== undefined && !tested.has(row),
    ).length
    return pairs.length + screened > 0 ? [sampleOf(suite, pairs, undefined, screened)] : []
  })
}

/** Says which red cases no test speaks for, and why. The result is undefined when there are none. */
export function describeUntested({ header, outcomes }: Verdicts): string | undefined {
  const baselines = rowsById(header.blind_baseline ? [] : outcomes, BASELINE)
  // A baseline that only ever breaks would excuse any failure.
  const isBroken = baselines.size > 0 && ![...baselines.values()].flatMap(trialsOf).some(isGraded)
  const ids = [...rowsById(outcomes).values()]
    .filter((row) => {
      const baseline = baselines.get(row.case_id)
      return isRed(row) && (isBroken || !baseline || !testedCaseOf(baseline, row).isTested)
    })
    .map(({ case_id }) => case_id)
  if (ids.length === 0) return undefined
  const { no_baseline: missing, against } = header
  const lack = `--fail-on-decline cannot test ${count(ids.length, 'red case')} against a baseline (${nameSome(ids, 5)})`
  if (missing) return `${lack}, since there is none at ${missing.ref}: ${missing.reason}`
  const trials = ids.flatMap((id) => baselines.get(id) ?? []).flatMap(trialsOf)
  if (trials.length === 0 || trials.some(isGraded)) return lack
  const why = `${lack}, since every trial of the baseline broke`
  if (against === undefined) return why
  const checks = trials.every(({ crashed }) => crashed)
    ? ''
    : `, and evalcase report shows how. Today's checks must also work on the code and the state at ${against}`
  return `${why}${checks}. If the agent at ${against} needs a build or packages, add benchmark.setup`
}

function obstacleOf(suite: Suite): string | undefined {
  const name = suiteName(suite)
  if (suite.problem !== undefined || !suite.run) return `${name} has no whole results`
  const { header, outcomes } = suite.run.results
  return obstacleIn(name, header) ?? unloadedIn(name, outcomes)
}

/** The verdict of `run --fail-on-decline`. A suite with no baseline is decided by its red cases instead. */
export function declineReason(all: Suite[]): { passed: boolean; text: string } | undefined {
  const suites = all.filter(({ run }) => !run?.results.header.blind_baseline)
  if (suites.length === 0) return undefined
  const samples = baselineSamples(suites)
  const obstacle = suites.map(obstacleOf).find(Boolean)
  const { passed, detail } = declineGate({ samples, decline: declineIn(samples), obstacle })
  return { passed, text: `--fail-on-decline: ${detail}` }
}
