// What git does not have, and a checkout needs all the same: installed packages, and ignored files such as `.env`.
import fs from 'node:fs'
import { cp } from 'node:fs/promises'
import { basename, dirname, join, relative, resolve } from 'node:path'
import { ALL_LOCKFILES } from '../../suite/depends/lockfiles.js'
import { isWithin } from '../../system/confine.js'
import { foldersUpFrom } from '../../system/files.js'
import { askGit } from '../../system/git-queries.js'
import type { Checkout } from './checkout.js'

const BUILD_FOLDER =
  /^(dist|build|out|target|coverage|__pycache__|\.(next|nuxt|output|svelte-kit|turbo|evalcase))$/
const CODE_FILE = /\.([cm]?[jt]sx?|py[cd]?|jar|class|dll|exe|so|node|wasm|tsbuildinfo)$/
/** A larger file is linked, since it is likely a model or an index that is only read. */
const LARGEST_COPY = 32 * 2 ** 20

const isPackages = (path: string): boolean => basename(path) === 'node_modules'
const isVirtualEnv = (path: string): boolean => fs.existsSync(join(path, 'pyvenv.cfg'))
const isThere = (path: string): boolean => fs.lstatSync(path, { throwIfNoEntry: false }) !== undefined

/** An ignored folder may hold another user's files, such as a database's, which today's agent cannot read either. */
function readableStats(path: string): fs.Stats | undefined {
  try {
    fs.accessSync(path, fs.constants.R_OK)
    return fs.lstatSync(path)
  } catch {
    return undefined
  }
}

function isBuildOutput(path: string, stats: fs.Stats): boolean {
  const isCompiled = (stats.mode & 0o111) !== 0 && !basename(path).includes('.')
  return BUILD_FOLDER.test(basename(path)) || (stats.isFile() && (isCompiled || CODE_FILE.test(path)))
}

function link(target: string, path: string): void {
  if (!isThere(path)) fs.symlinkSync(target, path, 'junction')
}

/** The first lockfile, in these folders of today's or above them, that is not as the checkout has it. */
export function changedLockfile(checkout: Checkout, folders: string[]): string | undefined {
  const read = (file: string): string => (fs.existsSync(file) ? fs.readFileSync(file, 'latin1') : '')
  return [...new Set(folders.flatMap(foldersUpFrom))]
    .filter((folder) => isWithin(checkout.top, folder))
    .flatMap((folder) => ALL_LOCKFILES.map((name) => join(folder, name)))
    .find((file) => read(file) !== read(checkout.pathOf(file)))
}

export class UntrackedFiles {
  /** Ignored code was built from today's source, so it is never given to the checkout. */
  readonly #built: string[] = []
  readonly #installed: string[] = []

  /** `outputs` are the paths that runs write. */
  constructor(
    private readonly checkout: Checkout,
    private readonly outputs: string[],
  ) {}

  isBuilt(file: string): boolean {
    return this.#built.some((path) => isWithin(path, file))
  }

  #shouldCopy(path: string, copy: string, mayLink: boolean): boolean {
    const { checkout, outputs } = this
    const isOurs = isWithin(path, checkout.folder) || outputs.some((output) => isWithin(output, path))
    const stats = isOurs || basename(path) === '.git' ? undefined : readableStats(path)
    if (!stats) return false
    const isInstalled = isPackages(path) || isVirtualEnv(path)
    if (isInstalled || isBuildOutput(path, stats)) {
      const kept = isInstalled ? this.#installed : this.#built
      kept.push(path)
      return false
    }
    const there = fs.lstatSync(copy, { throwIfNoEntry: false })
    if (there || stats.isDirectory()) return stats.isDirectory() && (there?.isDirectory() ?? true)
    if (!mayLink || stats.size <= LARGEST_COPY) return stats.isFile() || stats.isSymbolicLink()
    fs.mkdirSync(dirname(copy), { recursive: true })
    link(path, copy)
    return false
  }

  /** They are copies, so that what the baseline writes stays in the checkout. */
  async copyIgnored(mayLink: boolean): Promise<void> {
    const { checkout } = this
    const others = ['--others', '--ignored', '--exclude-standard', '--exclude=node_modules', '--exclude=.env']
    const listed = await askGit(checkout.top, ['ls-files', '-z', '--directory', ...others])
    for (const entry of listed?.split('\0').filter(Boolean) ?? []) {
      const path = resolve(checkout.top, entry)
      const filter = (from: string, to: string): boolean => this.#shouldCopy(from, to, mayLink)
      await cp(path, checkout.pathOf(path), { recursive: true, verbatimSymlinks: true, filter })
    }
  }

  #missing(): string[] {
    const isMissing = (path: string): boolean => fs.existsSync(dirname(path)) && !isThere(path)
    return this.#installed.filter((path) => isMissing(this.checkout.pathOf(path)))
  }

  /** A set-up command needs copies, since it could write through a link into the user's own packages. */
  async copyPackages(): Promise<void> {
    const options = { recursive: true, verbatimSymlinks: true, mode: fs.constants.COPYFILE_FICLONE }
    for (const path of this.#missing().filter(isPackages))
      await cp(fs.realpathSync(path), this.checkout.pathOf(path), options)
  }

  /** Each package has its own link, since one of the repository's own must lead to its code in the checkout. */
  #linkPackages(from: string, to: string): void {
    fs.mkdirSync(to)
    for (const name of fs.readdirSync(from).filter((each) => fs.existsSync(join(from, each)))) {
      const real = fs.realpathSync(join(from, name))
      const isInstalled = relative(this.checkout.top, real).split(/[\\/]/).includes('node_modules')
      if (name.startsWith('@') || name === '.bin') this.#linkPackages(join(from, name), join(to, name))
      else link(isInstalled ? real : this.checkout.pathOf(real), join(to, name))
    }
  }

  /** Gives the checkout today's packages wherever it has none of its own. */
  linkInstalled(): void {
    const { checkout } = this
    for (const path of this.#missing()) {
      if (isThere(checkout.pathOf(path))) continue
      if (isPackages(path)) this.#linkPackages(path, checkout.pathOf(path))
      else link(path, checkout.pathOf(path))
    }
    const above = foldersUpFrom(dirname(checkout.top))
      .map((folder) => join(folder, 'node_modules'))
      .find(fs.existsSync)
    if (above) link(above, join(dirname(checkout.folder), 'node_modules'))
  }
}
