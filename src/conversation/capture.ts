import type { Capture } from '../suite/case/types.js'
import { ExecutionError } from '../system/errors.js'
import { asText, type Json, nestsDeeperThan, parseExactJson } from '../system/json.js'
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

function replyAsJson(reply: string): Json | undefined {
  if (nestsDeeperThan(reply, LIMITS.resultDepth)) return undefined
  // An id of many digits would be rounded as a number, and the next turn would send another id.
  const whole = parseExactJson(reply)
  return whole === undefined ? parseExactJson(onlyFencedBlock(reply) ?? '') : whole
}

function byJsonPath(reply: string, path: string): Found {
  const data = replyAsJson(reply)
  if (data === undefined) return { missing: 'the reply is not JSON, and has no single fenced block of JSON' }
  const matches = queryJson(data, path)
  const value = matches.length > 1 ? matches : matches[0]
  if (value === undefined || value === null)
    return { missing: `${path} ${value === null ? 'is null' : 'finds nothing'} in the reply` }
  return { value: asText(value) }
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
