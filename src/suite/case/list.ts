// Lists where a suite's cases come from: the entries of `cases.files`, and files in other tools' formats.
import { existsSync, realpathSync } from 'node:fs'
import { basename, dirname, extname, join, resolve } from 'node:path'
import { isMap, parseDocument } from 'yaml'
import { type FileSet, findFiles, isGlob, setAround, setOfFile } from '../../system/globs.js'
import { LIMITS } from '../../system/limits.js'
import { displayPath, type Place, type Problem } from '../../system/place.js'
import { count } from '../../system/text.js'
import { isCode, readCode } from '../code/load.js'
import type { LoadContext } from '../context.js'
import { Diagnostics } from '../diagnostics.js'
import { holdsImportedCases, importCases } from '../imported.js'
import { basesOf, findPath, requirePath } from '../paths.js'
import { isManifest, isPluginCase, mainFileOf } from '../plugin/layout.js'
import type { SkillYaml } from '../schema/skill.js'
import type { SuiteYaml } from '../schema/suite.js'
import { isEvalFileName, isNamedLikeEvals } from '../select/names.js'
import { outputGlobs } from '../skills/load.js'
import { documentOf } from '../yaml/build.js'
import { readYamlText, startOfFile } from '../yaml/document.js'
import { Unread } from '../yaml/reader.js'
import type { Value } from '../yaml/value.js'
import type { CaseSource } from './load.js'

/** Notepad adds `.txt` to a name that it does not know. */
const CASE_ENDING = /\.(ya?ml(\.txt)?|json)$/i
const ANY_CASE_ENDING = '.{yaml,yml,json,YAML,YML,JSON,Yaml,Yml,yaml.txt,yml.txt}'

export interface ListedCase extends CaseSource {
  /** It is written in another tool's format. */
  isImported?: boolean
  /** What was found wrong as it was read from that format. */
  errors?: Problem[]
  /** An error, unless the suite gives the case a check. */
  unread?: Problem
  /** All the files that it was read from, if there are several. */
  files?: string[]
}

export function refuseTooMany({ diagnostics }: LoadContext, at: Place): void {
  diagnostics.error(at, `the suite is over the limit of ${count(LIMITS.cases, 'case')}`)
}

/** A wide glob such as `evals/*` also matches datasets and settings, so it takes a JSON list only if it asks for evals. */
function isImportedBy(glob: string, file: string): boolean {
  return isPluginCase(file) || (isNamedLikeEvals(glob) && holdsImportedCases(file))
}

