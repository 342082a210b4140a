// The files that an agent is made of, besides its skill.
import { existsSync, statSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { isWithin } from '../../system/confine.js'
import { type FileSet, setAround, setOfFile } from '../../system/globs.js'
import type { EngineConfig } from '../agent/types.js'
import type { LoadContext } from '../context.js'
import { outputGlobs } from '../skills/load.js'
import { renderKnown } from '../template/parse.js'

/** The files of the project or the skill that a command or its arguments name, as in `--config=agent.toml` too. */
function namedFiles({ skillRoot, projectRoot, evalFile }: LoadContext, engine: EngineConfig): string[] {
  if (engine.kind !== 'custom') return []
  const commands = [engine.transport.kind === 'local' ? engine.transport : undefined, engine.service]
  const known = { skill_dir: skillRoot, eval_dir: dirname(evalFile), workspace: skillRoot }
  return commands
    .flatMap((each) => (each ? [each.command, ...each.args] : []))
    .flatMap((template) => renderKnown(template, known) ?? [])
    .map((word) => resolve(skillRoot, word.replace(/^--?[\w-]+=/, '')))
    .filter((path) => isWithin(projectRoot, path) || isWithin(skillRoot, path))
    .filter((path) => existsSync(path) && statSync(path).isFile())
}

export function agentFilesOf(context: LoadContext, engine: EngineConfig, watch: string[]): FileSet[] {
  const watched = watch
    .map((pattern) => setAround(context.skillRoot, pattern))
    .map((set) => ({
      ...set,
      exclude: ['**/.git', '**/node_modules', ...outputGlobs(set.root, context.outputs)],
      omit: context.suiteFiles,
    }))
  return [...watched, ...namedFiles(context, engine).map(setOfFile)]
}
