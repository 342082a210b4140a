// What every check of tool calls is made of.
import * as v from 'valibot'
import { every, isUnknown, type Outcome, Unknown } from '../model/outcome.js'
import {
  answeredTurns,
  isToolFailure,
  type Recording,
  type ToolCall,
  type TranscriptEntry,
} from '../model/recording.js'
import { isObject, type Json, type JsonObject, mapValues } from '../system/json.js'
import { checkMapping, exactValue, type Field, flag, text, toolName } from './fields.js'
import { byBothReadings, twoReadings } from './readings.js'
import { folded, matchesSomething } from './search.js'
import type { Subject } from './subject.js'
import { describeTests, isTests, type ValueTest } from './value-test.js'
import { meetsWhere, questionOf, type Where, where } from './where.js'

export interface Call extends ToolCall {
  /** The status of its result. It is empty for a result that has none, and absent when no result was reported. */
  status?: string
}

/** A result belongs to the call with its id or, when it has none, to the first call that still awaits one. */
export function callsIn(entries: TranscriptEntry[]): Call[] {
  const calls: Call[] = []
  const waiting = new Set<Call>()
  for (const { tool_call, tool_result: result } of entries) {
    if (tool_call) waiting.add(calls[calls.push({ ...tool_call }) - 1] as Call)
    if (!result) continue
    const call = [...waiting].find(({ id }) => !result.call_id || !id || id === result.call_id)
    if (call && waiting.delete(call)) call.status = result.status ?? ''
  }
  return calls
}

export function callsOf(recording: Recording): Call[] {
  return callsIn(answeredTurns(recording).flatMap(({ transcript }) => transcript))
}

export function describeCalls(calls: ToolCall[]): string {
  const names = [...new Set(calls.map(({ name }) => name))]
  return names.length > 0 ? `it called ${names.join(', ')}` : 'no tool was called'
}

export function describeOrder(calls: ToolCall[]): string {
  return calls.length > 0
    ? `it called ${calls.map(({ name }) => name).join(', then ')}`
    : 'no tool was called'
}

/** The calls that a check is about. */
export interface CallPattern {
  name: string
  args?: JsonObject
  where?: Where
  status?: 'success' | 'error'
  /** The name, the keys and the values are meant as they are spelt, so the rule has no second reading. */
  literal?: boolean
}

export const callPattern = {
  name: toolName,
  args: v.optional(v.record(text, exactValue)),
  where: v.optional(where),
  status: v.optional(v.picklist(['success', 'error'])),
  literal: v.optional(flag),
}

/** An item of a list of calls, where a name alone will do. */
export type Step = string | CallPattern

export const step: Field<Step> = v.union([toolName, checkMapping(callPattern)])

export const patternOf = (item: Step): CallPattern => (typeof item === 'string' ? { name: item } : item)

/** What stands before a tool's own name: `mcp__shop__`, `shop.`, `shop:` or `shop/`. */
const NAMESPACE = /^.+(__|[.:/])(?=.)/

function isOtherSpelling(called: string, written: string, servers: string[]): boolean {
  const stem = (name: string): string =>
    folded(name)
      .replace(/^mcp__|[\s_.:/-]/g, '')
      .toLowerCase()
  const own = (name: string): string => stem(name.replace(NAMESPACE, ''))
  const words = (name: string): string =>
    ` ${name
      .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, ' ')} `
  // An ACP agent may give only a title, such as "Refunding order 7". The name of a file in it is no tool's.
  if (/\s/.test(called)) {
    const title = words(called.replace(/\s\S+\.[a-z]{1,4}(?![\w-])/g, ' '))
    const verb = words(written.replace(NAMESPACE, ''))
    return title.includes(verb) || title.startsWith(verb.replace(/e? $/, 'ing '))
  }
  // Claude Code puts a plugin's name before its server's, and Gemini CLI parts the names with one underscore.
  const shorter = [called.replace(/^mcp__plugin_[^_]+_/, ''), called.replace(/^mcp_[^_]+_/, '')]
  // OpenCode writes `shop_refund`, which only the names of the case's servers can take apart.
  shorter.push(...servers.flatMap((name) => (called.startsWith(name) ? called.slice(name.length) : [])))
  const isItsServer = written.startsWith('mcp__') && called.startsWith(`${written}__`)
  return (
    isItsServer ||
    [stem(called), own(called), ...shorter.map(stem)].includes(stem(written)) ||
    stem(called) === own(written)
  )
}

