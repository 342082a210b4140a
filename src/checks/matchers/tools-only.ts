import * as v from 'valibot'
import { every, some } from '../../model/outcome.js'
import { toolName } from '../fields.js'
import { defineMatcher } from '../matcher.js'
import { callsOf, describeCalls, fits } from '../tool-calls.js'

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
