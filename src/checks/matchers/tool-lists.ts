// The matchers that take a list of tools: their order, and which of them may be called at all.

import * as v from 'valibot'
import { every, some } from '../../model/outcome.js'
import { checkMapping, type Field, filledList, flag, toolName } from '../fields.js'
import { defineMatcher } from '../matcher.js'
import {
  type Call,
  type CallPattern,
  callsOf,
  describeCalls,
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

const distinctSteps: Field<Step[]> = v.pipe(
  steps,
  v.check(
    (list) => new Set(list.map((item) => describePattern(patternOf(item)))).size === list.length,
    'can never hold: it has an item twice, and only the first call of each counts. Tell them apart with args or where, or use tool_sequence',
  ),
)

export const toolsInOrder = defineMatcher(
  distinctSteps,
  (list, subject) => {
    const calls = callsOf(subject.recording)
    const patterns = list.map(patternOf)
    const firstsBy = (isFit: (call: Call, wanted: CallPattern) => boolean): number[] =>
      patterns.map((wanted) => calls.findIndex((call) => isFit(call, wanted)))
    const brokenIn = (firsts: number[]): number =>
      firsts.findIndex((first, index) => first <= (firsts[index - 1] ?? -1))
    const firsts = firstsBy((call, wanted) => fits(call, wanted, subject) === true)
    const broken = brokenIn(firsts)
    const missing =
      firsts[broken] === -1 ? `there is no call of ${describePattern(patterns[broken] as CallPattern)}; ` : ''
    return [
      {
        holds: despiteDoubts(subject, (isFit) => brokenIn(firstsBy(isFit)) === -1),
        path: [Math.max(broken, 0)],
        claim: ['the agent', `call ${patterns.map(describePattern).join(' before ')}`],
        seen: missing + subject.brief(describeOrder(calls)),
      },
    ]
  },
  { calls: true },
)

export const toolsOnly = defineMatcher(
  v.array(toolName),
  (names, subject) => {
    const calls = callsOf(subject.recording)
    const allowed = calls.map((call) => some(names.map((name) => fits(call, { name }, subject))))
    const others = calls.filter((_, index) => allowed[index] === false)
    const predicate = names.length > 0 ? `call a tool other than ${names.join(', ')}` : 'call any tool'
    const seen = describeCalls(others.length > 0 ? others : calls)
    return [{ holds: every(allowed), negated: true, path: [], claim: ['the agent', predicate], seen }]
  },
  // The rule as a whole is a prohibition, and each name in it is allowed.
  { calls: true, forbids: (_, path) => path.length === 0 },
)
