// A suite as it will run: plain data, with every default and override applied.

import { OWN, type Variant } from '../model/arm.js'
import type { Limit } from '../model/measure.js'
import type { ReportFormat } from '../options/options.js'
import type { FileSet } from '../system/globs.js'
import type { PythonSettings } from '../system/jobs.js'
import type { Located, Place, Problem } from '../system/place.js'
import type { BrokenCase, Case } from './case/types.js'
import type { FilesRead } from './depends/files-read.js'
import type { EngineConfig, Simulator } from './engine/types.js'
import type { SuiteEnvironment } from './isolation/types.js'
import type { Skill } from './skills/types.js'

/** A git ref, and the shell text that prepares its checkout. */
export interface Against extends Located<string> {
  setup?: string
}

/** The two kinds of trigger case, and what their ids start with. */
export const TRIGGER_IDS = { should: 'trigger', should_not: 'no-trigger' }
export type Trigger = keyof typeof TRIGGER_IDS

export interface RetryPolicy {
  maxRetries: number
  on: ('timeout' | 'error')[]
}

export interface Hook {
  /** The path is absolute. */
  path: string
  export: string
  at: Place
}

export interface SuiteIdentity {
  /** For a cell of a matrix it ends in ` [label]`. */
  name: string
  /** The cell of the eval file's `matrix` that this suite is. */
  label?: string
  /** All the labels of that matrix, in order. */
  labels?: string[]
  file: string
  /** The file is in another tool's format. */
  isImported?: boolean
  skillRoot: string
  projectRoot: string
  /** The eval file, and the files that its cases and their data were read from. */
  suiteFiles: ReadonlySet<string>
  warnings: Problem[]
  secrets: string[]
}

export interface Suite extends SuiteIdentity, SuiteEnvironment {
  skills: Skill[]
  engine: EngineConfig
  simulator?: Simulator
  beforeEach?: Hook
  /** How a Python function would be started. */
  python: Omit<PythonSettings, 'env'>
  parallelism: number
  retry: RetryPolicy
  variants: Variant[]
  /** With it, the baseline is the whole agent as it was at the ref. Without it, the baseline has no skill. */
  against?: Against
  gate?: { minPassRate?: number; limits?: Record<string, Limit> }
  formats: ReportFormat[]
  /** Further files that the agent is made of: the `watch` globs, and what a command or its arguments name. */
  agentFiles: FileSet[]
  hasWatchGlobs: boolean
  /** The files of secrets in the skills and the roots, such as `scripts/.env`. */
  secretFiles: string[]
  /** What the module agent and the `check` functions import. Only a run finds that out, through Vite. */
  imports?: { tracedAt: number; byEntry: ReadonlyMap<string, string[]>; filesRead: FilesRead }
  /** Where cases come from, including the globs that a new case file could match. */
  caseSources: FileSet[]
  cases: (Case | BrokenCase)[]
}

export interface BrokenSuite extends SuiteIdentity {
  errors: Problem[]
  /** The cases that loaded far enough to be named. */
  cases: (Case | BrokenCase)[]
}

/** With no skill there is nothing to trigger, so only a baseline at a ref runs the triggers. */
export function variantsOf({ variants, against }: Suite, { trigger }: Case): Variant[] {
  return trigger && !against ? [OWN] : variants
}

export function isBroken<T extends object>(loaded: T): loaded is Extract<T, { errors: Problem[] }> {
  return 'errors' in loaded
}

/** Gives the cases that loaded without an error. */
export function loadedCases({ cases }: Pick<Suite, 'cases'>): Case[] {
  return cases.filter((each): each is Case => !isBroken(each))
}
