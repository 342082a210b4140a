import * as v from 'valibot'
import { optional } from 'valibot'
import { every, isUnknown, type Outcome, Unknown } from '../../model/outcome.js'
import { pathMatcher } from '../../system/globs.js'
import { isObject, type Json } from '../../system/json.js'
import { matchesIn } from '../../system/regex.js'
import { count, quote } from '../../system/text.js'
import { atLeast, checkMapping, compiling, filledText, flag, json, needingOneOf, text } from '../fields.js'
import { createdFiles, mockCalls, readTarget, target } from '../grader-targets.js'
import { defineMatcher, negate, type Observation, under, unreportedCalls } from '../matcher.js'
import { usesSkill } from '../skill-use.js'
import type { Subject } from '../subject.js'
import { type Call, callsOf, describeCalls } from '../tool-calls.js'

const jsRegex = compiling('a regular expression in JavaScript syntax', (source) => new RegExp(source))

const callKeys = { tool: filledText, input_match: optional(jsRegex) }
const callOrName = v.union([filledText, v.strictObject(callKeys)])

export const GRADER_KEYS = {
  regex: {
    pattern: jsRegex,
    flags: optional(
      v.pipe(text, v.regex(/^(?!.*(.).*\1)[dgimsuvy]*$/, 'must be some of the letters dgimsuvy')),
    ),
    match: optional(
      v.pipe(
        text,
        v.regex(/^(contains|not_contains|count:\d+)$/, 'must be contains, not_contains or count:N'),
      ),
    ),
    target: optional(target),
  },
  tool_used: { ...callKeys, min: optional(atLeast(0)), max: optional(atLeast(0)) },
  tool_order: { before: callOrName, after: callOrName },
  file_exists: { path: filledText, exists: optional(flag) },
}

const graders = {
  regex: optional(v.strictObject(GRADER_KEYS.regex)),
  tool_used: optional(v.strictObject(GRADER_KEYS.tool_used)),
  tool_order: optional(v.strictObject(GRADER_KEYS.tool_order)),
  file_exists: optional(v.strictObject(GRADER_KEYS.file_exists)),
  mock_input: optional(v.strictObject({ tool: filledText, expect: v.record(text, json) })),
}

type Type = keyof typeof graders
type Args<Name extends Type> = NonNullable<v.InferOutput<(typeof graders)[Name]>>
type WantedCall = Pick<Args<'tool_used'>, 'tool' | 'input_match'>

async function observeRegex(args: Args<'regex'>, subject: Subject): Promise<Observation[]> {
  const { pattern, flags, match = 'contains', target: where = 'last_message' } = args
  const [name, searched] = await readTarget(where, subject)
  if (searched === undefined)
    return [{ holds: false, path: ['target'], claim: [name, 'be a file to search'] }]
  const times = match.startsWith('count:') ? Number(match.slice('count:'.length)) : undefined
  const [found = []] = typeof searched === 'string' ? matchesIn([searched], pattern, flags) : []
  const isMatch = times === undefined ? found.length > 0 : found.length === times
  const observation: Observation = {
    holds: typeof searched === 'string' ? isMatch : searched,
    path: ['pattern'],
    claim: [
      name,
      `match /${pattern}/${flags ?? ''}${times === undefined ? '' : ` exactly ${count(times, 'time')}`}`,
    ],
    seen:
      times !== undefined
        ? `it matches ${count(found.length, 'time')}`
        : found[0] && `found ${quote(subject.brief(found[0]))}`,
    file: typeof where === 'object' ? where.path : undefined,
  }
  return [match === 'not_contains' ? negate(observation) : observation]
}

/** Why finding no call of this tool would prove nothing. */
function lacksTool(tool: string, calls: Call[], subject: Subject): Unknown | undefined {
  const { engine, isClaudeCode, servers } = subject.agent()
  if (tool === 'Skill' || calls.some(({ name }) => name === tool)) return undefined
  if (tool.startsWith('mcp__')) {
    const isServed = servers.some((server) => tool.startsWith(`mcp__${server}__`))
    return isServed ? undefined : new Unknown(`${engine} is given no MCP server with that tool`)
  }
  const meant =
    tool === 'Task' ? 'Agent' : calls.find(({ name }) => name.toLowerCase() === tool.toLowerCase())?.name
  if (isClaudeCode && !meant) return undefined
  return new Unknown(`${engine} is not known to have a tool called ${tool}${meant ? `. Write ${meant}` : ''}`)
}

/** Gives the positions of the calls that fit. On other engines, any use of a skill stands for a call of `Skill`. */
function findCalls({ tool, input_match }: WantedCall, subject: Subject): number[] | Unknown {
  const calls = callsOf(subject.recording)
  const unknown = unreportedCalls(subject.recording) ?? lacksTool(tool, calls, subject)
  if (unknown) return unknown
  const { isClaudeCode, plugins } = subject.agent()
  const isTranslated = tool === 'Skill' && !isClaudeCode
  const skills = isTranslated ? subject.skills().installed : []
  const doubt = calls
    .flatMap((call) => {
      if (isTranslated) return skills.map((skill) => usesSkill(call, skill))
      const isUnseen = call.name === tool && input_match && call.arguments_unknown
      return isUnseen ? new Unknown(`the arguments of a call of ${tool} were not reported`) : []
    })
    .find(isUnknown)
  if (doubt) return doubt
  const inputsOf = (call: Call): object[] => {
    if (!isTranslated) return call.name === tool ? [call.arguments] : []
    const used = skills.filter((skill) => usesSkill(call, skill) === true)
    return used
      .flatMap(({ name }) => [name, ...plugins.map((plugin) => `${plugin}:${name}`)])
      .map((skill) => ({ skill }))
  }
  const inputs = calls.flatMap((call, position) =>
    inputsOf(call).map((input) => ({ position, input: JSON.stringify(input) })),
  )
  const matches =
    input_match === undefined
      ? undefined
      : matchesIn(
          inputs.map(({ input }) => input),
          input_match,
        )
  return [
    ...new Set(inputs.filter((_, index) => matches?.[index]?.length !== 0).map(({ position }) => position)),
  ]
}

