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

function argumentsOf({ skillRoot, file }: Roots, engine: EngineConfig): string[] {
  const known: Record<string, string> = {
    skill_dir: skillRoot,
    eval_dir: dirname(file),
    workspace: skillRoot,
  }
  return commandsOf(engine)
    .flatMap(({ command, args }) => [command, ...args])
    .map(({ parts }) =>
      parts.map((part) => (typeof part === 'string' ? part : (known[part.name] ?? UNKNOWN))).join(''),
    )
}

export function pathsInCommands(roots: Roots, engine: EngineConfig): NamedPaths {
  return pathsInArguments(roots, argumentsOf(roots, engine))
}

const INTERPRETER =
  /(^|[\s/;&|(])(node|tsx|bun|deno|npx|python[\d.]*|uv|ruby|perl|php|(ba)?sh)\s(?!-\w*[ce]\s)/

/** Gives the files that a command line names if it starts one of them. One that only prints or lists them needs none. */
export function filesStartedBy(roots: Roots, engine: EngineConfig): string[] {
  const args = argumentsOf(roots, engine)
  const isOwnProgram = pathsInArguments(roots, args.slice(0, 1)).files.length > 0
  return isOwnProgram || INTERPRETER.test(args.join(' ')) ? pathsInArguments(roots, args).files : []
}
