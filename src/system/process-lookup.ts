// Finding a program, as the system does when it starts one.
import { accessSync, constants, statSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'

type Variables = Record<string, string | undefined>

export function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK)
    return statSync(file).isFile()
  } catch {
    return false
  }
}

/** Whether a command is a path, and not a name to look up. */
export function isPath(command: string, platform = process.platform): boolean {
  return command.includes('/') || (platform === 'win32' && command.includes('\\'))
}

/** Windows ignores the case of a variable's name, and usually spells this one `Path`. */
function windowsVariable(env: Variables, name: string): string | undefined {
  return Object.entries(env).findLast(([key]) => key.toUpperCase() === name)?.[1]
}

export function searchPath(env: Variables, platform = process.platform): string[] {
  if (platform !== 'win32') return (env.PATH ?? '/usr/bin:/bin').split(':')
  return (windowsVariable(env, 'PATH') ?? '').replaceAll('"', '').split(';')
}

export function findProgram(
  command: string,
  env: Variables,
  platform = process.platform,
): string | undefined {
  const known = windowsVariable(env, 'PATHEXT') ?? '.COM;.EXE;.BAT;.CMD'
  const endings = platform === 'win32' ? [...known.toLowerCase().split(';'), ''] : ['']
  return (isPath(command, platform) ? [''] : searchPath(env, platform))
    .flatMap((folder) => endings.map((ending) => resolve(folder, command + ending)))
    .find(isExecutable)
}

/** Whether a command is a path to an executable, or the name of one on the environment's PATH. */
export function canStart(command: string, env: Variables): boolean {
  return findProgram(command, env) !== undefined
}

/** Bash where there is one, else `sh`. On Windows that is Git's, since the `bash` on PATH is often WSL's. */
export function findShell(env: Variables, platform = process.platform): string {
  if (platform !== 'win32') return findProgram('bash', env, platform) ? 'bash' : 'sh'
  const git = findProgram('git', env, platform)
  const besideGit = git ? ['..', '../..'].map((up) => join(dirname(git), up, 'bin', 'bash.exe')) : []
  return besideGit.find(isExecutable) ?? findProgram('sh', env, platform) ?? 'bash'
}
