import type { Capture } from '../suite/case/types.js'
import { ExecutionError } from '../system/errors.js'
import { type Json, nestsDeeperThan, parseJsonOrUndefined } from '../system/json.js'
import { queryJson } from '../system/jsonpath.js'
import { LIMITS } from '../system/limits.js'
import { goRegex } from '../system/regex.js'
import { onlyFencedBlock } from '../system/text.js'

type Found = { value: string } | { missing: string }

function byPattern(reply: string, pattern: string, group: number): Found {
  const matcher = goRegex(pattern).matcher(reply)
  return matcher.find()
    ? { value: matcher.group(group) ?? '' }
    : { missing: `/${pattern}/ does not match the reply` }
}

/** An id of many digits would be rounded as a number, and the next turn would send another id. */
function quoteLongIntegers(json: string): string {
  if (!/\d{16}/.test(json)) return json
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, (token) =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token,
  )
}

function replyAsJson(reply: string): Json | undefined {
  if (nestsDeeperThan(reply, LIMITS.resultDepth)) return undefined
  const json = [reply, onlyFencedBlock(reply) ?? ''].find((text) => parseJsonOrUndefined(text) !== undefined)
  return json && JSON.parse(quoteLongIntegers(json))
}

function byJsonPath(reply: string, path: string): Found {
  const data = replyAsJson(reply)
  if (data === undefined) return { missing: 'the reply is not JSON, and has no single fenced block of JSON' }
  const matches = queryJson(data, path)
  const value = matches.length > 1 ? matches : matches[0]
  if (value === undefined || value === null)
    return { missing: `${path} ${value === null ? 'is null' : 'finds nothing'} in the reply` }
  return { value: typeof value === 'string' ? value : JSON.stringify(value) }
}

export function captureFrom(reply: string, { variable, from, at }: Capture): string {
  const found =
    'pattern' in from ? byPattern(reply, from.pattern, from.group) : byJsonPath(reply, from.jsonpath)
  if ('value' in found && found.value.trim()) return found.value
  throw new ExecutionError(
    `cannot capture ${variable}: ${'missing' in found ? found.missing : 'the value is empty'}`,
    { at },
  )
}