function hasName({ name: called }: Call, { name, literal }: CallPattern, subject: Subject): Outcome {
  if (called === name) return true
  if (literal || !subject.forbidden) return false
  if (isOtherSpelling(called, name, subject.agent().servers))
    return twoReadings(
      `The agent called ${called}, which may be ${name}. If it is, write name: ${JSON.stringify(called)}. If not, add literal: true`,
    )
  return byBothReadings(subject, name, false, (patterns) =>
    patterns.some((source) => matchesSomething(called, source)),
  )
}

/** What was probably meant by `{min: 500}`, `"> 500"`, a list or `yes` where a value is compared whole. */
function testMeant(value: ValueTest): ValueTest {
  const [, sign, limit] = /^([<>])=? ?\$?(\d+(?:\.\d+)?)$/.exec(typeof value === 'string' ? value : '') ?? []
  if (sign) return { [sign === '>' ? 'min' : 'max']: Number(limit) }
  if (value === 'yes' || value === 'no') return value === 'yes'
  return Array.isArray(value) ? { one_of: value } : value
}

/** `args` as a `where`, in which a mapping that is no test may have further keys. */
function whereMeant(value: Json, path: string): [string, ValueTest][] {
  const isData = isObject(value) && (path === '$' || !isTests(value))
  if (!isData) return [[path, testMeant(value)]]
  const entries = Object.entries(value)
  if (entries.length === 0 && path !== '$') return [[path, { equals: {} }]]
  return entries.flatMap(([key, inner]) =>
    whereMeant(inner, /^[a-z_]\w*$/i.test(key) ? `${path}.${key}` : `${path}[${JSON.stringify(key)}]`),
  )
}

function hasArguments(
  call: Call,
  { args = {}, where: paths = {}, literal }: CallPattern,
  subject: Subject,
): Outcome {
  const named = Object.entries(args).map(([key, equals]) => [`$[${JSON.stringify(key)}]`, { equals }])
  const groups: Where[] = [Object.fromEntries(named), paths].filter((group) => Object.keys(group).length > 0)
  if (groups.length > 0 && call.arguments_unknown) {
    const why = `the arguments of a call of ${call.name} were not reported, or did not parse as a JSON object`
    return subject.forbidden && new Unknown(why)
  }
  const question = questionOf('', subject, literal)
  const asWritten = every(groups.map((group) => meetsWhere(call.arguments, group, question)))
  if (asWritten !== false || literal || !subject.forbidden) return asWritten
  const meant = { ...Object.fromEntries(whereMeant(args, '$')), ...mapValues(paths, testMeant) }
  return (
    meetsWhere(call.arguments, meant, question) === true &&
    twoReadings(
      `A value is compared whole. To test it, write where: ${JSON.stringify(meant)}. For this very value, add literal: true`,
    )
  )
}

function hasStatus(call: Call, { status }: CallPattern): Outcome {
  if (!status) return true
  if (isToolFailure(call)) return status === 'error'
  if (/^(success|succeeded|ok|completed?|done)$/i.test(call.status ?? '')) return status === 'success'
  const lack = call.status === undefined ? 'no result' : 'a result that does not say whether it succeeded'
  return new Unknown(
    `a call of ${call.name} has ${lack}. Report a tool_result for it, with the status success or error`,
  )
}

export function fits(call: Call, wanted: CallPattern, subject: Subject): Outcome {
  const isNamed = hasName(call, wanted, subject)
  return isNamed !== false && every([isNamed, hasArguments(call, wanted, subject), hasStatus(call, wanted)])
}

/** What `decide` says of the calls, unless that hangs on whether a call in doubt fits. */
export function despiteDoubts(
  subject: Subject,
  decide: (isFit: (call: Call, wanted: CallPattern) => boolean) => boolean,
): Outcome {
  let doubt: Unknown | undefined
  const assuming = (inDoubt: boolean): boolean =>
    decide((call, wanted) => {
      const outcome = fits(call, wanted, subject)
      if (isUnknown(outcome)) doubt ??= outcome
      return isUnknown(outcome) ? inDoubt : outcome
    })
  const asWritten = assuming(false)
  return doubt && assuming(true) !== asWritten ? doubt : asWritten
}

export function describePattern({ name, args, where: paths, status }: CallPattern): string {
  const tests = Object.entries(paths ?? {}).flatMap(([path, test]) => describeTests(path, test))
  const parts = [name, args && `with ${JSON.stringify(args)}`, paths && `where ${tests.join(' and ')}`]
  return [...parts, status && `with the result ${status}`].filter(Boolean).join(' ')
}
