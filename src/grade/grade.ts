// From a recording to a verdict: `expect` first, then the judges.

import type { Engines } from '../agent/engines.js'
import { type Assertion, skippedAssertion } from '../checks/assertion.js'
import { OWN } from '../model/arm.js'
import type { Case } from '../suite/case/types.js'
import type { Judge } from '../suite/grading/types.js'
import type { Suite } from '../suite/types.js'
import { sum } from '../system/collections.js'
import { asExecutionError, type ExecutionError } from '../system/errors.js'
import type { Place } from '../system/place.js'
import { modelJudge } from './judge/judge.js'
import { checkExpect, ruleJudge } from './rules.js'
import { scriptJudge } from './script.js'
import type { Grading, JudgeKind, Judgement } from './types.js'

const JUDGES: { [Type in Judge['type']]: JudgeKind<Extract<Judge, { type: Type }>> } = {
  rule_based: ruleJudge,
  script: scriptJudge,
  agent_judge: modelJudge,
}

type VerdictStatus = 'PASS' | 'FAIL' | 'ERROR'

/** What one member of a `judges` list found. */
export interface MemberResult {
  id: string
  type: Judge['type']
  status: VerdictStatus
  assertions: Assertion[]
  error?: string
}

export interface Verdict {
  status: VerdictStatus
  assertions: Assertion[]
  members?: MemberResult[]
  error?: ExecutionError
}

/** Runs a judge, and again if it broke and the suite's policy allows. */
export type Retrying = (run: () => Promise<Judgement>, judge: Judge) => Promise<Judgement>

const kindOf = (judge: Judge): JudgeKind<Judge> => JUDGES[judge.type] as JudgeKind<Judge>

const memberText = ({ id, type }: Judge): string => `judge ${id} (${type})`

export async function readyJudges({ judges }: Case, suite: Suite, engines: Engines): Promise<void> {
  for (const judge of judges) await kindOf(judge).ready?.(judge, suite, engines)
}

/** A check that breaks is no fault of the agent's, so it is not called again and its recording stays good. */
async function verdictOf(grading: Grading, at: Place, judge: () => Promise<Judgement>): Promise<Verdict> {
  try {
    const { passed, assertions } = await judge()
    return { status: passed ? 'PASS' : 'FAIL', assertions }
  } catch (error) {
    grading.cancel.throwIfAborted()
    return { status: 'ERROR', assertions: [], error: asExecutionError(error, { at }) }
  }
}

async function runJudge(judge: Judge, grading: Grading, retrying: Retrying): Promise<Verdict> {
  const verdict = await verdictOf(grading, judge.at, () =>
    retrying(async () => kindOf(judge).run(judge, grading), judge),
  )
  // A threshold lets a judge pass with criteria unmet, which its user should still hear of.
  const unmet = verdict.status === 'PASS' ? verdict.assertions.flatMap(({ failures }) => failures) : []
  for (const { message, at } of unmet)
    grading.attempt.warn({ message: `the threshold is met, but ${message}`, at })
  return verdict
}

function memberAssertion(judge: Judge, { status, assertions, error }: Verdict): Assertion {
  const text = memberText(judge)
  if (error) return { text, passed: false, evidence: `no verdict: ${error.message}`, failures: [] }
  const failures = status === 'PASS' ? [] : assertions.flatMap((each) => each.failures)
  const named = failures.map(({ message, at }) => ({ message: `${judge.id}: ${message}`, at }))
  const tally = `${assertions.filter((each) => each.passed).length} of ${assertions.length} passed`
  const said =
    named.length > 0
      ? named.map(({ message }) => message)
      : [tally, ...assertions.map(({ evidence }) => evidence)]
  return { text, passed: status === 'PASS', evidence: said.join('; '), failures: named }
}

/**
 * A member that can hold only with the skill would make any skill look useful. So where the suite is compared with
 * no skill, it counts on neither side, unless no other member would remain.
 */
function countedOf(judges: Judge[], { variants, against }: Suite): Judge[] {
  const fair = variants.length > 1 && !against ? judges.filter(({ withSkillOnly }) => !withSkillOnly) : judges
  return fair.length > 0 ? fair : judges
}

/** If any member has a weight, the case's `score` is the share of the weight that passed. */
function withScore(assertions: Assertion[], counted: Judge[], passed: Judge[]): Assertion[] {
  const [first, ...rest] = assertions
  if (!first || counted.every(({ weight }) => weight === undefined)) return assertions
  const total = (judges: Judge[]): number => sum(judges.map(({ weight = 1 }) => weight))
  return [{ ...first, scores: { ...first.scores, score: total(passed) / total(counted) } }, ...rest]
}

async function runList(judges: Judge[], grading: Grading, retrying: Retrying): Promise<Verdict> {
  const verdict: Verdict = { status: 'PASS', assertions: [], members: [] }
  const { attempt } = grading
  const counted = countedOf(judges, attempt.suite)
  const passed: Judge[] = []
  for (const judge of attempt.variant === OWN ? judges : counted) {
    const id = judge.id as string
    const own = await runJudge(judge, { ...grading, evidence: grading.evidence.subfolder(id) }, retrying)
    const assertion = memberAssertion(judge, own)
    verdict.members?.push({
      id,
      type: judge.type,
      status: own.status,
      assertions: own.assertions,
      error: own.error?.message,
    })
    if (!counted.includes(judge)) {
      const message = `${assertion.evidence}. Beside a baseline, this does not count`
      if (!assertion.passed) attempt.warn({ message, at: judge.at })
      continue
    }
    verdict.assertions.push(assertion)
    if (assertion.passed) passed.push(judge)
    verdict.error ??= own.error
    if (verdict.status !== 'ERROR' && own.status !== 'PASS') verdict.status = own.status
  }
  return verdict.error ? verdict : { ...verdict, assertions: withScore(verdict.assertions, counted, passed) }
}

/** A failed `post_condition` ends a case unchecked. If that failure is known, the suite's guards must still hold. */
export async function gradeStopped(grading: Grading, failedGate: Assertion): Promise<Verdict> {
  const { evalCase } = grading
  const expect = evalCase.knownFailure ? evalCase.expect.filter(({ isDefault }) => isDefault) : []
  return verdictOf(grading, evalCase.at, async () => {
    const assertions = await checkExpect({ ...grading, evalCase: { ...evalCase, expect } })
    return { passed: false, assertions: [failedGate, ...assertions.filter((each) => each.broke_guard)] }
  })
}

export async function grade(grading: Grading, retrying: Retrying): Promise<Verdict> {
  const { judges } = grading.evalCase
  const first = await verdictOf(grading, grading.evalCase.at, async () => {
    const assertions = await checkExpect(grading)
    return { passed: assertions.every(({ passed }) => passed), assertions }
  })
  if (first.status === 'ERROR') return first
  const expected = first.assertions
  if (first.status === 'FAIL') {
    const texts = judges.flatMap((judge) =>
      judge.id ? memberText(judge) : kindOf(judge).assertionTexts(judge),
    )
    return {
      status: 'FAIL',
      assertions: withScore(
        [...expected, ...texts.map((text) => skippedAssertion(text, 'expect failed'))],
        judges,
        [],
      ),
    }
  }
  const [judge] = judges
  const judged =
    judge && (await (judge.id ? runList(judges, grading, retrying) : runJudge(judge, grading, retrying)))
  return { status: 'PASS', ...judged, assertions: [...expected, ...(judged?.assertions ?? [])] }
}
