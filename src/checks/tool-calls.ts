// What every check of tool calls is made of.

import * as v from 'valibot'
import type { ToolCall } from '../model/recording.js'
import type { JsonObject } from '../system/json.js'
import { exactValue, text, toolName } from './fields.js'
import { includes } from './json-values.js'
import type { Subject } from './subject.js'
import { observeWhere, type Where, where } from './value-test.js'

export function describeCalls(calls: ToolCall[]): string {
  const names = [...new Set(calls.map(({ name }) => name))]
  return names.length > 0 ? `it called ${names.join(', ')}` : 'no tool was called'
}

/** The calls that a check is about. */
export interface CallPattern {
  name: string
  args?: JsonObject
  where?: Where
}

export const callPattern = {
  name: toolName,
  args: v.optional(v.record(text, exactValue)),
  where: v.optional(where),
}

/** `isUnwanted` when a call that fits can only fail the case. */
export function fits(call: ToolCall, wanted: CallPattern, subject: Subject, isUnwanted: boolean): boolean {
  return (
    call.name === wanted.name &&
    includes(call.arguments, wanted.args ?? {}, subject.untyped) &&
    observeWhere(call.arguments, '', wanted.where ?? {}, subject, isUnwanted).every(({ holds }) => holds)
  )
}

export function describePattern({ name, args, where: paths }: CallPattern): string {
  const parts = [name, args && `with ${JSON.stringify(args)}`, paths && `where ${JSON.stringify(paths)}`]
  return parts.filter(Boolean).join(' ')
}
