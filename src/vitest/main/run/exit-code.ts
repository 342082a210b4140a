// Gates decide a run's exit code in place of single cases.
import type { TestModule } from 'vitest/node'
import { decideDecline, untestedRed } from '../../../results/compare/baseline.js'
import { decideGate } from '../../../results/gate.js'
import { rowsById } from '../../../results/samples.js'
import type { RunResults } from '../../../results/store/stored-run.js'
import { count, nameSome } from '../../../system/text.js'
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

const hasTrueBaseline = ({ run }: FinishedSuite): boolean => !run?.results.header.blind_baseline

/** The red cases that `--fail-on-decline` would have to excuse, and cannot. */
function untestedIn(suite: FinishedSuite): string[] {
  const { header, outcomes = [] } = suite.run?.results ?? {}
  if (header?.gate) return []
  const rows = hasTrueBaseline(suite) ? outcomes : [...rowsById(outcomes).values()]
  return untestedRed(rows).map(({ case_id }) => `${suite.skill_name} > ${case_id}`)
}

/** Undefined when each of the suite's cases speaks for itself. */
function gateOf({ evals, run }: FinishedSuite, mergeDecides: boolean): boolean | undefined {
  if (!run) return undefined
  const { results } = run
  if (results.header.gate) return mergeDecides ? holdsAtAnyRate(results) : decideGate(results).passed
  return evals.options.failOnDecline ? holdsAtAnyRate(results) : undefined
}

/** A gate excuses only the stored verdicts that it counted: no failed hook, and no case that has changed since. */
function failsOnlyByVerdicts(module: TestModule, { run }: FinishedSuite): boolean {
  const counted = rowsById(run?.results.outcomes ?? [])
  return (
    [module, ...module.children.allSuites()].every((each) => each.errors().length === 0) &&
    [...module.children.allTests('failed')].every((test) => {
      const verdict = test.meta().evalcase
      const isCounted = verdict?.evidence !== undefined && counted.get(verdict.id)?.status === verdict.status
      return isCounted && test.result().errors?.every(isOurError)
    })
  )
}

function decideDeclineOf(suites: FinishedSuite[], mergeDecides: boolean): Required<Decision> {
  const compared = suites.filter(({ evals }) => evals.options.failOnDecline)
  const untested = compared.flatMap(untestedIn)
  const testable = compared.filter(hasTrueBaseline)
  const verdicts = compared.length > 0 && !mergeDecides ? [decideDecline(testable)] : []
  if (untested.length > 0) {
    const cases = `${count(untested.length, 'red case')} against a baseline`
    verdicts.push({
      passed: false,
      line: `the run fails, as --fail-on-decline cannot test ${cases}: ${nameSome(untested)}`,
    })
  }
  return { passed: verdicts.every(({ passed }) => passed), lines: verdicts.map(({ line }) => line) }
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
  const decline = decideDeclineOf(suites, mergeDecides)
  const gated = new Map(gates.flatMap(({ suite }) => suite.modules.map((module) => [module, suite])))
  const isExcused = (module: TestModule): boolean => {
    const suite = gated.get(module)
    return suite !== undefined && failsOnlyByVerdicts(module, suite)
  }
  return {
    passed:
      decline.passed &&
      gates.every((gate) => gate.passed) &&
      tested.every((module) => module.ok() || isExcused(module)),
    lines: [...(mergeDecides ? ['the gates are decided when the shards are merged'] : []), ...decline.lines],
  }
}
