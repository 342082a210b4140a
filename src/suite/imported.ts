// Cases that are written in another tool's format. They become our own YAML, and are then loaded like any other.
import { basename, dirname, parse } from 'node:path'
import type { Place, Problem } from '../system/place.js'
import type { LoadContext } from './context.js'
import { caseInPlace, holdsEvals, readEvalsJson } from './evals-json/read.js'
import type { SkillYaml } from './schema/skill.js'
import type { Trigger } from './types.js'
import { documentOf } from './yaml/build.js'
import { startOfFile, type YamlDocument } from './yaml/document.js'

export const DEFAULT_ENGINE = 'claude_code'

export interface ImportedCase {
  id: string
  yaml: object
  at: Place
  trigger?: Trigger
  /** What keeps this case from running. The others still run. */
  errors?: Problem[]
}

export interface Imported {
  cases: ImportedCase[]
  /** The skills that the cases are about, by their absolute paths. */
  skills: SkillYaml[]
}

/** Whether a file that was found or listed holds cases in another tool's format. */
export function holdsImportedCases(file: string, wasFound = false): boolean {
  return /\.jsonl?$/.test(file) && holdsEvals(file, wasFound)
}

/** The settings with which such a file runs when no eval.yaml names it. */
export function settingsFor(file: string): YamlDocument {
  return documentOf({ engine: { name: DEFAULT_ENGINE } }, startOfFile(file))
}

/** What tells the file from others of its kind, such as `pdf` for `evals/pdf/evals.json`. */
export function labelOf(file: string): string {
  return basename(file) === 'evals.json' ? basename(dirname(file)) : parse(file).name
}

export function importCases(
  { diagnostics, skillRoot }: LoadContext,
  file: string,
  hasSkills: boolean,
): Imported {
  const { entries = [], skills = [] } = readEvalsJson(file, diagnostics, hasSkills) ?? {}
  return {
    cases: entries.map((entry) => ({
      id: entry.id,
      yaml: caseInPlace(entry, skillRoot),
      at: entry.at,
      trigger: skills.length === 1 || hasSkills ? entry.trigger : undefined,
    })),
    skills: skills.map((path) => ({ source: 'local_path', path })),
  }
}
