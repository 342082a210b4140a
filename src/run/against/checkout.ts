// A repository as it was at a commit, in a temporary folder. Nothing is written to the user's own repository.
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, writeFileSync } from 'node:fs'
import { basename, join, relative, resolve } from 'node:path'
import { isWithin } from '../../system/confine.js'
import { askGit } from '../../system/git-queries.js'
import { type Json, mapStrings } from '../../system/json.js'
import { escapeRegex } from '../../system/regex.js'

const SUBMODULE = /^160000 commit (\w+)\t(.*)$/s

/** The agent cannot be run as it was. The message says why, and what to do about it. */
export class NoBaseline extends Error {}

export interface Revision {
  /** The top of the user's work tree. */
  top: string
  commit: string
}

async function git(cwd: string, args: string[], variables = {}): Promise<string | undefined> {
  return (await askGit(cwd, args, '', variables))?.trim()
}

export async function findRevision(folder: string, ref: string): Promise<Revision> {
  const upwards = await git(folder, ['rev-parse', '--show-cdup'])
  if (upwards === undefined) throw new Error(`${folder} is not in a git repository`)
  const commit = await git(folder, [
    'rev-parse',
    '--verify',
    '--quiet',
    '--end-of-options',
    `${ref}^{commit}`,
  ])
  if (!commit) throw new Error('git knows no such ref. In a shallow clone, fetch it first')
  return { top: resolve(folder, upwards), commit }
}

/**
 * Where a file of today's was at the commit, also if git sees that it was moved. The result is undefined for a new
 * file.
 */
export async function formerPath({ top, commit }: Revision, file: string): Promise<string | undefined> {
  const path = relative(top, file).replaceAll('\\', '/')
  if ((await git(top, ['cat-file', '-e', `${commit}:${path}`])) !== undefined) return file
  // Unlike `git diff`, this never refreshes the user's index.
  const moves = await askGit(top, [
    'diff-index',
    '--cached',
    '-M',
    '--diff-filter=R',
    '--name-status',
    '-z',
    commit,
  ])
  const fields = moves?.split('\0') ?? []
  const at = fields.findIndex((field, index) => index % 3 === 2 && field === path)
  return at < 0 ? undefined : join(top, String(fields[at - 1]))
}

/** Makes `folder` a repository of its own that borrows the user's objects, since builds often ask git for a version. */
async function writeTree({ top, commit }: Revision, folder: string, withLinks: boolean): Promise<void> {
  const places = await git(top, [
    'rev-parse',
    '--absolute-git-dir',
    '--git-common-dir',
    '--show-object-format',
  ])
  const [gitDir = '', common = '', format = ''] = places?.split('\n') ?? []
  const own = join(folder, '.git')
  mkdirSync(folder, { recursive: true })
  await git(folder, ['init', '--quiet', '--template=', `--object-format=${format}`])
  const settings = ['core.sparseCheckout=false', 'core.splitIndex=false', `core.symlinks=${withLinks}`]
  const read = [
    ...settings.flatMap((each) => ['-c', each]),
    'read-tree',
    '--no-recurse-submodules',
    '--reset',
    '-u',
    commit,
  ]
  const variables = { GIT_DIR: gitDir, GIT_WORK_TREE: folder, GIT_INDEX_FILE: join(own, 'index') }
  if ((await git(folder, read, variables)) === undefined)
    throw new NoBaseline(`git cannot check out ${commit.slice(0, 7)} of ${top}. Fetch it first`)
  writeFileSync(join(own, 'HEAD'), `${commit}\n`)
  writeFileSync(join(own, 'objects/info/alternates'), `${resolve(top, common, 'objects')}\n`)
  const shallow = resolve(top, common, 'shallow')
  if (existsSync(shallow)) copyFileSync(shallow, join(own, 'shallow'))
  if (!existsSync(join(folder, '.gitmodules'))) return
  for (const entry of (await askGit(top, ['ls-tree', '-r', '-z', commit]))?.split('\0') ?? []) {
    const [, inner, path] = SUBMODULE.exec(entry) ?? []
    // A submodule that the user has not fetched is empty on both sides.
    if (inner && path && existsSync(join(top, path, '.git')))
      await writeTree({ top: join(top, path), commit: inner }, join(folder, path), withLinks)
  }
}

export class Checkout implements Revision {
  static readonly #all: Checkout[] = []
  readonly #pathInText: RegExp

  private constructor(
    readonly top: string,
    readonly commit: string,
    readonly folder: string,
  ) {
    const [ours, users] = [folder, top].map(escapeRegex)
    this.#pathInText = new RegExp(`(?<![\\w.-])(?:${ours}|${users})(?![\\w.-])`, 'g')
  }

  /** Without `withLinks` a link becomes a plain file, since one in a stranger's history could lead to the user's files. */
  static async create(revision: Revision, scratch: string, withLinks: boolean): Promise<Checkout> {
    // It has the repository's own name, which a skill with no name of its own goes by.
    const folder = join(mkdtempSync(join(scratch, 'against-')), basename(revision.top))
    await writeTree(revision, folder, withLinks)
    const checkout = new Checkout(revision.top, revision.commit, folder)
    Checkout.#all.push(checkout)
    return checkout
  }

  static holding(file: string): Checkout | undefined {
    return Checkout.#all.find(({ folder }) => isWithin(folder, file))
  }

  /** The counterpart of a path in the user's repository. Any other path stays as it is. */
  pathOf(path: string): string {
    const isUsers = isWithin(this.top, path) && !isWithin(this.folder, path)
    return isUsers ? join(this.folder, relative(this.top, path)) : path
  }

  todaysPathOf(path: string): string {
    return isWithin(this.folder, path) ? join(this.top, relative(this.folder, path)) : path
  }

  /** Plain data, with each absolute path into the user's repository leading into the checkout. */
  redirect<T>(data: T): T {
    return mapStrings(data as Json, (text) => text.replace(this.#pathInText, () => this.folder)) as T
  }
}
