import * as v from 'valibot'
import { checkMapping, type Field, filledList, toolName } from '../fields.js'
import { defineMatcher } from '../matcher.js'
import {
  type Call,
  type CallPattern,
  callPattern,
  callsOf,
  describePattern,
  despiteDoubts,
  fits,
} from '../tool-calls.js'

type Step = string | CallPattern

const patternOf = (step: Step): CallPattern => (typeof step === 'string' ? { name: step } : step)

const steps: Field<Step[]> = v.pipe(
  filledList<Step>(v.union([toolName, checkMapping(callPattern)])),
  v.check(
    (list) => new Set(list.map((step) => describePattern(patternOf(step)))).size === list.length,
    'can never hold: it has an item twice, and only the first call of each counts. Tell them apart with args or where',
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
    const order =
      calls.length > 0 ? `it called ${calls.map(({ name }) => name).join(', then ')}` : 'no tool was called'
    return [
      {
        holds: despiteDoubts(subject, (isFit) => brokenIn(firstsBy(isFit)) === -1),
        path: [Math.max(broken, 0)],
        claim: ['the agent', `call ${patterns.map(describePattern).join(' before ')}`],
        seen: missing + subject.brief(order),
      },
    ]
  },
  { calls: true },
)
