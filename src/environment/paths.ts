import { posix } from 'node:path'
import type { Environment, Folders } from './types.js'

/** A path that a command or a suite gave, as a path of the local workspace. It still has to be confined. */
export function localPath(
  { workspace, environment }: { workspace: string; environment: Environment },
  path: string,
): string {
  const inside = environment.workspace
  if (inside === workspace || !`${path}/`.startsWith(`${inside}/`)) return path
  return posix.join(workspace, path.slice(inside.length))
}

/** The shared folders that a command names, which are those that it may also change. */
export function foldersNamedIn({ shared }: Folders, words: string[]): string[] {
  return shared.filter((folder) => words.some((word) => word.includes(folder)))
}

/** The same environment for commands that work in a shared folder, which has one path here and inside. */
export function workingIn(environment: Environment, folder: string): Environment {
  return {
    isolated: environment.isolated,
    workspace: folder,
    run: (command, signal) => environment.run(command, signal),
    connect: (command, signal) => environment.connect(command, signal),
    pull: (signal) => environment.pull(signal),
    close: () => environment.close(),
  }
}
