// What a matcher can look at. The judges fill it in, so that no matcher knows how an attempt is run.

import type { Recording } from '../model/recording.js'
import type { FunctionCall, FunctionOutcome } from './function.js'
import type { InstalledSkill } from './skill-use.js'

/** All that there is while the conversation goes on. */
export interface Conversed {
  recording: Recording
  /** What messages call the last reply, if not that. */
  replyName?: string
  /** True under `failure`, where a rule that holds fails the case. */
  forbidden: boolean
  /** Each name that the case captures, with its latest value if it has one. */
  captures: ReadonlyMap<string, string | undefined>
}

/** `own` is a file through which evalcase called the agent, or a folder with nothing else in it. */
export type PathKind = 'file' | 'other' | 'own' | 'absent'

export interface FileChange {
  path: string
  kind: 'added' | 'changed' | 'deleted'
}

/** What looks at the workspace throws if the agent has deleted it. */
export interface Subject extends Conversed {
  /** The captures, and the cells of a spreadsheet's row: texts that may stand for a number or a flag. */
  untyped: unknown[]
  kindOf(path: string): PathKind
  read(path: string): Buffer
  changedFiles(): Promise<FileChange[]>
  /** Runs shell text in the workspace. */
  run(text: string, timeoutSeconds?: number): Promise<{ code: number; output: string }>
  call(check: FunctionCall): Promise<FunctionOutcome>
  /** The suite's skills, and the engine's folder for any other. */
  skills(): { installed: InstalledSkill[]; skillDir: string }
  /** The start of a long text. It is masked first, since a cut could split a secret. */
  brief(text: string): string
  warn(message: string): void
}
