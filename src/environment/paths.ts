import { posix } from 'node:path'
import type { Environment } from './types.js'

/** A path that a command or a suite gave, as a path of the local workspace. It still has to be confined. */
export function localPath(
  { workspace, environment }: { workspace: string; environment: Environment },
  path: string,
): string {
  const inside = environment.workspace
  if (inside === workspace || !`${path}/`.startsWith(`${inside}/`)) return path
  return posix.join(workspace, path.slice(inside.length))
}