const describeCall = ({ tool, input_match }: WantedCall): string =>
  input_match ? `${tool} with /${input_match}/` : tool

function describeRange(min: number, max: number): string {
  if (max === Infinity) return `at least ${count(min, 'time')}`
  return min === max ? `exactly ${count(min, 'time')}` : `from ${min} to ${max} times`
}

function observeToolUsed(
  { min = 1, max = Infinity, ...wanted }: Args<'tool_used'>,
  subject: Subject,
): Observation[] {
  const found = findCalls(wanted, subject)
  const times = Array.isArray(found) ? found.length : 0

  const calls = describeCalls(callsOf(subject.recording))
  return [
    {
      holds: Array.isArray(found) ? min <= times && times <= max : found,
      path: ['tool'],
      claim: ['the agent', `call ${describeCall(wanted)} ${describeRange(min, max)}`],
      seen: min > max ? 'which nothing can do: add min: 0' : `${count(times, 'such call')}: ${calls}`,
    },
  ]
}

function comesFirst(earlier: number[] | Unknown, later: number[] | Unknown): Outcome {
  if (!Array.isArray(earlier)) return earlier
  return Array.isArray(later) ? Number(earlier[0]) < Number(later[0]) : later
}

function observeOrder(args: Args<'tool_order'>, subject: Subject): Observation[] {
  const asCall = (call: string | WantedCall): WantedCall => (typeof call === 'string' ? { tool: call } : call)
  const [before, after] = [asCall(args.before), asCall(args.after)]
  const holds = comesFirst(findCalls(before, subject), findCalls(after, subject))
  const seen = describeCalls(callsOf(subject.recording))
  return [
    {
      holds,
      path: ['before'],
      claim: ['the agent', `call ${describeCall(before)} before ${describeCall(after)}`],
      seen,
    },
  ]
}

const WILDCARDS: Record<string, string> = { '**/': '(?:.*/)?', '**': '.*', '*': '[^/]*', '?': '[^/]' }

async function observeFileExists(
  { path, exists = true }: Args<'file_exists'>,
  subject: Subject,
): Promise<Observation[]> {
  const created = await createdFiles(subject)
  const glob = path.replace(/\*\*\/?|\W/g, (token) => WILDCARDS[token] ?? `\\${token}`)
  const found = matchesIn(created, `^${glob}$`).flat()[0]
  const looselyMatches = pathMatcher([path])
  const nearly = exists || found ? undefined : created.find((each) => looselyMatches(each))
  const observation: Observation = {
    holds: nearly
      ? new Unknown(`it created ${nearly}, but folders, braces, brackets and ./ never match here`)
      : Boolean(found),
    path: ['path'],
    claim: ['the agent', `create ${path}`],
    seen: `it created ${subject.brief(found ?? (created.join(', ') || 'no file'))}`,
  }
  return [exists ? observation : negate(observation)]
}

/** `wanted` is the name of a type, a list of values, a `/regex/` or a value. */
function isExpected(value: unknown, wanted: Json): boolean {
  if (value === undefined) return false
  if (Array.isArray(wanted)) return wanted.some((each) => String(each) === String(value))
  if (/^(string|number|boolean|array|object)$/.test(String(wanted)))
    return value !== null && wanted === (Array.isArray(value) ? 'array' : typeof value)
  const [, source, flags] = /^\/(.+)\/([dgimsuvy]*)$/s.exec(String(wanted)) ?? []
  return source
    ? matchesIn([String(value)], source, flags)[0]?.length !== 0
    : String(value) === String(wanted)
}

function observeMockInput({ tool, expect }: Args<'mock_input'>, subject: Subject): Observation[] {
  const inputs = mockCalls(subject).flatMap((call) => (call.tool === tool ? [call.input] : []))
  const unknown = subject.agent().servers.length > 0 && unreportedCalls(subject.recording)
  return Object.entries(expect).map(([field, wanted]) => {
    const valueIn = (input: Json): unknown =>
      field.split('.').reduce<unknown>((value, key) => (isObject(value) ? value[key] : undefined), input)
    const wrong = inputs.find((input) => !isExpected(valueIn(input), wanted))
    return {
      holds: every([wrong === undefined, unknown || true]),
      path: ['expect', field],
      claim: [`${field} in each call of ${tool}`, `be ${JSON.stringify(wanted)}`],
      seen: wrong === undefined ? undefined : `it was called with ${subject.brief(JSON.stringify(wrong))}`,
    }
  })
}

const OBSERVERS: {
  [Name in Type]: (args: Args<Name>, subject: Subject) => Observation[] | Promise<Observation[]>
} = {
  regex: observeRegex,
  tool_used: observeToolUsed,
  tool_order: observeOrder,
  file_exists: observeFileExists,
  mock_input: observeMockInput,
}

export const grader = defineMatcher(
  needingOneOf(Object.keys(graders) as Type[], checkMapping(graders)),
  async (given, subject) => {
    const observed = (Object.keys(given) as Type[]).map(async (type) =>
      under(type, await OBSERVERS[type](given[type] as never, subject)),
    )
    return (await Promise.all(observed)).flat()
  },
  { workspace: 'changes' },
)
