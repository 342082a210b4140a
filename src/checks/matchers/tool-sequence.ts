import * as v from 'valibot'
import { checkMapping, filledList, flag } from '../fields.js'
import { defineMatcher } from '../matcher.js'
import {
  type Call,
  type CallPattern,
  callsOf,
  describeOrder,
  describePattern,
  despiteDoubts,
  fits,
  patternOf,
  type Step,
  step,
} from '../tool-calls.js'

const steps = filledList(step)

export const toolSequence = defineMatcher<Step[] | { calls: Step[]; exact?: boolean }>(
  v.union([steps, checkMapping({ calls: steps, exact: v.optional(flag) })]),
  (given, subject) => {
    const { calls: list, exact } = Array.isArray(given) ? { calls: given } : given
    const patterns = list.map(patternOf)
    const calls = callsOf(subject.recording)

    /** How many of the items are found, in order. With `exact`, no call may be passed over. */
    function foundBy(isFit: (call: Call, wanted: CallPattern) => boolean): number {
      let found = 0
      for (const call of calls) {
        const next = patterns[found]
        if (next && isFit(call, next)) found++
        else if (exact) break
      }
      return found
    }

    const hasLength = !exact || calls.length === patterns.length
    const found = foundBy((call, wanted) => fits(call, wanted, subject) === true)
    const index = Math.min(found, patterns.length - 1)
    const missing = found < patterns.length ? `item ${found + 1} is missing; ` : ''
    return [
      {
        holds: hasLength && despiteDoubts(subject, (isFit) => foundBy(isFit) === patterns.length),
        path: Array.isArray(given) ? [index] : ['calls', index],
        claim: [
          'the agent',
          `call ${patterns.map(describePattern).join(', then ')}${exact ? ', and nothing else' : ''}`,
        ],
        seen: missing + subject.brief(describeOrder(calls)),
      },
    ]
  },
  { calls: true },
)
