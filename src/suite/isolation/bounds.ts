// Which files of this machine belong to a suite, and which are the user's own.
import { existsSync } from 'node:fs'
import { homedir, userInfo } from 'node:os'
import { dirname, join, relative, sep } from 'node:path'
import { isWithin } from '../../system/confine.js'
import { isSecretFile } from '../../system/credentials.js'
import { realPath } from '../../system/files.js'
import type { LoadContext } from '../context.js'
import type { Value } from '../yaml/value.js'
import type { Bounds } from './types.js'
import { isImposed, isUsersOwn } from './variables.js'

/** Keys, a repository's history and stored results. */
export function isPrivateName(name: string): boolean {
  return isSecretFile(name) || /^\.(git|evalcase)$/i.test(name)
}

function accountHome(): string {
  try {
    return userInfo().homedir
  } catch {
    // A container's user may have no account.
    return homedir()
  }
}

/** Where `HOME` is set to another folder, the account's own still holds the user's keys. */
export function homesOf(env: Record<string, string>): string[] {
  return [...new Set([env.HOME ?? '', homedir(), accountHome()].filter(Boolean).map(realPath))]
}

/** The repository that holds the skill, where that is a folder of the project, and else the project. */
function cloneOf(folder: string, project: string): string {
  return folder === project || existsSync(join(folder, '.git')) ? folder : cloneOf(dirname(folder), project)
}

export function boundsOf({ projectRoot, skillRoot, evalFile, env, options }: LoadContext): Bounds {
  const [project, skill, folder] = [realPath(projectRoot), realPath(skillRoot), realPath(dirname(evalFile))]
  const homes = homesOf(env)
  // The project counts only when it holds the skill. Under --environment, a clone inside it gets only its own folder.
  const around = isWithin(project, skill) ? [isImposed(options) ? cloneOf(skill, project) : project] : []
  const candidates = new Set([...around, skill, folder])
  const safe = [...candidates].filter((root) => !homes.some((home) => isWithin(root, home)))
  const roots = safe.filter((root) => !safe.some((other) => other !== root && isWithin(other, root)))
  return { roots, suiteFolder: [project, skill].some((root) => isWithin(folder, root)) ? undefined : folder }
}

/** Why a path, with its links followed, is not the suite's to use. */
export function claimAgainst(
  { roots, suiteFolder }: Bounds,
  path: string,
): 'outside' | 'private' | undefined {
  const real = realPath(path)
  const root = roots.find((each) => isWithin(each, real))
  if (!root) return 'outside'
  // A fixture may have a `.git` or a `.env` of its own.
  const names =
    suiteFolder && isWithin(suiteFolder, real)
      ? relative(suiteFolder, real).split(sep).slice(0, 1)
      : relative(root, real).split(sep)
  return names.some(isPrivateName) ? 'private' : undefined
}

/** Reports a path by which a suite that the user isolates would carry the user's own files inside. */
export function checkBounds(
  context: LoadContext,
  found: string,
  { field, at }: Pick<Value, 'field' | 'at'>,
): void {
  const { options, diagnostics } = context
  const claim = isImposed(options) && !isUsersOwn(options, at) && claimAgainst(boundsOf(context), found)
  if (!claim) return
  const why = claim === 'outside' ? 'is outside the project' : 'may hold your keys'
  diagnostics.error(
    at,
    `${field} is refused under --environment ${options.environment}: ${realPath(found)} ${why}`,
  )
}
