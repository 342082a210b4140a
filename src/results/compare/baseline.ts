// The skill against its baseline, over all the suites of a run.
import { BASELINE } from '../../model/arm.js'
import { baselinePairs, liveStrata } from '../benchmark.js'
import { type CaseOutcome, isRed, type Verdicts } from '../case-result.js'
import { type ExactTest, exactTest } from '../exact/exact-test.js'
import { rowsById, stratumOf, trialsOf } from '../samples.js'
import type { SuiteKey } from '../store/run-folder.js'
import { declineGate, obstacleIn, unloadedIn } from './gates.js'
import { declineIn, type Sample, sampleOf, suiteName } from './sample.js'

type Suite = SuiteKey & { run?: { results: Verdicts }; problem?: string }

export function baselineTest(suites: Suite[]): ExactTest | null {
  return exactTest(suites.flatMap(({ run }) => liveStrata(run?.results.outcomes ?? [])))
}

/** Replays count here. Each is of its own variant, and without them a rerun with `--replay` would hide a decline. */
export function baselineSamples(suites: Suite[]): Sample[] {
  return suites.flatMap(({ run, ...suite }) => {
    const pairs = baselinePairs(run?.results.outcomes ?? [])
    return pairs.length > 0 ? [sampleOf(suite, pairs)] : []
  })
}

/** The red cases that lack a verdict on one side, as a trigger does, so that no test speaks for them. */
export function untestedRed({ header, outcomes }: Verdicts): CaseOutcome[] {
  const baselines = rowsById(header.blind_baseline ? [] : outcomes, BASELINE)
  return [...rowsById(outcomes).values()].filter((row) => {
    const baseline = baselines.get(row.case_id)
    return isRed(row) && !(baseline && stratumOf(trialsOf(baseline), trialsOf(row)))
  })
}

function obstacleOf(suite: Suite): string | undefined {
  const name = suiteName(suite)
  if (suite.problem !== undefined || !suite.run) return `${name} has no whole results`
  const { header, outcomes } = suite.run.results
  return obstacleIn(name, header) ?? unloadedIn(name, outcomes)
}

/** The verdict of `run --fail-on-decline`. */
export function declineReason(all: Suite[]): { passed: boolean; text: string } {
  const suites = all.filter(({ run }) => !run?.results.header.blind_baseline)
  const samples = baselineSamples(suites)
  const obstacle = suites.map(obstacleOf).find(Boolean)
  const { passed, detail } = declineGate({ samples, decline: declineIn(samples), obstacle })
  return { passed, text: `--fail-on-decline: ${detail}` }
}
