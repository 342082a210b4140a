// Finding the eval files of a project.
import { existsSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { isWithin } from '../../system/confine.js'
import { escapeGlob, findFiles, setAround, setMatcher } from '../../system/globs.js'
import { relativePath } from '../../system/place.js'
import type { LoadRequest } from '../context.js'

const EVAL_FILES = ['**/eval.{yaml,yml}', '**/*.eval.{yaml,yml}']
const EVALS_JSON = '**/evals/evals.json'

/** The extensions of files that can be a suite. */
export const SUITE_FILE = /(\.ya?ml|[/\\]evals\.json)$/

export interface Discovered {
  files: string[]
  /** Those that the user asked for by `include`, which count as suites whatever they hold. */
  included: string[]
  /** Found under a dot-folder, where installed skills keep other people's suites. */
  leftOut: string[]
}

export function isEvalFileName(file: string): boolean {
  return /(^|\.)eval\.ya?ml$|^evals\.json$/.test(basename(file))
}

function hasAncestorIn(folders: Set<string>, file: string): boolean {
  const parent = dirname(file)
  return parent !== file && (folders.has(parent) || hasAncestorIn(folders, parent))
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
    { root: folder, include: options.auto ? [...EVAL_FILES, EVALS_JSON] : EVAL_FILES, exclude },
    ...(options.include ?? []).map((pattern) => ({ ...setAround(projectRoot, pattern), exclude })),
  ]
  const [found = [], ...includedSets] = await Promise.all(
    sets.map(async (set) =>
      (await findFiles(set, { followLinks: false }))
        .map((path) => join(set.root, path))
        .filter((file) => SUITE_FILE.test(file) && !isExcluded(file)),
    ),
  )
  const included =
    folder === projectRoot
      ? includedSets.flat()
      : includedSets.flat().filter((file) => isWithin(folder, file))
  const fixtures = new Set([...found, ...included].map((file) => join(dirname(file), 'fixtures')))
  const isImported = (file: string): boolean =>
    file.endsWith('.json') && found.includes(join(dirname(file), 'eval.yaml'))
  const candidates = found.filter(
    (file) => !hasAncestorIn(fixtures, file) && !included.includes(file) && !isImported(file),
  )
  const isHidden = (file: string): boolean => /(^|\/)\.[^/]*\//.test(relativePath(folder, file))
  return {
    files: [...new Set([...candidates.filter((file) => !isHidden(file)), ...included])].sort(),
    included,
    leftOut: candidates.filter(isHidden),
  }
}

/** The eval files in the folders above a path, one of which may own the cases there. */
export function evalFilesAbove(path: string): string[] {
  const folder = dirname(path)
  if (folder === path) return []
  return [
    ...['eval.yaml', 'eval.yml'].map((name) => join(folder, name)).filter(existsSync),
    ...evalFilesAbove(folder),
  ]
}
