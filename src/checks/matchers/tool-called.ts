import * as v from 'valibot'
import { answeredTurns, type Turn, toolCalls } from '../../model/recording.js'
import { count } from '../../system/text.js'
import { atLeast, checkMapping, type Field, needingOneOf } from '../fields.js'
import { defineMatcher, negate, type Observation } from '../matcher.js'
import { describeNearMiss } from '../near-miss.js'
import type { Subject } from '../subject.js'
import {
  allCalls,
  type CallPattern,
  callPattern,
  describeCalls,
  describePattern,
  fits,
} from '../tool-calls.js'

type Range = { min?: number; max?: number }
type Counted = CallPattern & { times?: number | Range }

const bound = v.optional(atLeast(0))
const range: Field<Range> = v.pipe(
  needingOneOf<Range>(['min', 'max'], checkMapping({ min: bound, max: bound })),
  v.check(({ min, max }) => min !== 0 || max !== undefined, 'checks nothing: any number is 0 or more'),
  v.check(({ min = 0, max = Infinity }) => min <= max, 'can never hold: min is above max'),
)

export const countedCalls = { ...callPattern, times: v.optional(v.union([atLeast(0), range])) }

function describeTimes(min: number, max: number): string {
  if (min === max) return ` exactly ${count(min, 'time')}`
  if (max === Infinity) return min === 1 ? '' : ` at least ${count(min, 'time')}`
  return min === 0 ? ` at most ${count(max, 'time')}` : ` from ${min} to ${max} times`
}

/** Whether the tool was called that often. `isWanted` when the case passes if it was. */
export function observeCalls(
  who: string,
  turns: Turn[],
  wanted: Counted,
  subject: Subject,
  isWanted: boolean,
): Observation {
  const { name, times = { min: 1 } } = wanted
  const { min = 0, max = Infinity } = typeof times === 'number' ? { min: times, max: times } : times
  // Only the plain wish for a call does without a full report: a call that is there was made, and none is a FAIL.
  const isPlain = isWanted && !wanted.where && wanted.times === undefined
  const calls = isPlain
    ? toolCalls(turns)
    : allCalls(turns, isWanted ? `how ${name} was called` : `that ${name} was not called`)
  const fitting = calls.filter((call) => fits(call, wanted, subject, isWanted === (min === 0)))
  const nearMiss = isWanted === (min === 0) && fitting.length === 0 && describeNearMiss(wanted, calls)
  if (nearMiss) subject.warn(nearMiss)
  const named = fitting.length > 0 ? fitting : calls.filter((call) => call.name === name)
  const isSilent = calls.length === 0 && turns.some((turn) => !turn.tools_reported)
  const tally = wanted.times === undefined ? '' : `${count(fitting.length, 'such call')}: `
  const seen = named.length
    ? `it was called with ${subject.brief(named.map((call) => JSON.stringify(call.arguments)).join(', then '))}`
    : isSilent
      ? 'the agent returned no transcript of its calls'
      : describeCalls(calls)
  return {
    holds: min <= fitting.length && fitting.length <= max,
    path: [fitting.length > 0 && wanted.times !== undefined ? 'times' : 'name'],
    claim: [who, `call ${describePattern(wanted)}${describeTimes(min, max)}`],
    seen: tally + seen,
  }
}

export const toolCalled = defineMatcher(checkMapping(countedCalls), (wanted, subject) => [
  observeCalls('the agent', answeredTurns(subject.recording), wanted, subject, !subject.forbidden),
])

export const toolNotCalled = defineMatcher(checkMapping(callPattern), (wanted, subject) => [
  negate(observeCalls('the agent', answeredTurns(subject.recording), wanted, subject, subject.forbidden)),
])
