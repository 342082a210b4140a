// The files and folders that a function agent was seen to read, wherever they lie and whether or not git ignores them.
import { homedir, tmpdir } from 'node:os'
import { relative } from 'node:path'
import { isWithin } from '../../system/confine.js'
import { isSecretFile } from '../../system/credentials.js'
import { foldersUpFrom, realPath } from '../../system/files.js'
import { SYSTEM_TEMPORARY } from '../../system/scratch.js'

/** Packages count by their lockfile, and the system's files are no part of the agent. */
const NOT_THE_AGENTS =
  /[/\\](node_modules|site-packages|dist-packages|__pycache__|\.git|\.evalcase)[/\\]|^\/(proc|sys|dev|etc|run)\//
/** These are a run's workspaces, and the modules that Vitest has compiled. */
const OF_THE_RUN = /^evalcase-(kept|\w{6}-\d+)-|[/\\]\.?[\da-f]{32,}$/

export class FilesRead {
  readonly #read = new Set<string>()
  readonly #written = new Set<string>()
  readonly #earlierOutputs = new Set<string>()
  readonly #temporary = [tmpdir(), ...SYSTEM_TEMPORARY].flatMap((folder) => [folder, realPath(folder)])

  constructor(private readonly projectRoot: string) {}

  #mayCount(file: string): boolean {
    if (NOT_THE_AGENTS.test(file) || isSecretFile(file.replaceAll('\\', '/'))) return false
    // A run changes the folders that hold the project's results and its own workspaces.
    if ([this.projectRoot, ...this.#temporary].some((folder) => isWithin(file, folder))) return false
    if (isWithin(this.projectRoot, file)) return true
    const isOfRun = this.#temporary.some(
      (folder) => isWithin(folder, file) && OF_THE_RUN.test(relative(folder, file)),
    )
    // Tools keep their logins and caches in the home's hidden folders.
    return !isOfRun && !(isWithin(homedir(), file) && relative(homedir(), file).startsWith('.'))
  }

  note(file: string, wasWritten = false): void {
    if (this.#mayCount(file)) (wasWritten ? this.#written : this.#read).add(file)
  }

  /** A run's key is made before the agent is called, so it goes by what an earlier run saw. */
  expectOutputs(files: string[]): void {
    for (const file of files) this.#earlierOutputs.add(file)
  }

  /** The files that it writes and never reads, such as a log, which the guess at its files must leave out. */
  get outputs(): string[] {
    return [...new Set([...this.#earlierOutputs, ...this.#written])].filter((file) => !this.#read.has(file))
  }

  get written(): string[] {
    return [...this.#written]
  }

  /** A file or a folder that the agent also writes is its state, and no part of what it is. */
  get files(): string[] {
    const state = new Set([...this.#written].flatMap(foldersUpFrom))
    return [...this.#read].filter((file) => !state.has(file)).sort()
  }
}
