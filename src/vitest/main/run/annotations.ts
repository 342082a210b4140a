// A case's conversations, checks and artifacts as annotations of its test, one attempt after another.

import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { Assertion } from '../../../checks/assertion.js'
import { armLabels, BASELINE, OWN } from '../../../model/arm.js'
import { faultsOf } from '../../../report/causes.js'
import { brief, describeStep, describeTurn, excerpt } from '../../../report/conversation.js'
import { describeTrials } from '../../../report/failure.js'
import type { CaseResult } from '../../../results/case-result.js'
import { ATTEMPT_FILE, type AttemptRecord } from '../../../results/store/attempt-record.js'
import { trialFolder } from '../../../results/store/result-file.js'
import { Redactor } from '../../../run/redact.js'
import type { CaseVariants } from '../../../run/suite-run.js'
import type { BrokenCase, Case } from '../../../suite/case/types.js'
import type { Suite } from '../../../suite/types.js'
import { formatProblem, type Problem } from '../../../system/place.js'
import { count, nameSome, oneLine } from '../../../system/text.js'
import type { Annotation } from '../../protocol.js'

const MOST_ATTACHED = 20
/** For each variant. The others are in the evidence folder. */
const MOST_TRIALS = 10
const MOST_OTHER_CAUSES = 3

/** The types of the annotations that add to a failure's message. The others tell it again, or at greater length. */
export const NOTES = {
  earlier: 'earlier',
  replayed: 'replayed',
  others: 'other trials',
  baseline: 'baseline',
}

function labelOf({ against }: Suite, { variant, trial }: AttemptRecord, what: string): string {
  const arm = armLabels({ against: against?.value })[variant]
  return [variant !== OWN && arm, trial > 1 && `trial ${trial}`, what].filter(Boolean).join(', ')
}

/** Those that did not pass are the last to be left out. */
function trialsToShow({ trials }: CaseResult): AttemptRecord[] {
  const passed = ({ status }: AttemptRecord): number => Number(status === 'PASS')
  return trials
    .toSorted((a, b) => passed(a) - passed(b))
    .slice(0, MOST_TRIALS)
    .sort((a, b) => a.trial - b.trial)
}

function turnsOf(suite: Suite, attempt: AttemptRecord, describe: typeof describeTurn): Annotation[] {
  return attempt.turns.map((turn) => ({
    type: labelOf(suite, attempt, `turn ${turn.turn_number}`),
    message: describe(turn),
  }))
}

/** What went wrong in other trials and not in the one that the failure shows. */
function otherCauses({ shown, trials }: CaseResult): Annotation[] {
  const others = faultsOf(trials).filter(
    (fault) => fault.status !== 'PASS' && !fault.trials.includes(shown.trial),
  )
  const said = others.slice(0, MOST_OTHER_CAUSES).map(({ status, text, trials }) => {
    const which = `${trials.length > 1 ? 'trials' : 'trial'} ${nameSome(trials.map(String))}`
    return `${status} in ${which}: ${brief(text, 200)}`
  })
  if (others.length > said.length) said.push(`… and ${count(others.length - said.length, 'more cause')}`)
  return said.map((message) => ({ type: NOTES.others, message }))
}

function notesOf({ against }: Suite, { result, baseline }: CaseVariants): Annotation[] {
  const { replayed, trials } = result.row
  const side = armLabels({ against: against?.value })[BASELINE]
  return [
    replayed && { type: NOTES.replayed, message: 'graded from its recording, with no call to the agent' },
    trials && { type: 'trials', message: describeTrials(result) },
    ...otherCauses(result),
    baseline && {
      type: NOTES.baseline,
      message: `${side}: ${baseline.row.trials ? describeTrials(baseline) : baseline.row.status}`,
    },
  ].filter((note) => typeof note === 'object')
}

export function briefAnnotations(suite: Suite, outcome: CaseVariants): Annotation[] {
  const attempts = [outcome.result, outcome.baseline ?? []].flat().flatMap(trialsToShow)
  return [...attempts.flatMap((attempt) => turnsOf(suite, attempt, describeStep)), ...notesOf(suite, outcome)]
}

function describeAssertion({ text, passed, skipped, evidence }: Assertion): string {
  return `${passed ? '✓' : skipped ? '–' : '✗'} ${excerpt(evidence)} (${oneLine(text)})`
}

function attachmentsOf(attempt: AttemptRecord, folder: string): Annotation[] {
  const attached = attempt.artifacts
    .slice(0, MOST_ATTACHED)
    .map((path) => ({
      type: 'artifact',
      message: oneLine(path.replace(/^outputs\/(workspace|agent\/run)\//, '')),
      path: join(folder, path),
    }))
    // A replayed attempt lists files that are in the folder of its recording.
    .filter(({ path }) => existsSync(path))
  const more = attempt.artifacts.length - MOST_ATTACHED
  const rest = { type: 'artifact', message: `${count(more, 'more file')} in the evidence folder` }
  return more > 0 ? [...attached, rest] : attached
}

function conversationsOf(
  suite: Suite,
  result: CaseResult,
  runFolder: string,
  isAlone: boolean,
): Annotation[] {
  return trialsToShow(result).flatMap((attempt) => {
    const folder = join(runFolder, trialFolder(result.row, attempt.trial) ?? '')
    const verdict = [attempt.status, attempt.error && excerpt(attempt.error.message)]
      .filter(Boolean)
      .join(': ')
    const isShown = attempt === result.shown && attempt.variant === OWN && attempt.turns.length > 0
    const transcript = { type: 'transcript', message: ATTEMPT_FILE, path: join(folder, ATTEMPT_FILE) }
    return [
      ...turnsOf(suite, attempt, describeTurn),
      ...attempt.assertions.map((each) => ({
        type: labelOf(suite, attempt, 'check'),
        message: describeAssertion(each),
      })),
      ...(isAlone ? [] : [{ type: labelOf(suite, attempt, 'verdict'), message: verdict }]),
      ...(isShown ? [...attachmentsOf(attempt, folder), transcript] : []),
    ]
  })
}

/** A warning belongs to the case that starts last before it in its file. */
function isAbout({ cases }: Suite, { at: start }: Case | BrokenCase, { at }: Problem): boolean {
  if (at?.file !== start.file || at.line < start.line) return false
  return !cases.some(
    ({ at: next }) => next.file === at.file && next.line > start.line && next.line <= at.line,
  )
}

export function wholeAnnotations(finished: {
  suite: Suite
  evalCase: Case | BrokenCase
  outcome: CaseVariants
  runFolder: string
}): Annotation[] {
  const { suite, evalCase, runFolder } = finished
  const { result, baseline } = finished.outcome
  const ofLoad = suite.warnings.filter((warning) => isAbout(suite, evalCase, warning))
  const warnings = [
    ...ofLoad.map((warning) => new Redactor(suite).problem(warning)),
    ...result.shown.warnings,
  ]
  const isAlone = !baseline && result.trials.length === 1
  return [
    ...warnings.map((warning) => ({ type: 'warning', message: formatProblem('', warning) })),
    ...[result, baseline ?? []].flat().flatMap((each) => conversationsOf(suite, each, runFolder, isAlone)),
    ...notesOf(suite, finished.outcome),
  ]
}
