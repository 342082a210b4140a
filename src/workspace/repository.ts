// A copied `.git` can still lead to the user's own repository, which the agent's git would then change.
import { existsSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { confine, readInside, statInside } from '../system/confine.js'
import { ExecutionError } from '../system/errors.js'

const MOST_BYTES = 1 << 20

function isOutside(workspace: string, path: string): boolean {
  try {
    confine(workspace, path)
    return false
  } catch {
    return true
  }
}

function textOf(workspace: string, path: string): string {
  return statInside(workspace, path)?.isFile() ? readInside(workspace, path, MOST_BYTES).toString() : ''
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

/** `path` is a `.git` in the workspace. One that leads nowhere harms nothing, unless git is to work on it. */
export function checkOwnRepository(workspace: string, path: string, { evenIfMissing = false } = {}): void {
  const outside = wayOut(workspace, join(workspace, path))
  if (!outside || !(evenIfMissing || existsSync(outside))) return
  const message = `${path} points at a repository outside the workspace (${outside}): use a fixture that is not a worktree or a submodule`
  throw new ExecutionError(message, { kind: 'permanent' })
}
