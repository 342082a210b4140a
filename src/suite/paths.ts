// Finding the skill root, and the files that a suite names from it.
import { existsSync, readFileSync, statSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { isScalar, parseDocument } from 'yaml'
import { isFile } from '../system/files.js'
import type { Located } from '../system/place.js'
import { decode, oneLine } from '../system/text.js'
import type { LoadContext } from './context.js'
import { checkBounds } from './isolation/bounds.js'
import { spelling } from './yaml/document.js'
import type { Value } from './yaml/value.js'

const MOST_PARENTS = 10

export function hasSkill(folder: string): boolean {
  return existsSync(join(folder, 'SKILL.md'))
}

/** The folder and those above it, as far as the root of its repository. */
export function ancestorsOf(folder: string, most = MOST_PARENTS): string[] {
  const isTop = most === 0 || dirname(folder) === folder || existsSync(join(folder, '.git'))
  return isTop ? [folder] : [folder, ...ancestorsOf(dirname(folder), most - 1)]
}

export function repositoryOf(folder: string): string | undefined {
  return ancestorsOf(folder).find((each) => existsSync(join(each, '.git')))
}

/** The nearest folder called `evals` or `eval` that holds the file. */
export function evalsFolderOf(file: string): string | undefined {
  return ancestorsOf(dirname(file)).find((folder) => /^evals?$/.test(basename(folder)))
}

/** A package.json in evals/ only lists what the checks need. */
function isPackage(folder: string): boolean {
  return basename(folder) !== 'evals' && existsSync(join(folder, 'package.json'))
}

/** Never leaves the project: its git repository or, outside of one, its package. */
export function findSkillRoot(evalFile: string): string {
  const folder = dirname(evalFile)
  const ancestors = ancestorsOf(folder)
  const repository = repositoryOf(folder)
  const top = repository ?? ancestors.find(isPackage)
  const skill = ancestors.slice(0, top ? ancestors.indexOf(top) + 1 : undefined).find(hasSkill)
  return skill ?? (folder === repository || isPackage(folder) ? folder : dirname(folder))
}

/** The `name` in the frontmatter of the folder's SKILL.md, else the folder's own name. */
export function skillName(folder: string): string {
  const file = join(folder, 'SKILL.md')
  const text = isFile(file) ? decode(readFileSync(file)) : ''
  const frontmatter = /^\s*---[ \t]*\r?\n(.*?)\r?\n---/s.exec(text)?.[1] ?? ''
  // Only the name's own lines are parsed, since descriptions are often not valid YAML ("Use when: ...").
  const entry = /^name[ \t]*:.*(\r?\n[ \t].*)*/m.exec(frontmatter)?.[0] ?? frontmatter
  const name = parseDocument(entry).get('name', true)
  return (isScalar(name) && oneLine(spelling(name))) || basename(folder) || 'suite'
}

/** Where a suite's path may lead, in the order that they are tried. */
export function basesOf({ skillRoot, evalFile }: LoadContext): string[] {
  return [...new Set([skillRoot, dirname(evalFile)])]
}

export function findPath(context: LoadContext, path: string): string | undefined {
  return basesOf(context)
    .map((base) => resolve(base, path))
    .find(existsSync)
}

/** The absolute path of a file or folder that must exist. When it does not, that is reported. */
export function requirePath(
  context: LoadContext,
  path: Value<string>,
  kind: 'file' | 'folder',
): Located<string> {
  const { value, at, field } = path
  const found = findPath(context, value)
  if (!found) {
    const tried = [...new Set(basesOf(context).map((base) => resolve(base, value)))].join(' and ')
    const hint = value.includes('\\') ? '. Write paths with / and not \\' : ''
    context.diagnostics.error(at, `${field}: there is no ${kind} ${value} (tried ${tried})${hint}`)
  } else if (!statSync(found)[kind === 'file' ? 'isFile' : 'isDirectory']()) {
    context.diagnostics.error(at, `${field} must be a ${kind}, and ${found} is not`)
  } else checkBounds(context, found, path)
  return { value: found ?? resolve(context.skillRoot, value), at }
}
