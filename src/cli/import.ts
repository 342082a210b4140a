// `evalcase import` writes an evals.json, or the cases of a plugin, as an eval.yaml and case files.
import { copyFileSync, existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { stringify } from 'yaml'
import { filesToCopy } from '../suite/case/context.js'
import { Diagnostics } from '../suite/diagnostics.js'
import type { EvalEntry } from '../suite/evals-json/entry.js'
import { readEvalsJson, writtenFiles } from '../suite/evals-json/read.js'
import { DEFAULT_ENGINE, importPluginCases, pluginJudge } from '../suite/imported.js'
import { findSkillRoot } from '../suite/paths.js'
import {
  casesIn,
  evalsFolderAround,
  isManifest,
  isPluginCase,
  manifestOf,
  readPlugin,
  rootOf,
} from '../suite/plugin/layout.js'
import { UsageError } from '../system/errors.js'
import { NameClaims } from '../system/names.js'
import {
  displayPath,
  formatPlace,
  type Place,
  type Problem,
  relativePath,
  relativePlace,
} from '../system/place.js'
import { count, printable, quote } from '../system/text.js'
import { type Command, existingPaths } from './command.js'

/** The files to write, by their absolute paths: text, or a file to copy. */
type Plan = Map<string, string | { source: string }>

const yaml = (data: object): string => stringify(data, { lineWidth: 0, aliasDuplicateObjects: false })
const shown = (path: string): string => printable(displayPath(process.cwd(), path))

async function findSource(path: string): Promise<string> {
  if (!statSync(path).isDirectory()) return path
  const found = [join(path, 'evals', 'evals.json'), join(path, 'evals.json')].find(existsSync)
  const manifest = manifestOf(path)
  if (found) return found
  if (manifest && (await casesIn(readPlugin(path))).length > 0) return manifest
  throw new UsageError(
    `there is no evals.json or evals/evals.json in ${path}, and it is no plugin with cases`,
  )
}

/** Copies the entry's files into a fixture. Returns whether it has any. */
function planFixture(plan: Plan, { files }: EvalEntry, fixture: string, diagnostics: Diagnostics): boolean {
  const copies = files.flatMap((file) => {
    if (!('source' in file)) return []
    if (existsSync(file.source)) return filesToCopy(file)
    diagnostics.error(file.at, `there is no file ${file.path} (tried ${file.source})`)
    return []
  })
  for (const { path, source } of copies) plan.set(join(fixture, path), { source })
  return copies.length > 0
}

interface Converted {
  /** Each is given the name of its file, and may plan more files under that name. */
  cases: { id: string; at: Place; yamlFor(name: string): object }[]
  skills: { source?: string; path: string }[]
  settings: object
}

async function convertEntries(
  file: string,
  folder: string,
  plan: Plan,
  diagnostics: Diagnostics,
): Promise<Converted> {
  const { entries = [], skills = [] } = (await readEvalsJson(file, diagnostics)) ?? {}
  for (const { at, message } of entries.flatMap(({ errors, unread }) => errors.concat(unread ?? [])))
    diagnostics.error(at, message)
  const skillRoot = findSkillRoot(join(folder, 'eval.yaml'))
  const cases = entries.map((entry) => ({
    ...entry,
    yamlFor(name: string) {
      const { expect, judge, ...request } = entry.yaml
      if (!expect && !judge)
        diagnostics.warn(entry.at, `${entry.id} has no expectations, so it asserts nothing`)
      const home = join(folder, 'fixtures', name)
      const fixture = planFixture(plan, entry, home, diagnostics) ? relativePath(skillRoot, home) : undefined
      const files = writtenFiles(entry)
      return { ...request, context: (fixture ?? files) && { repo_fixture: fixture, files }, expect, judge }
    },
  }))
  const isDefault = skills.every((path) => path === skillRoot)
  const settings = { judge: { engine: { name: DEFAULT_ENGINE } } }
  return { cases, skills: isDefault ? [] : skills.map((path) => ({ source: 'local_path', path })), settings }
}

async function convertPlugin(file: string, folder: string, diagnostics: Diagnostics): Promise<Converted> {
  const skillRoot = findSkillRoot(join(folder, 'eval.yaml'))
  const { cases, skills } = await importPluginCases({ diagnostics, skillRoot }, file)
  for (const { id, errors = [] } of cases)
    for (const { at, message } of errors) diagnostics.warn(at, `${id} is left out: ${message}`)
  if (cases.some(({ errors }) => errors?.length)) process.exitCode = 1
  const judge = { engine: pluginJudge() }
  return {
    cases: cases
      .filter(({ errors }) => !errors?.length)
      .map((each) => ({ ...each, yamlFor: () => each.yaml })),
    skills,
    settings: { judge, benchmark: { enabled: skills.length > 0 } },
  }
}

function planSuite(
  { cases, skills, settings }: Converted,
  folder: string,
  plan: Plan,
  diagnostics: Diagnostics,
): void {
  const evalFile = join(folder, 'eval.yaml')
  const fromRoot = (path: string): string => relativePath(findSkillRoot(evalFile), path) || '.'
  const names = new NameClaims()
  const ids = new Set<string>()
  const files = cases.map(({ id, at, yamlFor }) => {
    if (ids.has(id)) diagnostics.error(at, `two entries become the case ${quote(id)}: give each its own id`)
    ids.add(id)
    const name = names.claim(id)
    const caseFile = join(folder, 'cases', `${name}.yaml`)
    plan.set(caseFile, yaml(yamlFor(name)))
    return fromRoot(caseFile)
  })
  const suite = {
    schema_version: 'v1alpha1',
    environment: { type: 'none' },
    skills: skills[0] && skills.map((skill) => ({ ...skill, path: fromRoot(skill.path) })),
    engine: { name: DEFAULT_ENGINE },
    ...settings,
    cases: { files },
  }
  plan.set(evalFile, yaml(suite))
}

function write(plan: Plan, force: boolean): void {
  const taken = [...plan.keys()].filter(existsSync)
  if (taken.length > 0 && !force) {
    const list = taken.map((path) => `\n  ${shown(path)}`).join('')
    throw new UsageError(`nothing was written, since these files exist. Add --force to replace them:${list}`)
  }
  for (const [path, content] of plan) {
    mkdirSync(dirname(path), { recursive: true })
    if (typeof content === 'string') writeFileSync(path, content)
    else copyFileSync(content.source, path)
  }
}

function print(label: string, problems: Problem[]): void {
  for (const { at, message } of Diagnostics.ordered(problems)) {
    const place = at ? `${formatPlace(relativePlace(process.cwd(), at))}: ` : ''
    console.error(printable(`${place}${label}: ${message}`))
  }
}

export const importEvals: Command = {
  usage: '[evals.json, or the folder of a skill or a plugin] [options]',
  summary: "Turn an evals.json, or a plugin's eval cases, into an eval.yaml and case files.",
  options: {
    output: { kind: 'text', value: 'DIR', help: 'the folder for eval.yaml (default: that of the evals)' },
    force: { kind: 'flag', help: 'replace files that exist' },
  },
  async run(args) {
    const [path = process.cwd(), extra] = existingPaths(args)
    if (extra) throw new UsageError('import takes one file')
    const file = await findSource(path)
    const isPlugin = isManifest(file) || isPluginCase(file)
    const home = isManifest(file)
      ? readPlugin(rootOf(file)).evalsFolder
      : isPlugin
        ? evalsFolderAround(file)
        : dirname(file)
    const folder = resolve(String(args.values.output ?? home))
    const diagnostics = new Diagnostics()
    const plan: Plan = new Map()
    const converted = isPlugin
      ? await convertPlugin(file, folder, diagnostics)
      : await convertEntries(file, folder, plan, diagnostics)
    const { cases } = converted
    planSuite(converted, folder, plan, diagnostics)
    print('warning', diagnostics.warnings)
    print('error', diagnostics.errors)
    if (diagnostics.errors.length > 0) throw new UsageError(`${shown(file)} was not imported`)
    if (cases.length === 0) return console.log(`there is nothing to import in ${shown(file)}`)
    write(plan, args.values.force === true)
    console.log(`✓ imported ${count(cases.length, 'case')} into ${shown(join(folder, 'eval.yaml'))}`)
  },
}
