// Cases that are written in another tool's format. They become our own YAML, and are then loaded like any other.
import { basename, dirname, parse } from 'node:path'
import { type FileSet, setOfFile } from '../system/globs.js'
import type { Place, Problem } from '../system/place.js'
import type { LoadContext } from './context.js'
import { Diagnostics } from './diagnostics.js'
import { builtInNamed } from './engine/names.js'
import { holdsEvals } from './evals-json/open.js'
import { caseInPlace, readEvalsJson } from './evals-json/read.js'
import { readPluginCase, suiteFileOf } from './plugin/case.js'
import { casesIn, evalsFolderAround, isManifest, isPluginCase, readPlugin, rootOf } from './plugin/layout.js'
import type { SkillYaml } from './schema/skill.js'
import type { Trigger } from './types.js'
import { documentOf } from './yaml/build.js'
import { startOfFile, type YamlDocument } from './yaml/document.js'

export const DEFAULT_ENGINE = 'claude_code'

interface ImportedCase {
  id: string
  yaml: object
  at: Place
  trigger?: Trigger
  /** What keeps this case from running. The others still run. */
  errors?: Problem[]
  /** An error, unless the suite gives the case a check. */
  unread?: Problem
  /** All the files that it was read from, if there are several. */
  files?: string[]
}

export interface Imported {
  cases: ImportedCase[]
  /** The skills that the cases are about, by their absolute paths. */
  skills: SkillYaml[]
  /** A change to any of these files may change the cases. */
  sources: FileSet[]
}

const isEvalsData = (file: string): boolean =>
  /\.(jsonl?|ya?ml|csv)$/.test(file) && !isManifest(file) && !isPluginCase(file)

/** Whether a file that was found or listed holds cases in another tool's format. */
export function holdsImportedCases(file: string, wasFound = false): boolean {
  return isEvalsData(file) ? holdsEvals(file, wasFound) : isManifest(file) || isPluginCase(file)
}

/** Each case of a plugin is six runs, which mostly wait for a model. */
const PLUGIN_PARALLELISM = 4

/**
 * A small model judges, with no right to change anything. If Claude Code would use an API key, the judge calls the API
 * itself, which spares each vote a start of the CLI and its system prompt.
 */
export function pluginJudge(env: Record<string, string> = {}): object {
  const usesKey =
    env.ANTHROPIC_API_KEY && !Object.keys(env).some((name) => name.startsWith('CLAUDE_CODE_USE_'))
  return usesKey
    ? { name: 'anthropic_messages', model: { name: env.ANTHROPIC_DEFAULT_HAIKU_MODEL || 'claude-haiku-5-5' } }
    : { name: DEFAULT_ENGINE, model: { name: 'haiku' }, kwargs: { permission_mode: 'dontAsk' } }
}

/** The settings with which such a file runs when no eval.yaml names it. They are the defaults of the file's own tool. */
export function settingsFor({ evalFile, options, skillRoot, env }: LoadContext): YamlDocument {
  const engine = { name: DEFAULT_ENGINE }
  if (isEvalsData(evalFile)) return documentOf({ engine }, startOfFile(evalFile))
  const hasPlugin =
    isManifest(evalFile) || readPluginCase(evalFile, skillRoot, new Diagnostics()).plugins.length > 0
  const isClaudeCode =
    options.engineConfig || builtInNamed(options.engine ?? DEFAULT_ENGINE) === DEFAULT_ENGINE
  const judge = isClaudeCode ? { engine: pluginJudge(env) } : undefined
  const cases = { parallelism: options.concurrency ?? PLUGIN_PARALLELISM }
  return documentOf({ engine, judge, cases, benchmark: { enabled: hasPlugin } }, startOfFile(evalFile))
}

/** What tells the file from others of its kind, such as `pdf` for `evals/pdf/evals.json`. */
export function labelOf(file: string): string {
  if (isManifest(file)) return readPlugin(rootOf(file)).name
  return /^evals?\.json$/.test(basename(file)) || !isEvalsData(file)
    ? basename(dirname(file))
    : parse(file).name
}

async function importEntries(
  { diagnostics, skillRoot }: LoadContext,
  file: string,
  hasSkills: boolean,
): Promise<Imported> {
  const { entries = [], skills = [] } = (await readEvalsJson(file, diagnostics, hasSkills)) ?? {}
  return {
    cases: entries.map((entry) => ({
      id: entry.id,
      yaml: caseInPlace(entry, skillRoot),
      at: entry.at,
      errors: entry.errors,
      unread: entry.unread,
      trigger: skills.length === 1 || hasSkills ? entry.trigger : undefined,
    })),
    skills: skills.map((path) => ({ source: 'local_path', path })),
    sources: [setOfFile(file)],
  }
}

/** `file` is one case's, or a plugin's manifest, which stands for all the plugin's cases. */
export async function importPluginCases(
  { diagnostics, skillRoot }: Pick<LoadContext, 'diagnostics' | 'skillRoot'>,
  file: string,
): Promise<Imported> {
  const files = isManifest(file)
    ? (await casesIn(readPlugin(rootOf(file)))).filter((each) => suiteFileOf(each) === file)
    : [file]
  const cases = files.map((each) => {
    const own = new Diagnostics()
    const read = readPluginCase(each, skillRoot, own)
    for (const { at, message } of own.warnings) diagnostics.warn(at, message)
    return { ...read, errors: own.errors }
  })
  return {
    cases,
    skills: [...new Set(cases.flatMap(({ plugins }) => plugins))].map((path) => ({ source: 'plugin', path })),
    sources: [...new Set(files.map(evalsFolderAround))].map((root) => ({
      root,
      include: ['**'],
      exclude: ['results'],
    })),
  }
}

/** `hasSkills` says that the suite lists its own skills. */
export async function importCases(context: LoadContext, file: string, hasSkills: boolean): Promise<Imported> {
  return isEvalsData(file) ? importEntries(context, file, hasSkills) : importPluginCases(context, file)
}
