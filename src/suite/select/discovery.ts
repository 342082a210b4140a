// Finds the eval files of a project.
import { existsSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { isWithin } from '../../system/confine.js'
import { foldersUpFrom } from '../../system/files.js'
import { escapeGlob, findFiles, setAround, setMatcher } from '../../system/globs.js'
import { relativePath } from '../../system/place.js'
import type { LoadRequest } from '../context.js'
import { isEvalFileName, isOwnEvalFile } from './names.js'

const EVAL_FILES = ['**/eval.{yaml,yml}', '**/*.eval.{yaml,yml}']

/** `--auto` looks into these, and runs those that turn out to hold evals. */
const OTHER_FORMATS = [
  '**/{eval,evals}/**/*.{json,jsonl,yaml,yml,csv}',
  '**/{,*[-_.]}{eval,evals,trigger,triggers,routing,cases,prompts,queries,scenarios}{,[-_.]*}.{json,jsonl,yaml,yml,csv}',
  '**/{prompt.md,case.yaml}',
]

export const PLUGIN_CASE_FILE = /[/\\](prompt\.md|case\.yaml)$/

/** These folders hold the inputs or the results of evals, which may look like evals themselves. */
const DATA_FOLDER =
  /(^|\/)(evals?\/(.*\/)?(files|inputs?|mocks|results?|runs|outputs?|reports)|fixtures|iteration-\d+|skill-snapshot|\.?venv)\//

/** The files that `include` can make a suite of. */
const INCLUDABLE = /(\.ya?ml|[/\\]evals\.json)$/

/** A file that does not match this cannot be a suite. */
export const SUITE_FILE =
  /(\.ya?ml|(eval|trigger|routing|cases|prompts|queries|scenarios).*\.(jsonl?|csv)|prompt\.md)$/

export interface Discovered {
  files: string[]
  /** Those that the user asked for by `include`, which count as suites whatever they hold. */
  included: string[]
  /** These were found under a dot-folder, where installed skills keep other people's suites. */
  leftOut: string[]
  /** The plugins around the folder that have cases in it. */
  partlyInside: string[]
  /** The files that `--auto` would look into, if it is not given. */
  needingAuto: string[]
}

function hasAncestorIn(folders: Set<string>, file: string): boolean {
  const parent = dirname(file)
  return parent !== file && (folders.has(parent) || hasAncestorIn(folders, parent))
}

/** An author may keep a skill where an agent looks for it. One that came from elsewhere is in the installer's lock file. */
function isOwnSkill(folder: string, file: string): boolean {
  const [, above, name] =
    /^((?:[^./][^/]*\/)*)\.[^/]+\/skills\/([^./][^/]*)\//.exec(relativePath(folder, file)) ?? []
  const lock = join(folder, above ?? '', 'skills-lock.json')
  return name !== undefined && !(existsSync(lock) && readFileSync(lock, 'utf8').includes(`"${name}"`))
}

/** The files that stand for the suites of these plugin cases. The reader is loaded only if there are any. */
export async function pluginSuitesOf(caseFiles: string[]): Promise<string[]> {
  return caseFiles.length > 0 ? (await import('../plugin/case.js')).suiteFilesOf(caseFiles) : []
}

/** Most YAML and CSV files near a suite are its cases and data, which a filter must not take for suites. */
async function withoutSuiteParts(files: string[]): Promise<string[]> {
  const mayBePart = (file: string): boolean => /(?<!evals[/\\](evals|triggers))\.(ya?ml|csv)$/.test(file)
  if (!files.some(mayBePart)) return files
  const { holdsImportedCases } = await import('../imported.js')
  return files.filter((file) => !mayBePart(file) || holdsImportedCases(file, true))
}

/** The eval files in `folder`, which is the project root unless the user named another. */
export async function discover(
  { projectRoot, options, outputs }: LoadRequest,
  folder = projectRoot,
): Promise<Discovered> {
  const written = outputs.filter((path) => path !== folder && isWithin(folder, path))
  const exclude = [
    '**/node_modules',
    '**/.git',
    '**/.evalcase',
    ...written.map((path) => escapeGlob(relativePath(folder, path))),
    // An agent's artifacts may include an eval file.
    ...(outputs.some((path) => isWithin(path, folder)) ? ['**/iteration-[0-9]*'] : []),
  ]
  const isExcluded = setMatcher({ root: projectRoot, include: options.exclude ?? [], exclude: [] })
  const sets = [
    { root: folder, include: [...EVAL_FILES, ...OTHER_FORMATS], exclude },
    ...(options.include ?? []).map((pattern) => ({ ...setAround(projectRoot, pattern), exclude })),
  ]
  const [found = [], ...includedSets] = await Promise.all(
    sets.map(async (set) =>
      (await findFiles(set, { followLinks: false }))
        .map((path) => join(set.root, path))
        .filter((file) => !isExcluded(file)),
    ),
  )
  const included = includedSets
    .flat()
    .filter((file) => INCLUDABLE.test(file) && (folder === projectRoot || isWithin(folder, file)))
  const own = found.filter(isOwnEvalFile)
  const isData = (file: string): boolean => DATA_FOLDER.test(relativePath(folder, file))
  const lists = found.filter((file) => !isOwnEvalFile(file) && !PLUGIN_CASE_FILE.test(file) && !isData(file))
  const pluginCases = found.filter((file) => PLUGIN_CASE_FILE.test(file))
  const plugins = options.auto ? await pluginSuitesOf(pluginCases) : []
  const others = options.auto
    ? [
        ...(await withoutSuiteParts(lists)),
        ...plugins.filter((file) => isWithin(folder, file) && !isData(file)),
      ]
    : []
  const fixtures = new Set([...own, ...others, ...included].map((file) => join(dirname(file), 'fixtures')))
  const candidates = [...own, ...others].filter(
    (file) => !hasAncestorIn(fixtures, file) && !included.includes(file),
  )
  const isHidden = (file: string): boolean =>
    /(^|\/)\.(?!claude-plugin\/)[^/]*\//.test(relativePath(folder, file)) &&
    (own.includes(file) || !isOwnSkill(folder, file))
  return {
    files: [...new Set([...candidates.filter((file) => !isHidden(file)), ...included])].sort(),
    included,
    leftOut: candidates.filter((file) => isHidden(file) && (isEvalFileName(file) || plugins.includes(file))),
    partlyInside: plugins.filter((file) => !isWithin(folder, file)),
    needingAuto: options.auto ? [] : [...lists, ...pluginCases].filter((file) => !isHidden(file)),
  }
}

/** The eval files in the folders above a path, one of which may own the cases there. */
export function evalFilesAbove(path: string): string[] {
  const above = foldersUpFrom(path).slice(1)
  return above.flatMap((folder) => [join(folder, 'eval.yaml'), join(folder, 'eval.yml')]).filter(existsSync)
}
