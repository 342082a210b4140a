// From the findings of one or more votes to a judge's verdict.
import type { Assertion } from '../../checks/assertion.js'
import { type Criterion, decides, type ModelJudge } from '../../suite/grading/types.js'
import { ExecutionError } from '../../system/errors.js'
import { nameSome, oneLine } from '../../system/text.js'
import type { Judgement } from '../types.js'
import type { Finding } from './answer.js'

interface Decided extends Finding {
  passed: boolean
  /** How the votes fell, when they did not agree. */
  split?: string
}

/** Each criterion goes by majority, and its score is the median. Throws when the judge could not tell. */
function decide(criterion: Criterion, votes: Finding[], unseen: string[]): Decided {
  const least = criterion.scale?.min ?? Number.NEGATIVE_INFINITY
  const passes = ({ verdict }: Finding): boolean =>
    typeof verdict === 'number' ? verdict >= least : verdict === true
  const given = votes
    .filter(({ verdict }) => verdict !== null)
    .sort((a, b) => Number(a.verdict) - Number(b.verdict))
  const middle = given[Math.floor(given.length / 2)]
  const agreeing = given.filter((vote) => middle && passes(vote) === passes(middle))
  if (!middle || agreeing.length * 2 <= votes.length) {
    const said = votes.find(({ verdict }) => verdict === null)?.evidence
    const message = `it cannot decide "${oneLine(criterion.value)}" without what it was not shown: ${nameSome(unseen)} (${said})`
    throw new ExecutionError(message, { kind: 'permanent', at: criterion.at })
  }
  const isSplit = votes.some(({ verdict }) => verdict !== middle.verdict)
  const split = criterion.scale
    ? `the votes gave ${votes.map(({ verdict }) => verdict ?? 'none').join(', ')}`
    : `${agreeing.length} of ${votes.length} votes`
  return { ...middle, passed: passes(middle), split: isSplit ? split : undefined }
}

function assertionOf({ value, at, name, scale }: Criterion, decided: Decided, tally: string[]): Assertion {
  const { passed, verdict, evidence, failure, split } = decided
  const scored = scale && `${name} is ${verdict}${scale.min === undefined ? '' : `, and min is ${scale.min}`}`
  const say = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join('; ')
  const why = say(scored, failure || evidence, split, ...tally)
  return {
    text: value,
    passed,
    evidence: say(scored, evidence, failure, split),
    failures: passed ? [] : [{ message: `the judge found this unmet: ${value.trim()} (${why})`, at }],
    ...(scale && name && { scores: { [name]: verdict as number } }),
  }
}

/** `votes` has one list of findings for each vote. `earlier` counts the criteria of the case's judges before this one. */
export function judgementOf(
  { criteria, passThreshold }: ModelJudge,
  votes: Finding[][],
  unseen: string[],
  earlier: number,
): Judgement {
  const decided = criteria.map((criterion, index) =>
    decide(
      criterion,
      votes.map((findings) => findings[index] as Finding),
      unseen,
    ),
  )
  const counted = decided.filter((_, index) => decides(criteria[index] as Criterion))
  const met = counted.filter(({ passed }) => passed).length
  const tally =
    passThreshold < 1 ? [`${met} of ${counted.length} criteria met, pass_threshold ${passThreshold}`] : []
  return {
    passed: counted.length === 0 || met / counted.length >= passThreshold,
    assertions: criteria.map((criterion, index) => ({
      ...assertionOf(criterion, decided[index] as Decided, tally),
      criterion: decides(criterion) ? (criterion.name ?? String(earlier + index + 1)) : undefined,
    })),
  }
}
