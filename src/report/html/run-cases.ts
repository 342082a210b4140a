// The cases of a run, for the list.

import { armLabels, BASELINE, OWN } from '../../model/arm.js'
import { type CaseResult, isKnownFailure } from '../../results/case-result.js'
import { checkChanges } from '../../results/compare/evidence.js'
import { testedCaseOf } from '../../results/compare/sample.js'
import { changeOf } from '../../results/exact/interval.js'
import { stratumOf } from '../../results/exact/tails.js'
import { answersOf, expectedLabels } from '../../results/labels.js'
import { trialsOf } from '../../results/samples.js'
import type { RunResults } from '../../results/store/stored-run.js'
import { capitalized } from '../../system/text.js'
import { faultsOf } from '../causes.js'
import { type Pair, pairs, tellingTrial } from '../pairs.js'
import { describeState } from '../wording.js'
import type { ListedCase } from './case-list.js'
import { caseFacts, caseMarks, statusBadge } from './case-marks.js'
import { type Change, contrastingTrials, replyPairs } from './change-view.js'
import { cellFilter } from './scores.js'
import { describeSpending, marksOf, type ReportFolders, type Side } from './side-view.js'

/** `gain` is the pass rate less the baseline's, or 0 where either has none. */
type Filter = (pair: Pair, gain: number, isAgainstRef: boolean) => unknown

const FILTERS: Record<string, Filter> = {
  Failed: ({ own }) => own?.row.status === 'FAIL' && !isKnownFailure(own.row),
  Errors: ({ own }) => own?.row.status === 'ERROR',
  'Known failures': ({ own }) => own && isKnownFailure(own.row),
  Flaky: ({ own }) => own?.row.trial_stats?.flaky,
  Passed: ({ own }) => own?.row.status === 'PASS',
  Skipped: ({ own }) => own?.row.status === 'SKIP',
  Triggers: ({ own }) => own?.row.trigger,
  Replayed: ({ own, baseline }) => own?.row.replayed || baseline?.row.replayed,
  'Skill helps': (_, gain, isAgainstRef) => !isAgainstRef && gain > 0,
  'Skill hurts': (_, gain, isAgainstRef) => !isAgainstRef && gain < 0,
  Better: (_, gain, isAgainstRef) => isAgainstRef && gain > 0,
  Worse: (_, gain, isAgainstRef) => isAgainstRef && gain < 0,
}

export const RUN_FILTERS = Object.keys(FILTERS)

function gainOf({ own, baseline }: Pair): number {
  const tested = own && baseline && testedCaseOf(baseline.row, own.row)
  return tested?.isTested ? changeOf(stratumOf(tested)) : 0
}

function reasonsOf({ row, trials }: CaseResult): string[] {
  if (row.status === 'SKIP') return row.skip_reason ? [row.skip_reason] : []
  const faults = faultsOf(trials).toSorted(
    (a, b) => Number(b.status === row.status) - Number(a.status === row.status),
  )
  return faults.map(({ status, text }) => (status === 'PASS' ? `passed, although ${text}` : text))
}

/** The reply without any skill has little in common with the reply with it, so only an older skill's gets a diff. */
function changeBetween(own: CaseResult, baseline: CaseResult, against?: string): Change | undefined {
  // The trials that chose a case under `--trials auto` are no part of the comparison.
  const checks = checkChanges(baseline, { ...own, trials: own.trials.slice(own.row.screening) })
  if (checks.length === 0) return undefined
  const labels = armLabels({ against })
  const texts =
    against === undefined ? [] : replyPairs(...contrastingTrials(baseline, own), own.trials.length > 1)
  return { names: [labels[BASELINE], labels[OWN]], checks, texts }
}

function sidesOf({ own, baseline }: Pair, folders: ReportFolders, against?: string): Side[] {
  const labels = armLabels({ against })
  const [otherTrial, ownTrial] =
    own && baseline && against !== undefined ? contrastingTrials(baseline, own) : []
  const sides = [
    own && {
      name: baseline || against !== undefined ? capitalized(labels[OWN]) : '',
      key: 'trial',
      result: own,
      firstShown: (ownTrial ?? tellingTrial(own)).trial,
    },
    baseline && {
      name: capitalized(labels[BASELINE]),
      key: 'baseline-trial',
      result: baseline,
      firstShown: (otherTrial ?? tellingTrial(baseline)).trial,
    },
  ].flatMap((side) => (side ? { ...side, folders } : []))
  return against === undefined ? sides : sides.reverse()
}

export function* runCases(results: RunResults, suite: string, folders: ReportFolders): Generator<ListedCase> {
  const { against } = results.header
  const labels = expectedLabels(results.outcomes)
  for (const pair of pairs(results)) {
    const { id, title, own, baseline } = pair
    const gain = gainOf(pair)
    const otherName = armLabels({ against })[BASELINE]
    yield {
      suite,
      id,
      title,
      badge: statusBadge(own?.row),
      marks: [
        ...(own ? [...caseMarks(own), ...marksOf(own.row)] : []),
        ...(baseline ? [{ text: `(${otherName}: ${describeState(baseline.row)})`, tone: 'tally' }] : []),
      ],
      filters: [
        ...RUN_FILTERS.filter((name) => FILTERS[name]?.(pair, gain, against !== undefined)),
        ...new Set(own && answersOf(own.row, labels).map(cellFilter)),
      ],
      why: own ? reasonsOf(own) : [],
      spent: own ? describeSpending(trialsOf(own.row)) : '',
      facts: own ? caseFacts(own) : [],
      sides: sidesOf(pair, folders, against),
      change: own && baseline && changeBetween(own, baseline, against),
    }
  }
}
