// Every check by its name in YAML. The schemas and the judges both read these tables.

import { basename } from 'node:path'
import { isObject } from '../system/json.js'
import type { Place } from '../system/place.js'
import type { CheckFileKind, LoadedCheck, Matcher } from './matcher.js'
import { budget } from './matchers/budget.js'
import { check } from './matchers/check.js'
import { commandSucceeds } from './matchers/command-succeeds.js'
import * as files from './matchers/files.js'
import { grader } from './matchers/grader.js'
import { fileJson, outputJson } from './matchers/json.js'
import { label } from './matchers/label.js'
import { outputNumber } from './matchers/output-number.js'
import * as reply from './matchers/reply.js'
import { skillNotUsed, skillUsed } from './matchers/skill-used.js'
import * as tools from './matchers/tool-called.js'
import { toolSequence, toolsInOrder, toolsOnly } from './matchers/tool-lists.js'
import * as turns from './matchers/turns.js'

/** The kinds of `expect`, in the order they are reported. */
export const EXPECTATIONS = {
  must_contain: reply.mustContain,
  must_contain_any: reply.mustContainAny,
  must_not_contain: reply.mustNotContain,
  exit_code: reply.exitCode,
  files_exist: files.filesExist,
  files_not_exist: files.filesNotExist,
  golden_file: reply.goldenFile,
  file_contains: files.fileContains,
} satisfies Record<string, Matcher>

/** The matchers of `expect.rules` and of a `rule_based` judge. One whose arguments have a `turn` needs a stateful engine. */
export const RULES = {
  output_contains: reply.outputContains,
  output_matches: reply.outputMatches,
  exit_code: reply.exitCode,
  files_exist: files.filesExist,
  files_not_exist: files.filesNotExist,
  tool_called: tools.toolCalled,
  tool_not_called: tools.toolNotCalled,
  turn_response_contains: turns.turnResponseContains,
  turn_response_not_contains: turns.turnResponseNotContains,
  tool_called_in_turn: turns.toolCalledInTurn,
  tool_not_called_in_turn: turns.toolNotCalledInTurn,
  tools_in_order: toolsInOrder,
  tool_sequence: toolSequence,
  tools_only: toolsOnly,
  output_equals: reply.outputEquals,
  output_number: outputNumber,
  output_json: outputJson,
  file_json: fileJson,
  file_matches: files.fileMatches,
  only_changed: files.onlyChanged,
  command_succeeds: commandSucceeds,
  budget,
  label,
  check,
  grader,
  skill_used: skillUsed,
  skill_not_used: skillNotUsed,
} satisfies Record<string, Matcher>

/** The lists of a turn's `post_condition`. */
export const GATES = {
  must_contain_all: reply.mustContain,
  must_contain_any: reply.mustContainAny,
  must_not_contain: reply.mustNotContain,
} satisfies Record<string, Matcher>

/** A name means the same in each table that has it. */
export const MATCHERS: Record<CheckName, Matcher> = { ...EXPECTATIONS, ...RULES, ...GATES }

export type CheckName = ExpectationName | GateName
/** A kind of `expect`, or a matcher in its `rules`. */
export type ExpectationName = keyof typeof EXPECTATIONS | RuleName
export type RuleName = keyof typeof RULES
export type GateName = keyof typeof GATES

export interface CheckFile {
  path: string
  kind: CheckFileKind
  at: Place
}

/** The file of the suite that the check reads or imports. */
export function fileOf({ name, args, at, places }: LoadedCheck<CheckName>): CheckFile | undefined {
  const { key, kind } = MATCHERS[name].needs.file ?? {}
  const path = key && isObject(args) ? args[key] : !key && args
  return kind && typeof path === 'string' ? { path, kind, at: (key && places[key]) || at } : undefined
}

/** The check with another path for its file. */
export function withFile<Name extends CheckName>(check: LoadedCheck<Name>, path: string): LoadedCheck<Name> {
  const key = MATCHERS[check.name].needs.file?.key
  return { ...check, args: key ? { ...(check.args as object), [key]: path } : path }
}

/** What names a rule in results. It is the same in every checkout, so a file has only its name. */
export function ruleText(rule: LoadedCheck<CheckName>): string {
  const file = fileOf(rule)
  return `${rule.name} ${JSON.stringify((file ? withFile(rule, basename(file.path)) : rule).args)}`
}
