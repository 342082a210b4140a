// A change between two sides in words: first what moved and how sure that is, and only then the statistics.
import { baselinePairs } from '../results/benchmark.js'
import { baselineSamples } from '../results/compare/baseline.js'
import { declineIn, movesOf } from '../results/compare/decline.js'
import { differencesAtRef } from '../results/compare/evidence.js'
import type { ExactTest } from '../results/exact/exact-test.js'
import { isScreened, stratumOfTrials, trialsOf } from '../results/samples.js'
import type { PairedTest } from '../results/statistics.js'
import type { RunResults } from '../results/store/stored-run.js'
import { count, nameSome } from '../system/text.js'
import { describeDifference, describeMove } from './comparison-tables.js'
import { hundredths } from './wording.js'

/** With fewer, the paired test can find little, and saying so would only confuse. */
const FEWEST_CASES_TO_GENERALIZE = 20
/** Advice to run more than this is advice that nobody can afford. The attempts are those of both sides. */
const MOST_TRIALS_ADVISED = 30
const MOST_ATTEMPTS_ADVISED = 600

export interface Answer {
  said: string
  test: ExactTest | null
  statistics: string[]
}

type Results = Pick<RunResults, 'header' | 'summary' | 'outcomes' | 'decision'>

/** Makes the user's text safe for a format. */
type Show = (text: string) => string

const asItIs: Show = (text) => text

export function describeChance(p: number): string {
  return p < 0.001 ? 'p < 0.001' : `p = ${p.toFixed(3)}`
}

function describeEstimate(
  subject: string,
  { difference, interval }: ExactTest | PairedTest,
  p: number,
  standsOut: boolean,
): string {
  const verdict = standsOut
    ? `${difference > 0 ? 'an improvement' : 'a decline'} that stands out from chance`
    : 'which does not stand out from chance'
  const range = `95% interval ${interval.map(hundredths).join(' to ')}`
  return `${subject} ${hundredths(difference)} points, ${verdict} (${range}, ${describeChance(p)}).`
}

function describeCertainty({ stands_out, cases, trials_to_settle: trials }: ExactTest): string {
  if (stands_out) return '. That stands out from chance.'
  if (!trials) return '.'
  const advice =
    trials <= MOST_TRIALS_ADVISED && 2 * cases * trials <= MOST_ATTEMPTS_ADVISED
      ? `To be sure, run both sides with --trials ${trials}.`
      : 'More trials are unlikely to be worth their cost, and harder cases would show more.'
  return `, but that could be chance. ${advice}`
}

/** `subject` starts the sentence, as "Against main, the pass rate" does. */
export function answerOf(subject: string, test: ExactTest, paired?: PairedTest | null): Answer {
  const { difference, cases } = test
  const size = `by ${hundredths(Math.abs(difference)).replace('+', '')} points`
  const move = difference === 0 ? 'did not change' : `${difference > 0 ? 'rose' : 'fell'} ${size}`
  const statistics = [describeEstimate('On these cases the change is', test, test.p, test.stands_out)]
  if (paired && paired.cases >= FEWEST_CASES_TO_GENERALIZE)
    statistics.push(
      describeEstimate(
        'On other cases like these, expect',
        paired,
        paired.p_value,
        paired.verdict !== 'noise',
      ),
    )
  return {
    said: `${subject} ${move} over ${count(cases, 'case')}${describeCertainty(test)}`,
    test,
    statistics,
  }
}

export function statisticsMarkdown({ statistics }: Pick<Answer, 'statistics'>): string {
  return statistics.length > 0
    ? `<details><summary>Statistics</summary>\n\n${statistics.join(' ')}\n\n</details>`
    : ''
}

/** It gives no size, since the cases that ran on both sides were chosen for their failures. */
export function describeScreening(outcomes: Results['outcomes'][], side: string): string {
  const all = outcomes.flat().filter(({ screening }) => screening !== undefined).length
  const { length } = outcomes.flatMap(baselinePairs).filter(([, own]) => own.screening !== undefined)
  if (length === 0) return `No case was run ${side}, since only a case that fails a trial is compared.`
  return `${length} of ${count(all, 'case')} failed a trial and then ran again on both sides, now and ${side}. Such a run shows whether anything fell, and not how much was gained.`
}

function testedAnswer({ header, summary, outcomes, decision }: Results, show: Show): Answer | undefined {
  const { against, no_baseline: missing } = header
  const ref = against === undefined ? undefined : show(against)
  const words = (said: string): Answer => ({ said, test: null, statistics: [] })
  // The decision has already given the reason when a red case needed the baseline.
  if (missing && decision.reasons.some(({ rule }) => rule === 'untested')) return undefined
  if (missing) return words(`There is no baseline at ${show(missing.ref)}: ${show(missing.reason)}.`)
  const other = ref ? `at ${ref}` : 'without the skill'
  if (isScreened(outcomes)) return words(describeScreening([outcomes], other))
  const { exact_test: test, paired_test } = summary
  if (test === undefined) return undefined
  const pairs = baselinePairs(outcomes)
  const judged = pairs.filter(([before, after]) => stratumOfTrials(trialsOf(before), trialsOf(after))).length
  const [errors, replayed] = [pairs.length - judged, judged - (test?.cases ?? 0)]
  const answer = test
    ? answerOf(ref ? `Against ${ref}, the pass rate` : 'With the skill, the pass rate', test, paired_test)
    : words(`No case has a verdict of its own both ${ref ? 'now' : 'with the skill'} and ${other}.`)
  const said = [
    answer.said,
    errors > 0 && `That leaves out ${count(errors, 'case')} with an error.`,
    replayed > 0 && `That leaves out ${count(replayed, 'replayed case')}, since a replay is no new evidence.`,
  ]
  return { ...answer, said: said.filter(Boolean).join(' ') }
}

/** What differs between the agent and the one at the ref, as a list. Undefined when the run does not tell. */
export function describeChanges(header: Results['header'], show: Show = asItIs): string | undefined {
  const changes = differencesAtRef(header)?.map((difference) => show(describeDifference(difference)))
  return changes && (nameSome(changes) || 'nothing that evalcase can see in the agent')
}

/** The agent against its baseline, or undefined for a run that asked for none. It reads no attempt. */
export function baselineAnswer(results: Results, show: Show = asItIs): Answer | undefined {
  const answer = testedAnswer(results, show)
  // With no skill nearly every case moves, so only a baseline at a ref has its moves listed.
  if (!answer || results.header.against === undefined) return answer
  const samples = baselineSamples([{ ...results.header, project: '', run: { results } }])
  const moves = samples
    .flatMap((sample) => movesOf(sample, declineIn(samples)))
    .map((move) => `${show(move.case_id)} ${describeMove(move, show)}`)
  return moves.length > 0 ? { ...answer, said: `${answer.said} Moved: ${nameSome(moves)}.` } : answer
}

/** For a report that gives the decision's reasons just above, and so has already named what fell. */
export function answerBelowDecision(results: Results, show: Show = asItIs): Answer | undefined {
  const isNamed = results.decision.reasons.some(({ rule, passed }) => rule === 'decline' && !passed)
  return (isNamed ? testedAnswer : baselineAnswer)(results, show)
}

/** All that there is to say of the baseline, for a format that can fold nothing away. */
export function describeBaseline(results: Results, show: Show = asItIs): string | undefined {
  const answer = baselineAnswer(results, show)
  const changes = describeChanges(results.header, show)
  return (
    answer && [answer.said, ...(changes ? [`What changed: ${changes}.`] : []), ...answer.statistics].join(' ')
  )
}
