// An eval file as a test module of Vitest's: its id, its tags and the file that its code imports.
import { existsSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import type { TestProject, Vitest } from 'vitest/node'
import { maskSource } from '../../../run/redact.js'
import type { CaseIdentity } from '../../../suite/case/types.js'
import type { BrokenSuite, Suite, SuiteIdentity } from '../../../suite/types.js'
import { Masker } from '../../../system/mask.js'
import { escapeRegex } from '../../../system/regex.js'
import { shortHash } from '../../../system/text.js'
import type { CaseReport } from '../../protocol.js'
import { usesReporter } from '../reporting/terminal.js'
import type { Dealt } from '../shards/part.js'

/** An eval file, or one shard's part of it, as a test module. */
export interface EvalModule {
  id: string
  suite: Suite | BrokenSuite
  /** The cases that become tests. */
  cases: Suite['cases']
  /** In watch mode, these are the ones that a change touched. The others show their `earlier` report, or are skipped. */
  only?: ReadonlySet<string>
  earlier?: ReadonlyMap<string, CaseReport>
  /** Those of them that may be graded from their recordings. */
  replayIds?: ReadonlySet<string>
  /** The cases that all shards together run. */
  whole?: string[]
  /** With `--shard`, what the merge has to know. */
  dealt?: Dealt
  /** Why a suite that loads cannot run. */
  obstacle?: string
}

export function runningCases({ cases, only }: EvalModule): Suite['cases'] {
  return only ? cases.filter(({ id }) => only.has(id)) : cases
}

/** Vitest would obey these anywhere in a file, also in the prompt of a case. */
const PRAGMA = /@(?:vitest|jest)-environment|@module-tag/

/** Vite reads a module's kind from the end of its id, so a label's dots and slashes stay out of it. */
function cellName(label: string): string {
  return /^[\w-]+$/.test(label) ? label : `${label.replace(/[^\w-]+/g, '-')}-${shortHash(label)}`
}

/** Vitest reads a test file from disk without asking the plugin. A query in the module's id keeps it from that. */
export function moduleIdOf(vitest: Vitest, { file, secrets, label }: SuiteIdentity): string {
  const source = existsSync(file) ? readFileSync(file, 'utf8') : ''
  // The HTML report embeds test files, and a blob may be merged into one.
  const leaks = usesReporter(vitest, 'html', 'blob') && maskSource(source, new Masker(secrets)) !== source
  const masked = leaks || PRAGMA.test(source) ? '?masked' : ''
  return file.replaceAll('\\', '/') + masked + (label === undefined ? '' : `?cell=${cellName(label)}`)
}

/** A case's tag as Vitest can take it: without the spaces and operators of its filter expressions. */
export function tagName(tag: string): string {
  return tag
    .trim()
    .replace(/[\s!()*|&]+/g, '-')
    .replace(/^(and|or|not|)$/i, '$1_')
}

/** Vitest refuses a tag that its config does not declare. */
export function declareTags(project: TestProject, cases: CaseIdentity[]): void {
  const names = new Set(cases.flatMap(({ tags }) => tags.map(tagName)))
  for (const { config } of [project.vitest, ...project.vitest.projects]) {
    const known = new Set(config.tags.map(({ name }) => name))
    config.tags.push(...[...names].filter((name) => !known.has(name)).map((name) => ({ name })))
  }
}

export const WORKER_FILE = createRequire(import.meta.url)
  .resolve('#worker')
  .replaceAll('\\', '/')

/** Vitest is told that this is external, so that Node loads the file itself also where the package is linked from outside `node_modules`. */
export const WORKER_PATTERN = new RegExp(`${escapeRegex(WORKER_FILE)}$`)

export const LEFT_OUT_FILE = createRequire(import.meta.url).resolve('#left-out')
