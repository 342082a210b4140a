import { existsSync, readdir, readdirSync, statSync } from 'node:fs'
import { basename, dirname, join, posix, resolve } from 'node:path'
import picomatch from 'picomatch'
import { isSecretFile } from './credentials.js'
import { relativePath } from './place.js'

/** Files under `root`. A pattern that matches a folder stands for everything in it. */
export interface FileSet {
  root: string
  include: string[]
  exclude: string[]
  /** Absolute paths left out, kept apart from `exclude` because there can be thousands. */
  omit?: ReadonlySet<string>
  /** A whole folder that nobody listed, of which only what git does not ignore counts. `findFiles` does not heed it. */
  guessed?: boolean
  /** Files of secrets, such as `.env.local`, belong to the set only where a pattern of `include` ends in their name. */
  withoutSecrets?: boolean
}

export function isGlob(pattern: string): boolean {
  return /[*?[{]/.test(pattern)
}

export function escapeGlob(path: string): string {
  return path.replace(/[*?[\]{}\\]/g, '\\$&')
}

/** Parentheses, `|` and a leading `!` are plain characters in a suite's globs, but syntax to picomatch. */
function asPicomatch(pattern: string): string {
  return pattern.replace(/[()|]|^!/g, '\\$&')
}

/** `**` alone does not match a name with a line break in it, and `*` does. */
function withContents(patterns: string[], opens: (pattern: string) => boolean = () => true): string[] {
  return patterns
    .map((pattern) => asPicomatch(posix.normalize(pattern).replace(/\/$/, '')))
    .flatMap((pattern) => {
      if (pattern === '.') return ['**/*']
      return pattern.endsWith('**') || opens(pattern) ? [pattern, `${pattern}/**/*`] : [pattern]
    })
}

/** Matches names rather than paths: `*` crosses a slash. */
export function nameMatcher(patterns: string[]): (name: string) => boolean {
  if (patterns.length === 0) return () => false
  const matches = picomatch(patterns.filter(Boolean).map(asPicomatch), { dot: true, bash: true })
  return (name) => patterns.includes(name) || matches(name)
}

function isLeftOut({ root, include, omit, withoutSecrets }: FileSet, path: string): boolean {
  const isNamed = (): boolean =>
    include.some((pattern) => basename(pattern) === basename(path) && pathMatcher([pattern])(path))
  return omit?.has(join(root, path)) || (Boolean(withoutSecrets) && isSecretFile(path) && !isNamed())
}

/** Tells whether an absolute path belongs to the set, whether or not it exists. */
export function setMatcher(set: FileSet): (file: string) => boolean {
  const { root, include, exclude } = set
  const matches = picomatch(withContents(include), { dot: true, ignore: withContents(exclude) })
  return (file) => {
    const path = relativePath(root, file)
    return matches(path) && !isLeftOut(set, path)
  }
}

/** Matches paths from a root. `docs` stands for all that is in the folder, but `docs/*` only for the files directly in it. */
export function pathMatcher(patterns: string[]): (path: string) => boolean {
  if (patterns.length === 0) return () => false
  return picomatch(
    withContents(patterns, (pattern) => !basename(pattern).includes('*')),
    { dot: true },
  )
}

export interface Walk {
  /** Without it, linked folders are not entered. */
  followLinks?: boolean
  /** Whether a pattern stands for all that is in the folders it matches. */
  opens?(pattern: string): boolean
  /** Asked before each folder is read. */
  enters?(folder: string): boolean
}

/** The set's files as sorted paths from its root. */
export async function findFiles(
  set: FileSet,
  { followLinks = true, opens, enters = () => true }: Walk = {},
): Promise<string[]> {
  const { glob } = await import('tinyglobby')
  const read = (
    folder: string,
    options: never,
    done: (error: Error | null, entries: unknown[]) => void,
  ): void => (enters(folder) ? readdir(folder, options, done) : queueMicrotask(() => done(null, [])))
  const found = await glob(withContents(set.include, opens), {
    cwd: set.root,
    ignore: withContents(set.exclude),
    dot: true,
    expandDirectories: false,
    followSymbolicLinks: followLinks,
    fs: { readdir: read as typeof readdir },
  })
  // A pattern that is the exact name of a file means that file, whatever characters it has.
  const named = set.include
    .filter(
      (path) => !followLinks && existsSync(join(set.root, path)) && statSync(join(set.root, path)).isFile(),
    )
    .map((path) => posix.normalize(path))
    .filter((path) => !path.split('/').includes('.git'))
  return [...new Set([...found, ...named])].filter((path) => !isLeftOut(set, path)).sort()
}

/** The set for one glob that may be absolute or climb with `..`, rooted at the glob's own fixed folder. */
export function setAround(base: string, pattern: string): FileSet {
  const segments = pattern.split('/')
  const firstGlob = segments.findIndex(isGlob)
  const fixed = firstGlob === -1 ? segments.length - 1 : firstGlob
  const root = resolve(base, segments.slice(0, fixed).join('/') || (pattern.startsWith('/') ? '/' : '.'))
  return { root, include: [segments.slice(fixed).join('/') || '**'], exclude: [] }
}

export function setOfFile(file: string): FileSet {
  return { root: dirname(file), include: [escapeGlob(basename(file))], exclude: [] }
}

/** The set's folders with nothing in them, as sorted paths from its root. */
export async function findEmptyFolders({ root, include, exclude }: FileSet): Promise<string[]> {
  const { glob } = await import('tinyglobby')
  const options = { cwd: root, ignore: withContents(exclude), dot: true, onlyDirectories: true }
  const folders = await glob(withContents(include), { ...options, expandDirectories: false })
  return folders.filter((folder) => readdirSync(join(root, folder)).length === 0).sort()
}
