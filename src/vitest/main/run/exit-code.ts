// Gates decide a run's exit code in place of single cases.
import type { TestModule } from 'vitest/node'
import type { CaseOutcome } from '../../../results/case-result.js'
import { decideDecline } from '../../../results/compare/baseline.js'
import { decideGate } from '../../../results/gate.js'
import { trialsOf } from '../../../results/samples.js'
import type { RunResults } from '../../../results/stored-run.js'
import { isOurError } from '../../test-error.js'
import type { FinishedSuite } from './finished-suite.js'

export interface Decision {
  /** Undefined when no gate has a say, and Vitest's own exit code stands. */
  passed?: boolean
  lines: string[]
}

/** What fails a run whatever its pass rate: a required case, one that cannot load, an incomplete run. */
function holdsAtAnyRate({ header, outcomes }: RunResults): boolean {
  return decideGate({ header: { ...header, gate: { min_pass_rate: 0 } }, outcomes }).passed
}

/** No test can speak for a case whose every trial broke. */
function hasNoVerdict(row: CaseOutcome): boolean {
  return row.configuration === 'with_skill' && trialsOf(row).every(({ status }) => status === 'ERROR')
}

/** Undefined when each of the suite's cases speaks for itself. */
function gateOf({ evals, run }: FinishedSuite, mergeDecides: boolean): boolean | undefined {
  if (!run) return undefined
  const { results } = run
  if (results.header.gate) return mergeDecides ? holdsAtAnyRate(results) : decideGate(results).passed
  return evals.options.failOnDecline
    ? holdsAtAnyRate(results) && !results.outcomes.some(hasNoVerdict)
    : undefined
}

/** No hook, and no storing of results, has failed in it. */
function failsOnlyByVerdicts(module: TestModule): boolean {
  return (
    [module, ...module.children.allSuites()].every((each) => each.errors().length === 0) &&
    [...module.children.allTests('failed')].every(
      (test) => test.meta().evalcase?.evidence !== undefined && test.result().errors?.every(isOurError),
    )
  )
}

/** `mergeDecides` in a shard whose blob report will be merged, since a part of a suite has no rate of its own. */
export function decideRun(
  suites: FinishedSuite[],
  tested: readonly TestModule[],
  mergeDecides: boolean,
): Decision {
  const gates = suites
    .map((suite) => ({ suite, passed: gateOf(suite, mergeDecides) }))
    .filter(({ passed }) => passed !== undefined)
  if (gates.length === 0) return { lines: [] }
  const compared = suites.filter(({ evals }) => evals.options.failOnDecline)
  const decline = compared.length > 0 && !mergeDecides ? decideDecline(compared) : undefined
  const lines = mergeDecides
    ? ['the gates are decided when the shards are merged']
    : decline
      ? [decline.line]
      : []
  const excused = new Set(gates.flatMap(({ suite }) => suite.modules))
  const passed =
    decline?.passed !== false &&
    gates.every((gate) => gate.passed) &&
    tested.every((module) => module.ok() || (excused.has(module) && failsOnlyByVerdicts(module)))
  return { passed, lines }
}
