import * as v from 'valibot'
import { ExecutionError } from '../../system/errors.js'
import { isObject, type JsonObject } from '../../system/json.js'
import { filledText, json, text } from '../fields.js'
import { defineMatcher, negate, type Observation } from '../matcher.js'
import { answeredTurns, type Turn, toolCalls } from '../recording.js'

interface Wanted {
  name: string
  args?: JsonObject
}

export const toolName = { name: filledText }
export const toolWithArgs = { ...toolName, args: v.optional(v.record(text, json)) }

function equalAsJson(a: unknown, b: unknown): boolean {
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, index) => equalAsJson(item, b[index]))
  }
  return isObject(a) && isObject(b)
    ? Object.keys(a).length === Object.keys(b).length && includes(a, b)
    : a === b
}

function includes(whole: Record<string, unknown>, part: Record<string, unknown>): boolean {
  return Object.entries(part).every(
    ([key, value]) => Object.hasOwn(whole, key) && equalAsJson(whole[key], value),
  )
}

/** Whether the tool was called. `mustSee` when no call would be a pass, which silence about tools must not earn. */
export function observeCall(
  who: string,
  turns: Turn[],
  { name, args }: Wanted,
  mustSee: boolean,
): Observation {
  const blind = turns.find((turn) => !turn.tools_reported)
  if (blind && mustSee) {
    throw new ExecutionError(
      `cannot tell that ${name} was not called: the agent returned no transcript for turn ${blind.turn_number}, or left its calls out. ` +
        'Return a transcript in the result, with a tool_call entry for each call',
      { kind: 'permanent' },
    )
  }
  const calls = toolCalls(turns)
  const named = calls.filter((call) => call.name === name)
  const others = [...new Set(calls.map((call) => call.name))].join(', ')
  const silence = blind ? 'the agent returned no transcript of its calls' : 'no tool was called'
  return {
    holds: named.some((call) => includes(call.arguments, args ?? {})),
    path: ['name'],
    claim: [who, args ? `call ${name} with ${JSON.stringify(args)}` : `call ${name}`],
    seen: named.length
      ? `it was called with ${named.map((call) => JSON.stringify(call.arguments)).join(', then ')}`
      : (others && `it called ${others}`) || silence,
  }
}

export const toolCalled = defineMatcher(v.strictObject(toolWithArgs), (wanted, { recording, forbidden }) => [
  observeCall('the agent', answeredTurns(recording), wanted, forbidden),
])

export const toolNotCalled = defineMatcher(v.strictObject(toolName), (wanted, { recording, forbidden }) => [
  negate(observeCall('the agent', answeredTurns(recording), wanted, !forbidden)),
])
