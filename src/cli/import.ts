// evalcase import: an evals.json as an eval.yaml and case files.
import { copyFileSync, existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { stringify } from 'yaml'
import { filesToCopy } from '../suite/case/context.js'
import { Diagnostics } from '../suite/diagnostics.js'
import type { EvalEntry } from '../suite/evals-json/entry.js'
import { type Evals, readEvalsJson, writtenFiles } from '../suite/evals-json/read.js'
import { DEFAULT_ENGINE } from '../suite/imported.js'
import { findSkillRoot } from '../suite/paths.js'
import { UsageError } from '../system/errors.js'
import { NameClaims } from '../system/names.js'
import { displayPath, formatPlace, type Problem, relativePath, relativePlace } from '../system/place.js'
import { count, printable, quote } from '../system/text.js'
import { type Command, existingPaths } from './command.js'

/** The files to write, by their absolute paths: text, or a file to copy. */
type Plan = Map<string, string | { source: string }>

const yaml = (data: object): string => stringify(data, { lineWidth: 0, aliasDuplicateObjects: false })
const shown = (path: string): string => printable(displayPath(process.cwd(), path))

function findEvalsJson(path: string): string {
  if (!statSync(path).isDirectory()) return path
  const found = [join(path, 'evals', 'evals.json'), join(path, 'evals.json')].find(existsSync)
  if (!found) throw new UsageError(`there is no evals.json or evals/evals.json in ${path}`)
  return found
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

/** The `skills` of the suite, or undefined where the default is right. */
function skillsKey({ skills }: Evals, skillRoot: string): object[] | undefined {
  if (skills.every((folder) => folder === skillRoot)) return undefined
  return skills.map((folder) => ({ source: 'local_path', path: relativePath(skillRoot, folder) || '.' }))
}

function planSuite(evals: Evals, folder: string, diagnostics: Diagnostics): Plan {
  const evalFile = join(folder, 'eval.yaml')
  const skillRoot = findSkillRoot(evalFile)
  const plan: Plan = new Map()
  const names = new NameClaims()
  const ids = new Set<string>()
  const caseFiles = evals.entries.map((entry) => {
    const { id, at } = entry
    const { expect, judge, ...request } = entry.yaml
    if (ids.has(id)) diagnostics.error(at, `two entries become the case ${quote(id)}: give each its own id`)
    ids.add(id)
    if (!expect && !judge) diagnostics.warn(at, `${id} has no expectations, so it asserts nothing`)
    const name = names.claim(id)
    const folderOfFiles = join(folder, 'fixtures', name)
    const fixture = planFixture(plan, entry, folderOfFiles, diagnostics)
      ? relativePath(skillRoot, folderOfFiles)
      : undefined
    const files = writtenFiles(entry)
    const caseFile = join(folder, 'cases', `${name}.yaml`)
    plan.set(
      caseFile,
      yaml({ ...request, context: (fixture ?? files) && { repo_fixture: fixture, files }, expect, judge }),
    )
    return relativePath(skillRoot, caseFile)
  })
  const suite = {
    schema_version: 'v1alpha1',
    environment: { type: 'none' },
    skills: skillsKey(evals, skillRoot),
    engine: { name: DEFAULT_ENGINE },
    judge: { engine: { name: DEFAULT_ENGINE } },
    cases: { files: caseFiles },
  }
  return plan.set(evalFile, yaml(suite))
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
  usage: '[evals.json or a skill folder] [options]',
  summary: "Turn Anthropic's evals.json into an eval.yaml and case files.",
  options: {
    output: { kind: 'text', value: 'DIR', help: 'the folder for eval.yaml (default: that of evals.json)' },
    force: { kind: 'flag', help: 'replace files that exist' },
  },
  async run(args) {
    const [path = process.cwd(), extra] = existingPaths(args)
    if (extra) throw new UsageError('import takes one file')
    const file = findEvalsJson(path)
    const folder = resolve(String(args.values.output ?? dirname(file)))
    const diagnostics = new Diagnostics()
    const evals = readEvalsJson(file, diagnostics) ?? { entries: [], skills: [] }
    const { entries } = evals
    const plan = planSuite(evals, folder, diagnostics)
    print('warning', diagnostics.warnings)
    print('error', diagnostics.errors)
    if (diagnostics.errors.length > 0) throw new UsageError(`${shown(file)} was not imported`)
    if (entries.length === 0) return console.log(`there is nothing to import in ${shown(file)}`)
    write(plan, args.values.force === true)
    console.log(`✓ imported ${count(entries.length, 'case')} into ${shown(join(folder, 'eval.yaml'))}`)
  },
}
