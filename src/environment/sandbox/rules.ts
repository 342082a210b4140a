// What a command in the sandbox cannot read, and what it can although that lies in a hidden place.
import { existsSync, readdirSync } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { basename, dirname, isAbsolute, join } from 'node:path'
import { homesOf, isPrivateName } from '../../suite/isolation/bounds.js'
import type { SandboxIsolation } from '../../suite/isolation/types.js'
import type { Suite } from '../../suite/types.js'
import { isWithin } from '../../system/confine.js'
import { foldersUpFrom, realPath } from '../../system/files.js'
import { isExecutable, searchPath } from '../../system/process-lookup.js'
import { SuiteView } from '../view.js'
import type { FileRules } from './runtime.js'

/** What the programs of a `bin` or `shims` folder need beside it. The rest, where settings and keys are, stays closed. */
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

async function findPrivate(folder: string, { deep }: { deep: boolean }): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => [])
  const found = entries.map((entry) => {
    const path = join(folder, entry.name)
    // A Python virtual environment is often called `.env`.
    const isPrograms = entry.name === 'node_modules' || (entry.isDirectory() && entry.name.startsWith('.env'))
    if (isPrograms) return []
    return isPrivateName(entry.name) ? [path] : deep && entry.isDirectory() ? findPrivate(path, { deep }) : []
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
  return foldersUpFrom(folder).slice(1)
}

/** The user's own script and its packages, but not its folder, which may hold their documents. */
function scriptAndPackages(script: string): string[] {
  return [script, realPath(script), ...installOf(script).filter((path) => path.endsWith('/node_modules'))]
}

export class ReadRules {
  readonly #closed: string[]
  readonly #open: string[]
  readonly #view: SuiteView
  #privateFiles: string[] = []

  private constructor(
    suite: Suite,
    private readonly isolation: SandboxIsolation,
    needed: string[],
  ) {
    const { roots } = isolation.bounds
    this.#closed = [...new Set([...homesOf(suite.hostEnv), realPath(tmpdir()), realPath('/tmp')])].filter(
      (path) => path !== '/',
    )
    this.#view = new SuiteView(isolation, suite.skillRoot)
    // A folder of PATH in the project or a `node_modules` may have come with the suite, so its links open nothing.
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
    // The roots are real paths, and a command may name them through a link.
    const spelled = [suite.projectRoot, suite.skillRoot].filter((path) => roots.includes(realPath(path)))
    this.#open = this.#opening([
      ...[...roots, ...spelled, ...needed, ...packages],
      ...folders.flatMap(withBeside),
      ...programs.flatMap(installOf),
      ...isolation.usersFiles.flatMap(scriptAndPackages),
    ])
  }

  static async of(suite: Suite, isolation: SandboxIsolation, needed: string[]): Promise<ReadRules> {
    const rules = new ReadRules(suite, isolation, needed)
    rules.#privateFiles = await rules.#findPrivateFiles(realPath(suite.projectRoot))
    return rules
  }

  /** Looks in the suite's folders, and outside the closed places also in the user's project and in each folder above them. */
  async #findPrivateFiles(project: string): Promise<string[]> {
    const own = [...this.isolation.bounds.roots, ...this.isolation.usersFiles.map(realPath)]
    const isReadable = (folder: string): boolean => !this.#isClosed(folder)
    const whole = isReadable(project) && !this.#holdsClosed(project) ? [...own, project] : own
    const above = [project, ...[project, ...own].flatMap(ancestorsOf)].filter(isReadable)
    const found = await Promise.all([
      ...[...new Set(whole)].map((folder) => findPrivate(folder, { deep: true })),
      ...[...new Set(above)].map((folder) => findPrivate(folder, { deep: false })),
    ])
    return [...new Set(found.flat())]
  }

  #isClosed(path: string): boolean {
    return this.#closed.some((closed) => isWithin(closed, realPath(path)))
  }

  #holdsClosed(path: string): boolean {
    return this.#closed.some((closed) => isWithin(realPath(path), closed))
  }

  /** Those of the paths that need a rule, and whose rule would not open a whole closed place. */
  #opening(paths: string[]): string[] {
    const wanted = [...new Set(paths)].filter(
      (path) => existsSync(path) && this.#isClosed(path) && !this.#holdsClosed(path),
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
    const named = isOwn ? this.#opening(scriptAndPackages(program)) : []
    const hidden = this.#view.hiddenFrom(words)
    const privateFiles = this.#privateFiles.filter((file) => !hidden.some((path) => isWithin(path, file)))
    return {
      denyRead: [...this.#closed, ...hidden, ...privateFiles].map(asPattern),
      allowRead: [...this.#open, ...named, ...folders.read, ...folders.write].map(asPattern),
      allowWrite: folders.write,
      denyWrite: RUNTIME_TEMPORARY.filter((path) => existsSync(path)),
    }
  }
}
