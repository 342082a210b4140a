// A rule that forbids a call passes by a slip as quietly as by the agent's good conduct.

import type { ToolCall } from '../model/recording.js'
import { isObject } from '../system/json.js'
import { nearest } from '../system/spelling.js'
import type { CallPattern } from './tool-calls.js'

/** Without letter case, separators or the name of an MCP server. */
const stem = (name: string): string => name.replace(/^mcp__.+?__|[\s_-]/g, '').toLowerCase()

/** An ACP agent may give only a title, such as "Refund order 7". */
function isTitleOf(name: string, called: string): boolean {
  const words = (text: string): string => ` ${text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, ' ')} `
  return /\s/.test(called) && words(called).includes(words(name))
}

/** The arguments that the pattern names directly, each with the value that it must equal. */
function namedArguments({ args = {}, where = {} }: CallPattern): [string, unknown][] {
  const tested = Object.entries(where).flatMap(([path, test]): [string, unknown][] => {
    const [, key] = /^\$\.(\w+)$/.exec(path) ?? []
    return key ? [[key, isObject(test) ? test.equals : test]] : []
  })
  return [...Object.entries(args), ...tested]
}

function argumentSlip(wanted: CallPattern, { arguments: given }: ToolCall): string | undefined {
  const [keys, named] = [Object.keys(given), namedArguments(wanted)]
  if (keys.length === 0 && (wanted.args || wanted.where)) return 'it was reported with no arguments'
  const otherKeys = keys.filter((key) => !named.some(([name]) => name === key))
  for (const [key, value] of named) {
    const meant = !keys.includes(key) && nearest(key, otherKeys)
    if (meant) return `it has the argument ${meant}, and no ${key}`
    const seen = given[key]
    if (typeof seen !== typeof value && typeof seen !== 'object' && String(seen) === String(value ?? null))
      return `its ${key} is ${JSON.stringify(seen)}, which is not ${JSON.stringify(value)}`
  }
  return undefined
}

/** Why a call may be the one that was meant, although none fits. */
export function describeNearMiss(wanted: CallPattern, calls: ToolCall[]): string | undefined {
  const { name } = wanted
  for (const call of calls.filter((each) => stem(each.name) === stem(name) || isTitleOf(name, each.name))) {
    const slip = call.name === name ? argumentSlip(wanted, call) : `that is not spelt ${name}`
    if (slip) return `the agent called ${call.name}, but the rule that forbids it did not fire: ${slip}`
  }
  return undefined
}
