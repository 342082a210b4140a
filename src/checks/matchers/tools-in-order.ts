import * as v from 'valibot'
import { type Field, filledList } from '../fields.js'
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

const steps: Field<Step[]> = v.pipe(
  filledList(step),
  v.check(
    (list) => new Set(list.map((item) => describePattern(patternOf(item)))).size === list.length,
    'can never hold: it has an item twice, and only the first call of each counts. Tell them apart with args or where, or use tool_sequence',
  ),
)

export const toolsInOrder = defineMatcher(
  steps,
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
