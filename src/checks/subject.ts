// What a matcher can look at. The judges fill it in, so that no matcher knows how an attempt is run.

import type { Unknown } from '../model/outcome.js'
import type { Recording } from '../model/recording.js'
import type { JsonObject } from '../system/json.js'
import type { FunctionCall, FunctionOutcome } from './function.js'

/** How a text of a check was probably meant, where that differs from how it is written. */
export interface Reading {
  /** What was probably meant: globs for a path, and Go regexes for any other text. */
  patterns: string[]
  /** Whether the case passes when the text is found. It is false for a prohibition. */
  isWanted: boolean
  /** How to write each of the two. */
  advice: string
}

export interface InstalledSkill {
  name: string
  /** The path is from the workspace, and is `.` for the workspace itself. */
  folder: string
}

/** All that there is while the conversation goes on. */
export interface Conversed {
  recording: Recording
  /** What messages call the last reply, if not that. */
  replyName?: string
  /** It is true where what is found fails the case, as under `failure`. A doubt must then never count as not found. */
  forbidden: boolean
  /** Each name that the case captures, with its latest value if it has one. */
  captures: ReadonlyMap<string, string | undefined>
  vars?: JsonObject
  /** The second reading of each text of the check that has one. */
  readings?: ReadonlyMap<string, Reading>
}

/** `own` is a file through which evalcase called the agent, or a folder with nothing else in it. */
export type PathKind = 'file' | 'other' | 'own' | 'absent'

export interface FileChange {
  path: string
  kind: 'added' | 'changed' | 'deleted'
}

/** What decides which tools the agent has. */
export interface AgentFacts {
  engine: string
  isClaudeCode: boolean
  /** The names of the suite's plugins. */
  plugins: string[]
  /** The case's MCP servers, if the engine takes any, and those of them that this attempt had. */
  servers: string[]
  runningServers: string[]
}

/** What looks at the workspace throws if the agent has deleted it, or did its work somewhere else. */
export interface Subject extends Conversed {
  /** The captures, the vars, and the cells of a spreadsheet's row: texts that may stand for a number or a flag. */
  untyped: unknown[]
  kindOf(path: string): PathKind
  read(path: string): Buffer
  /** The files that match any of the globs, less evalcase's own. */
  find(globs: string[]): Promise<string[]>
  changedFiles(): Promise<FileChange[]>
  /** Runs shell text in the workspace. Unless the subject is forbidden, any command of it that fails is its result. */
  run(text: string, timeoutSeconds?: number): Promise<{ code: number; output: string }>
  /** `unseen` says why the function's verdict is none: it looked at evidence that the agent did not give. */
  call(check: FunctionCall): Promise<FunctionOutcome & { unseen?: Unknown }>
  /** The suite's skills, and the engine's folder for any other. */
  skills(): { installed: InstalledSkill[]; skillDir: string }
  agent(): AgentFacts
  /** The start of a long text. It is masked first, since a cut could split a secret. */
  brief(text: string): string
  warn(message: string): void
}
