import { dirname } from 'node:path'
import type { CaseContext } from '../suite/types.js'
import type { Located, Place } from '../system/place.js'
import type { Attempt } from './attempt.js'
import { runStep } from './commands.js'

/** Git sets these for its hooks. Left in, they would point a run from a hook at the user's own repository. */
const REPOSITORY_VARIABLE =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES)$/

export function withoutRepository(env: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !REPOSITORY_VARIABLE.test(name)))
}

async function git(attempt: Attempt, args: string[], at: Place, signal: AbortSignal): Promise<string> {
  const env = { ...attempt.env, GIT_CEILING_DIRECTORIES: dirname(attempt.workspace) }
  const { stdout } = await runStep(attempt, { name: `git ${args[0]}`, command: 'git', args, env, at }, signal)
  return stdout.toString()
}

export async function setUpRepository(
  attempt: Attempt,
  { init, remotes, checkout, at }: NonNullable<CaseContext['git']>,
  signal: AbortSignal,
): Promise<void> {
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

export async function applyDiff(attempt: Attempt, diff: Located<string>, signal: AbortSignal): Promise<void> {
  await git(attempt, ['apply', diff.value], diff.at, signal)
}
