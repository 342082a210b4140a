import { existsSync } from 'node:fs'
import { readFile, writeFile } from 'node:fs/promises'
import { dirname, join, resolve } from 'node:path'
import type { CaseContext } from '../suite/case/types.js'
import { confine, readInside, statInside } from '../system/confine.js'
import { asExecutionError, ExecutionError } from '../system/errors.js'
import { LIMITS } from '../system/limits.js'
import type { Located, Place } from '../system/place.js'
import type { Attempt } from './attempt.js'
import { runStep } from './commands.js'

/** Git sets these for its hooks. Left in, they would point a run from a hook at the user's own repository. */
const REPOSITORY_VARIABLE =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES)$/

export function withoutRepository(env: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !REPOSITORY_VARIABLE.test(name)))
}

/** The author and the date are fixed, so that a replay prepares the commit that the agent's recorded ones have as their parent. */
const BASELINE_AUTHOR = Object.fromEntries(
  ['AUTHOR', 'COMMITTER'].flatMap((role) => [
    [`GIT_${role}_NAME`, 'evalcase'],
    [`GIT_${role}_EMAIL`, 'evalcase@localhost'],
    [`GIT_${role}_DATE`, '2000-01-01T00:00:00Z'],
  ]),
)

async function git(attempt: Attempt, args: string[], at: Place, signal: AbortSignal): Promise<string> {
  const { stdout } = await runStep(attempt, { name: `git ${args[0]}`, command: 'git', args, at }, signal)
  return stdout.toString()
}

/** Commits all that the agent starts with, since criteria speak of what changed against HEAD. */
export async function commitBaseline(attempt: Attempt, at: Place, signal: AbortSignal): Promise<void> {
  const env = { ...attempt.env, ...BASELINE_AUTHOR }
  const settings = ['core.hooksPath=/dev/null', 'commit.gpgSign=false', 'gc.auto=0', 'maintenance.auto=false']
  for (const step of [
    ['add', '--all'],
    ['commit', '--quiet', '--allow-empty', '--message=Baseline'],
  ]) {
    const args = [...settings.flatMap((setting) => ['-c', setting]), ...step]
    await runStep(attempt, { name: `git ${step[0]}`, command: 'git', args, env, at }, signal)
  }
}

export async function setUpRepository(
  attempt: Attempt,
  { init, remotes, checkout, at }: NonNullable<CaseContext['git']>,
  signal: AbortSignal,
): Promise<void> {
  checkOwnRepository(attempt.workspace, '.git', { evenIfMissing: true })
  const identity = [
    ['config', 'user.name', 'evalcase'],
    ['config', 'user.email', 'evalcase@localhost'],
  ]
  const steps = [
    ...(init ? [['init', '--quiet'], ...identity] : []),
    ...remotes.map(({ name, url }) => ['remote', 'add', name, url]),
  ]
  for (const args of steps) await git(attempt, args, at, signal)
  if (!checkout) return
  const hasCommits = await git(attempt, ['rev-list', '--all', '--max-count=1'], checkout.at, signal)
  const target = hasCommits ? [checkout.value, '--'] : ['-b', checkout.value]
  await git(attempt, ['checkout', '--quiet', ...target], checkout.at, signal)
}

/**
 * What a patch may have been before an editor or a checkout saved it, the likeliest first. Git ends a hunk's header
 * with LF whatever the files have, so CRLF there means that the patch was converted, and perhaps the fixture too.
 */
function originalsOf(saved: string): string[] {
  const lineEnd = /^@@ [^\n]*\r\n|^diff --git [^\n]*\r\n/m.test(saved) ? '\r\n' : '\n'
  const whole = saved.replace(/^\xef\xbb\xbf/, '') + (saved.endsWith('\n') ? '' : lineEnd)
  return lineEnd === '\n' ? [whole] : [whole.replaceAll('\r\n', '\n'), whole]
}

export async function applyDiff(
  attempt: Attempt,
  { value, at }: Located<string>,
  signal: AbortSignal,
): Promise<void> {
  // Latin-1 keeps the bytes of the patched files, whatever their encoding.
  const saved = await readFile(value, 'latin1')
  if (/^(\xff\xfe|\xfe\xff)/.test(saved)) {
    throw new ExecutionError(`the patch ${value} is UTF-16: save it as UTF-8`, { kind: 'permanent', at })
  }
  const file = join(attempt.privateFolder(), 'apply.diff')
  let failure: unknown
  for (const patch of originalsOf(saved)) {
    await writeFile(file, patch, 'latin1')
    try {
      // A patch that does not fit changes nothing, so the next can be tried.
      return void (await git(attempt, ['apply', '--whitespace=nowarn', file], at, signal))
    } catch (error) {
      if (signal.aborted) throw error
      failure ??= error
    }
  }
  const { message, ...details } = asExecutionError(failure)
  const unfit = /^error: (.+): patch does not apply$/m.exec(details.excerpts[0]?.text ?? '')?.[1]
  const differs = unfit && !saved.includes('\r\n') && hasCrlf(attempt.workspace, unfit)
  throw new ExecutionError(
    differs ? `${message}. ${unfit} has CRLF line ends and the patch has LF` : message,
    details,
  )
}

function hasCrlf(workspace: string, path: string): boolean {
  return (
    Boolean(statInside(workspace, path)?.isFile()) &&
    readInside(workspace, path, LIMITS.checkedFileBytes).includes('\r\n')
  )
}

function isOutside(workspace: string, path: string): boolean {
  try {
    confine(workspace, path)
    return false
  } catch {
    return true
  }
}

function textOf(workspace: string, path: string): string {
  return statInside(workspace, path)?.isFile()
    ? readInside(workspace, path, LIMITS.checkedFileBytes).toString()
    : ''
}

/** The first place outside the workspace that git would go to: by a link, `gitdir:`, `commondir` or `core.worktree`. */
function wayOut(workspace: string, dotGit: string): string | undefined {
  if (isOutside(workspace, dotGit)) return dotGit
  const named = /^gitdir:(.+)/.exec(textOf(workspace, dotGit))?.[1]?.trim()
  const gitDir = named ? resolve(dirname(dotGit), named) : dotGit
  if (isOutside(workspace, gitDir)) return gitDir
  const common = textOf(workspace, join(gitDir, 'commondir')).trim()
  const tree = /^\s*worktree\s*=\s*"?(.+?)"?\s*$/im.exec(textOf(workspace, join(gitDir, 'config')))?.[1]
  return [common, tree, 'objects', 'refs']
    .flatMap((path) => (path ? resolve(gitDir, path) : []))
    .find((path) => isOutside(workspace, path))
}

/**
 * A copied `.git`, at `path` in the workspace, can still lead to the user's own repository, which the agent's git would
 * then change. One that leads nowhere harms nothing, unless git is to work on it.
 */
export function checkOwnRepository(workspace: string, path: string, { evenIfMissing = false } = {}): void {
  const outside = wayOut(workspace, join(workspace, path))
  if (!outside || !(evenIfMissing || existsSync(outside))) return
  const message = `${path} points at a repository outside the workspace (${outside}): use a fixture that is not a worktree or a submodule`
  throw new ExecutionError(message, { kind: 'permanent' })
}
