// Questions to git about the user's own repository. They change nothing, and no suite chooses what they run.
import { execFile } from 'node:child_process'
import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { UsageError } from './errors.js'
import { foldersUpFrom } from './files.js'

/** Git sets these for its hooks. With them it would take any folder for the top of the work tree. */
const HOOK_VARIABLES = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined }

/** A clone can hold a bare repository, whose config would name programs for git to run. */
const NO_PROGRAMS = ['-c', 'safe.bareRepository=explicit', '-c', 'core.fsmonitor=false']

/** Gives undefined when git fails or is not installed. */
export function askGit(cwd: string, args: string[], input = '', variables = {}): Promise<string | undefined> {
  const options = {
    cwd,
    env: { ...process.env, ...HOOK_VARIABLES, ...variables },
    maxBuffer: Number.POSITIVE_INFINITY,
  }
  return new Promise((settle) => {
    const { stdin } = execFile('git', [...NO_PROGRAMS, ...args], options, (error, output) =>
      settle(error ? undefined : output),
    )
    stdin?.on('error', () => {}).end(input)
  })
}

const pathsIn = (output = ''): string[] => output.split('\0').filter(Boolean)

function isInRepository(folder: string): boolean {
  return foldersUpFrom(folder).some((each) => existsSync(join(each, '.git')))
}

/**
 * What git tracks or would add, from the folder. A repository inside it is one entry. Empty when git has nothing to
 * say: outside a repository, or in a folder that it ignores whole.
 */
export async function unignoredEntries(folder: string): Promise<string[]> {
  if (!isInRepository(folder)) return []
  return pathsIn(await askGit(folder, ['ls-files', '-z', '--cached', '--others', '--exclude-standard']))
}

/** Those of the folder's files that git ignores, unless it ignores the whole folder. */
export async function ignoredAmong(folder: string, files: string[]): Promise<Set<string>> {
  if (!isInRepository(folder)) return new Set()
  const answer = await askGit(folder, ['check-ignore', '-z', '--stdin'], files.join('\0'))
  return new Set(answer && (await unignoredEntries(folder)).length > 0 ? pathsIn(answer) : [])
}

async function requireBase(folder: string, ref: string): Promise<void> {
  if (!(await askGit(folder, ['rev-parse', '--verify', '--end-of-options', `${ref}^{commit}`])))
    throw new UsageError(`git has no ref ${ref}. A shallow clone has to fetch it first`)
  if (!(await askGit(folder, ['merge-base', ref, 'HEAD'])))
    throw new UsageError(`HEAD shares no commit with ${ref}. A shallow clone has to fetch more history first`)
}

/** The uncommitted files of the folder's repository, and those committed since `ref`. A rename gives both names. */
export async function changedFiles(folder: string, ref?: string): Promise<string[]> {
  const upwards = await askGit(folder, ['rev-parse', '--show-cdup'])
  if (upwards === undefined) throw new UsageError(`git finds no repository at ${folder}`)
  const top = resolve(folder, upwards.trim())
  if (ref) await requireBase(top, ref)
  const diff = ['diff', '-z', '--name-only', '--no-renames']
  const questions = [
    ['ls-files', '-z', '--others', '--modified', '--exclude-standard'],
    [...diff, '--cached'],
    ...(ref ? [[...diff, `${ref}...HEAD`, '--']] : []),
  ]
  const answers = await Promise.all(questions.map((args) => askGit(top, args)))
  if (answers.includes(undefined)) throw new UsageError(`git cannot list the changes in ${top}`)
  return answers.flatMap((answer) => pathsIn(answer)).map((path) => resolve(top, path))
}
