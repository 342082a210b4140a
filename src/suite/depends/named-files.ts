// The files that a script, a module or a skill's text names. No code is run to find them.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { isWithin } from '../../system/confine.js'
import { findFiles } from '../../system/globs.js'
import { decode } from '../../system/text.js'
import { modulesNamedIn } from './python-imports.js'

const LARGEST_READ = 2 ** 20

const PROGRAM_ENDINGS =
  'js,jsx,cjs,mjs,ts,tsx,cts,mts,py,rb,php,pl,go,rs,java,kt,cs,c,cc,cpp,h,swift,vue,svelte'
const SOURCE_ENDINGS = `${PROGRAM_ENDINGS},sh,bash,ps1`
export const SOURCE_GLOB = `**/*.{${SOURCE_ENDINGS}}`

const endsIn = (endings: string) => (file: string) =>
  endings.split(',').some((each) => file.endsWith(`.${each}`))
export const isSource = endsIn(SOURCE_ENDINGS)
/** A program names a file in quotes. A shell script and prose do so in any word. */
const isProgram = endsIn(PROGRAM_ENDINGS)

const QUOTED = /(["'`])([^"'`\n]{1,200})\1/g
/** What comes before a variable may be a folder. What comes after one is tried from the script's own folder. */
const VARIABLE = /\$\{[^}\n]*\}|\$\w+/g
/** A path that code puts together, as in `join(here, 'data', 'a.json')` or `HERE / "data"`, unless it is the workspace's. */
const JOINED =
  /(?:\b(?:join|resolve)\(([^"'`\n,]{0,80}),|(\S{1,80})(?: \/|\/(?=["']\w)))((?:[ ,/]*["'][^"'\n]{1,200}["'])+)/g
const WORD = /[\p{L}\p{N}_@+./-]+/gu

/** An import may leave the ending out, or say `.js` for a TypeScript file. */
function spellingsOf(name: string): string[] {
  if (!name.startsWith('.')) return [name]
  const stem = name.replace(/\.[cm]?js$/, '')
  return [
    name,
    ...['.ts', '.js', '.mts', '.mjs', '.json', '/index.ts', '/index.js'].map((ending) => stem + ending),
  ]
}

export function textOf(file: string): string {
  const stats = statSync(file, { throwIfNoEntry: false })
  return stats?.isFile() && stats.size <= LARGEST_READ ? decode(readFileSync(file)) : ''
}

export const wordsOf = (text: string): string[] =>
  (text.match(WORD) ?? []).map((word) => word.replace(/\.+$/, ''))

const isPath = (name: string): boolean => /[./]/.test(name) && /\w/.test(name) && !name.includes('\0')

function joinedIn(code: string): string[] {
  return [...code.matchAll(JOINED)]
    .filter(([, first, left]) => !/workspace/i.test(first ?? left ?? ''))
    .map(([, , , parts = '']) => ['.', ...[...parts.matchAll(QUOTED)].map(([, , part]) => part)].join('/'))
}

function namesIn(file: string): string[] {
  const text = textOf(file).replace(VARIABLE, '\t')
  const quoted = [...text.matchAll(QUOTED)].flatMap(([, , name = '']) => name.split(/\t|\{\w*\}/))
  // A quoted command line names the script that it runs.
  const words = isProgram(file)
    ? [...quoted.flatMap((name) => name.match(WORD) ?? []).filter(isSource), ...joinedIn(text)]
    : wordsOf(text)
  const paths = [...quoted, ...words].filter(isPath)
  return [
    ...paths.map((name) => name.replace(/^\/+/, '')).flatMap(spellingsOf),
    ...(file.endsWith('.py')
      ? modulesNamedIn(text).flatMap((path) => [`${path}.py`, `${path}/__init__.py`])
      : []),
  ]
}

/** Gives the files and folders that a file names, from its own folder or from one of `bases`. */
export function pathsNamedIn(file: string, bases: string[]): string[] {
  const names = [...new Set(namesIn(file))]
  const paths = [dirname(file), ...bases].flatMap((base) => names.map((name) => resolve(base, name)))
  return [...new Set(paths)].filter((path) => existsSync(path))
}

/** The end of a name that code works out, as in `${id}.txt` or `name + '.txt'`. */
const COMPUTED_NAME = /(?:\}|\$\w+|\+ *["'])([\w.-]*\.\w+)["'`\s]/g

/** Gives the files beside `file` whose names its code may work out. */
export function filesComputedIn(file: string): string[] {
  const endings = [...textOf(file).matchAll(COMPUTED_NAME)].map(([, ending = '']) => ending)
  return (endings.length > 0 ? readdirSync(dirname(file)) : [])
    .filter((name) => !isSource(name) && endings.some((ending) => name.endsWith(ending)))
    .map((name) => resolve(dirname(file), name))
}

/** Gives the files and folders that a prompt or an argument names, from one of `bases`. */
export function pathsNamedInProse(text: string, bases: string[]): string[] {
  return [...new Set(wordsOf(text))]
    .filter(isPath)
    .flatMap((name) => bases.map((base) => resolve(base, name)))
    .filter((path) => existsSync(path))
}

/** Code that starts a program or works out what to import uses source files that no import shows. */
const RUNS_OTHER_CODE =
  /\b(child_process|worker_threads|execa|subprocess)\b|\bimport\((?!\s*(["'])[^"']*\2\s*[,)])/

/** Gives the source files that such code names, or that lie in a folder that it names, unless that holds `suiteFile`. */
export async function sourcesRunBy(files: string[], bases: string[], suiteFile: string): Promise<string[]> {
  const runsCode = (file: string): boolean => isSource(file) && RUNS_OTHER_CODE.test(textOf(file))
  const named = new Set(files.filter(runsCode).flatMap((file) => pathsNamedIn(file, bases)))
  const found: string[] = []
  for (const root of named) {
    if (
      isWithin(root, suiteFile) ||
      !bases.some((base) => isWithin(base, root)) ||
      root.includes('node_modules')
    )
      continue
    const set = { root, include: [SOURCE_GLOB], exclude: ['**/{node_modules,.venv,venv}'] }
    found.push(
      ...(statSync(root).isDirectory() ? (await findFiles(set)).map((path) => resolve(root, path)) : [root]),
    )
  }
  return found.filter(isSource).sort()
}

/** Gives the entries, the paths that they name and that `counts` accepts, the paths that those name, and so on. */
export function pathsReachedFrom(
  entries: string[],
  bases: string[],
  counts: (path: string) => boolean,
): string[] {
  const reached = new Set(entries)
  for (const file of reached) {
    const isText = isSource(file) || file.endsWith('.md') || entries.includes(file)
    for (const path of isText ? pathsNamedIn(file, bases) : []) if (counts(path)) reached.add(path)
  }
  return [...reached]
}
