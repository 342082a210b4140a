// A function as a check: what it is given, and what it may answer.

import type { ToolCall, TranscriptEntry, Turn, Usage } from '../model/recording.js'
import type { Json } from '../system/json.js'
import type { Place } from '../system/place.js'

export interface CheckInput<With = Record<string, Json>, State = Record<string, unknown>> {
  /** The last reply. */
  reply: string
  /** The first message. */
  prompt: string
  turns: Turn[]
  /** To look at this, `toolCalls` or `usage` is an ERROR when the agent did not report it. */
  transcript: TranscriptEntry[]
  toolCalls: ToolCall[]
  /** The texts that the agent says it looked up, over all turns. */
  retrieved: string[]
  captures: Record<string, string>
  vars: Record<string, Json>
  /** The case's row of its dataset, or `{}`. */
  row: Record<string, Json>
  /** The check's `with`, or `{}`. */
  with: With
  /** What `before_each` and a function agent left there. A replay has none, so to read it there is an ERROR. */
  state: State
  workspace: string
  /** The files that the agent added, changed or deleted, as paths in the workspace. */
  changedFiles: string[]
  usage: Usage
}

/** With `scores` and no `pass`, a check only measures. A bare `score` is named after the rule or the export. */
export type CheckResult =
  | boolean
  | {
      pass: boolean
      reason?: string | undefined
      score?: number | undefined
      scores?: Record<string, number> | undefined
    }
  | { scores: Record<string, number>; reason?: string | undefined }

/** It holds by returning `true`, or nothing when it has an assertion. A failed `expect` or `assert` is a FAIL, and any other throw an ERROR. */
export type Check<With = Record<string, Json>, State = Record<string, unknown>> = (
  input: CheckInput<With, State>,
  // biome-ignore lint/suspicious/noConfusingVoidType: a function that only asserts returns void
) => CheckResult | void | Promise<CheckResult | void>

export interface FunctionCall {
  path: string
  export?: string
  with?: Json
}

/** The parts of a function's input that an agent may not report. */
export type Evidence =
  'toolCalls' | 'transcript' | 'arguments' | 'usage' | 'cost_usd' | 'changedFiles' | 'retrieved'

export type FunctionOutcome = { at?: Place } & (
  | {
      pass?: boolean
      reason?: string
      detail?: string
      score?: number
      scores?: Record<string, number>
      /** What it looked at, of the evidence that may be missing. */
      read?: Evidence[]
    }
  | { error: string; stack?: string }
)
