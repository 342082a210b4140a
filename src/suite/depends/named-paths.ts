// The files and folders that a command line names.
import { existsSync, statSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { isWithin } from '../../system/confine.js'
import type { CommandTemplate } from '../engine/custom/types.js'
import type { EngineConfig } from '../engine/types.js'
import type { SuiteIdentity } from '../types.js'

export type Roots = Pick<SuiteIdentity, 'file' | 'skillRoot' | 'projectRoot'>

export interface NamedPaths {
  files: string[]
  folders: string[]
}

/** Stands for a variable whose value only an attempt knows. No path has this character. */
const UNKNOWN = '\0'
const REDIRECTION = />+\s*\S+/g
const SHELL_WORD = /"([^"]*)"|'([^']*)'|[^\s"'`;&|()<>=]+/g

export function commandsOf(engine: EngineConfig): CommandTemplate[] {
  if (engine.kind !== 'custom') return []
  return [engine.transport, engine.service].flatMap((each) => (each && 'command' in each ? [each] : []))
}

/** The argument itself, as in `--config=agent.toml` too, and its words in case it is a shell script. */
function candidatesIn(argument: string): string[] {
  const words = [...argument.replace(REDIRECTION, '').matchAll(SHELL_WORD)]
  return [
    argument.replace(/^--?[\w-]+=/, ''),
    ...words.map(([word, double, single]) => double ?? single ?? word),
  ]
}

/** Gives only what lies in the project or the skill root, since an interpreter is no part of the agent. */
export function pathsInArguments({ skillRoot, projectRoot }: Roots, args: string[]): NamedPaths {
  const paths = [...new Set(args.flatMap(candidatesIn).map((word) => resolve(skillRoot, word)))]
    .filter((path) => isWithin(projectRoot, path) || isWithin(skillRoot, path))
    .filter((path) => existsSync(path))
  return {
    files: paths.filter((path) => statSync(path).isFile()),
    folders: paths.filter((path) => statSync(path).isDirectory()),
  }
}

export function pathsInCommands(roots: Roots, engine: EngineConfig): NamedPaths {
  const { skillRoot, file } = roots
  const known: Record<string, string> = {
    skill_dir: skillRoot,
    eval_dir: dirname(file),
    workspace: skillRoot,
  }
  const args = commandsOf(engine)
    .flatMap(({ command, args }) => [command, ...args])
    .map(({ parts }) =>
      parts.map((part) => (typeof part === 'string' ? part : (known[part.name] ?? UNKNOWN))),
    )
  return pathsInArguments(
    roots,
    args.map((parts) => parts.join('')),
  )
}