function isCaseFile({ evalFile }: LoadContext, file: string, glob: string): boolean {
  if (file === evalFile || /^\.[#_]/.test(basename(file))) return false
  if (isImportedBy(glob, file)) return true
  // A wide glob such as `evals/*` must not run the checks and helpers that it also matches.
  if (isCode(file))
    return (
      /\.(m?[jt]s|[jt]sx|\{.*[jt]s.*\})$/.test(glob.replace(/json/gi, '')) && !/\.(test|spec)\./.test(file)
    )
  return CASE_ENDING.test(file) && !isEvalFileName(file)
}

/** One that is not valid YAML may be meant as a case, and loading it will say what is wrong. */
function looksLikeCase(file: string): boolean {
  const document = parseDocument(readYamlText(file, new Diagnostics()) ?? '')
  return document.errors.length > 0
    ? !/\.json$/i.test(file)
    : isMap(document.contents) && document.has('input')
}

export class CaseList {
  readonly sources: ListedCase[] = []
  /** These hold every file that the entries could match, so that a new one is noticed. */
  readonly sets: FileSet[] = []
  /** The skills that imported cases are about. */
  readonly skills: SkillYaml[] = []
  readonly #otherEndings: { set: FileSet; listedAt: Place }[] = []
  readonly #lineOfFile = new Map<string, number>()

  constructor(
    private readonly context: LoadContext,
    private readonly suite: Value<SuiteYaml>,
  ) {}

  async #expandGlob({ value: glob, at, field }: Value<string>): Promise<string[]> {
    const { context } = this
    const sets = basesOf(context)
      .map((base) => setAround(base, glob))
      .map((set) => ({ ...set, exclude: ['**/node_modules', ...outputGlobs(set.root, context.outputs)] }))
    this.sets.push(...sets)
    for (const set of sets) {
      const files = (await findFiles(set)).map((path) => join(set.root, path))
      const caseFiles = files.filter((file) => isCaseFile(context, file, glob))
      if (caseFiles.length === 0) continue
      const include = set.include.map((pattern) => pattern.replace(CASE_ENDING, ANY_CASE_ENDING))
      if (CASE_ENDING.test(glob)) this.#otherEndings.push({ set: { ...set, include }, listedAt: at })
      return [...new Set(caseFiles.map((file) => (isPluginCase(file) ? mainFileOf(file) : file)))]
    }
    const tried = basesOf(context).join(' and ')
    context.diagnostics.error(at, `${field}: no case file matches ${glob} (tried in ${tried})`)
    return []
  }

  #requireFile(entry: Value<string>): string[] {
    const { context } = this
    const file = context.diagnostics.unlessFaulty(() => requirePath(context, entry, 'file').value)
    if (!file) context.suiteFiles.add(resolve(context.skillRoot, entry.value))
    return file ? [file] : []
  }

  /** Gives the file's cases and the skills that they are about. `listedAt` is the line of the eval file that names it. */
  async #import(file: string, listedAt: Place): Promise<{ sources: ListedCase[]; skills: SkillYaml[] }> {
    const { context } = this
    const { cases, skills, sources: sets } = await importCases(context, file, !this.suite.lacks('skills'))
    // A manifest is part of its plugin, and is installed with it.
    if (!isManifest(file)) context.suiteFiles.add(file)
    for (const each of cases.flatMap(({ files = [] }) => files)) context.suiteFiles.add(each)
    this.sets.push(...sets)
    const sources = cases.map(({ id, yaml, at, ...rest }) => {
      return {
        origin: new Unread(documentOf(yaml, at)),
        defaultId: id,
        listedAt: at.file === context.evalFile ? at : listedAt,
        ...rest,
        isImported: true,
      }
    })
    return { sources, skills }
  }

  async addImported(file: string, listedAt: Place): Promise<void> {
    const { sources, skills } = await this.#import(file, listedAt)
    for (const source of sources) this.sources.push(source)
    this.skills.push(...skills)
  }

  async #addCode(file: string, listedAt: Place): Promise<void> {
    this.context.suiteFiles.add(file)
    const { items = [], imports } = (await readCode(this.context, file, listedAt)) ?? {}
    for (const [index, item] of items.entries()) {
      const origin = new Unread(documentOf(item, item.at))
      const defaultId = `${basename(file, extname(file))}-${index + 1}`
      this.sources.push({ origin, defaultId, listedAt, files: imports })
    }
  }

  async #addEntry(entry: Value<string>): Promise<void> {
    const { context } = this
    const listedAt = entry.at
    const isPattern = isGlob(entry.value) && !findPath(context, entry.value)
    for (const file of isPattern ? await this.#expandGlob(entry) : this.#requireFile(entry)) {
      const real = realpathSync.native(file)
      const earlier = this.#lineOfFile.get(real)
      const isImported = isPattern ? isImportedBy(entry.value, file) : holdsImportedCases(file)
      if (earlier) {
        const message = `${displayPath(context.projectRoot, file)} is listed twice: here and on line ${earlier}`
        context.diagnostics.error(listedAt, message)
      } else if (isCode(file)) await this.#addCode(file, listedAt)
      else if (isImported) await this.addImported(file, listedAt)
      else {
        this.sources.push({ origin: file, defaultId: basename(file, extname(file)), listedAt })
        context.suiteFiles.add(file)
      }
      this.#lineOfFile.set(real, listedAt.line)
    }
  }

  /** A case that was saved as `b.yml` beside the glob `*.yaml` is meant to run too. */
  async #addOtherEndings(): Promise<void> {
    for (const { set, listedAt } of this.#otherEndings) {
      this.sets.push(set)
      for (const file of (await findFiles(set)).map((path) => join(set.root, path))) {
        if (this.context.suiteFiles.has(file) || !isCaseFile(this.context, file, '') || !looksLikeCase(file))
          continue
        this.sources.push({ origin: file, defaultId: basename(file).replace(CASE_ENDING, ''), listedAt })
        this.context.suiteFiles.add(file)
      }
    }
  }

  async addListed(): Promise<void> {
    const { evalFile, isImported } = this.context
    if (isImported) return this.addImported(evalFile, startOfFile(evalFile))
    const entries = this.suite.get('cases')?.get('files')
    if (!entries) return
    for (const [index, entry] of entries.value.length > LIMITS.cases ? [] : entries.items().entries()) {
      const { value, at } = entry as Value
      if (value instanceof Unread)
        this.sources.push({ origin: value, defaultId: `case-${index + 1}`, listedAt: at })
      else await this.#addEntry(entry as Value<string>)
    }
    await this.#addOtherEndings()
    if (Math.max(entries.value.length, this.sources.length) <= LIMITS.cases) return
    refuseTooMany(this.context, entries.keyAt)
    this.sources.length = 0
  }

  /** Under `--auto`, the entries of an evals.json beside the eval.yaml that the suite does not name. */
  async unlistedEntries(): Promise<ListedCase[]> {
    const { evalFile, isImported, options, suiteFiles } = this.context
    const file = join(dirname(evalFile), 'evals.json')
    const isMainSuite = !isImported && /^eval\.ya?ml$/.test(basename(evalFile))
    if (!options.auto || !isMainSuite || suiteFiles.has(file)) return []
    if (existsSync(file))
      return (await this.#import(file, (this.suite.get('cases') ?? this.suite).keyAt)).sources
    this.sets.push(setOfFile(file))
    return []
  }
}
