// What a command in the sandbox cannot read, and what it can although that lies in a hidden place.
import { existsSync, readdirSync } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { basename, dirname, isAbsolute, join } from 'node:path'
import { homesOf, isPrivateName, realPath } from '../../suite/isolation/bounds.js'
import type { SandboxIsolation } from '../../suite/isolation/types.js'
import type { Suite } from '../../suite/types.js'
import { isWithin } from '../../system/confine.js'
import { isExecutable, searchPath } from '../../system/process-lookup.js'
import { SuiteView } from '../view.js'
import type { FileRules } from './protocol.js'

/** What installers and version managers keep beside a folder of programs. Their settings and keys are not among it. */
const BESIDE_PROGRAMS = [
  'lib',
  'lib64',
  'libexec',
  'include',
  'versions',
  'version',
  'installs',
  'pyvenv.cfg',
]

/** The runtime lets every command write here, where one attempt would reach another. */
const RUNTIME_TEMPORARY = ['/tmp/claude', '/private/tmp/claude']

/** The runtime takes a path with these characters for a pattern, and has no escape. `?` matches each of them. */
function asPattern(path: string): string {
  return path.replace(/[*[\]]/g, '?')
}

async function findPrivate(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => [])
  const found = entries.map((entry) => {
    const path = join(folder, entry.name)
    // A Python virtual environment is often called `.env`.
    const isPrograms = entry.name === 'node_modules' || (entry.isDirectory() && entry.name.startsWith('.env'))
    if (isPrograms) return []
    return isPrivateName(entry.name) ? [path] : entry.isDirectory() ? findPrivate(path) : []
  })
  return (await Promise.all(found)).flat()
}

function withBeside(folder: string): string[] {
  const beside = /^(bin|shims)$/.test(basename(folder)) ? BESIDE_PROGRAMS : []
  return [folder, ...beside.map((name) => join(dirname(folder), name))]
}

/** An npm package finds what it needs anywhere in its `node_modules`. */
function installOf(program: string): string[] {
  const real = realPath(program)
  return [real, ...withBeside(/^.*?\/node_modules(?=\/)/.exec(real)?.[0] ?? dirname(real))]
}

function linksIn(folder: string): string[] {
  const entries = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isSymbolicLink())
  return entries.map(({ name }) => join(folder, name)).filter(isExecutable)
}

function ancestorsOf(folder: string): string[] {
  return folder === dirname(folder) ? [] : [dirname(folder), ...ancestorsOf(dirname(folder))]
}

export class ReadRules {
  readonly #closed: string[]
  readonly #open: string[]
  readonly #view: SuiteView

  private constructor(
    suite: Suite,
    private readonly isolation: SandboxIsolation,
    private readonly privateFiles: string[],
    needed: string[],
  ) {
    const { roots } = isolation.bounds
    this.#closed = [...new Set([...homesOf(suite.hostEnv), realPath(tmpdir()), realPath('/tmp')])].filter(
      (path) => path !== '/',
    )
    this.#view = new SuiteView(isolation, suite.skillRoot)
    // Links in the project, and in any `node_modules` above it, may have come with the suite: they open nothing.
    const isUsers = (path: string): boolean =>
      isAbsolute(path) && !path.endsWith('node_modules/.bin') && !roots.some((root) => isWithin(root, path))
    const folders = searchPath(suite.hostEnv).filter((folder) => isUsers(folder) && existsSync(`${folder}/.`))
    const programs = [
      process.execPath,
      ...folders.filter((folder) => this.#isClosed(folder)).flatMap(linksIn),
    ]
    const packages = roots
      .flatMap(ancestorsOf)
      .map((folder) => join(folder, 'node_modules'))
      .filter((path) => realPath(path) === path)
    const spelled = [suite.projectRoot, suite.skillRoot].filter((path) => roots.includes(realPath(path)))
    this.#open = this.#opening([
      ...[...roots, ...spelled, ...needed, ...packages],
      ...folders.flatMap(withBeside),
      ...programs.flatMap(installOf),
    ])
  }

  static async of(suite: Suite, isolation: SandboxIsolation, needed: string[]): Promise<ReadRules> {
    const found = await Promise.all(isolation.bounds.roots.map(findPrivate))
    return new ReadRules(suite, isolation, found.flat(), needed)
  }

  #isClosed(path: string): boolean {
    return this.#closed.some((closed) => isWithin(closed, realPath(path)))
  }

  /** Those of the paths that need a rule, and whose rule would not open a whole closed place. */
  #opening(paths: string[]): string[] {
    const holdsClosed = (path: string): boolean =>
      this.#closed.some((closed) => isWithin(realPath(path), closed))
    const wanted = [...new Set(paths)].filter(
      (path) => existsSync(path) && this.#isClosed(path) && !holdsClosed(path),
    )
    return wanted.filter((path) => !wanted.some((other) => other !== path && isWithin(other, path)))
  }

  /** `program` is where the command's program was found, if it was. */
  forCommand(
    words: string[],
    program: string | undefined,
    folders: { read: string[]; write: string[] },
  ): FileRules {
    const { imposed, bounds } = this.isolation
    const isOwn = program && !imposed && !bounds.roots.some((root) => isWithin(root, realPath(program)))
    // Only the file and its package: an agent's script may lie among the user's documents.
    const named = isOwn
      ? this.#opening([program, ...installOf(program).filter((path) => path.endsWith('/node_modules'))])
      : []
    const hidden = this.#view.hiddenFrom(words)
    const privateFiles = this.privateFiles.filter((file) => !hidden.some((path) => isWithin(path, file)))
    return {
      denyRead: [...this.#closed, ...hidden, ...privateFiles].map(asPattern),
      allowRead: [...this.#open, ...named, ...folders.read, ...folders.write].map(asPattern),
      allowWrite: folders.write,
      denyWrite: RUNTIME_TEMPORARY.filter((path) => existsSync(path)),
    }
  }
}
