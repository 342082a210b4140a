// Finds the function of a Python project that looks like its agent. The files are only read, never run.
import { existsSync, readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { findFiles } from '../../system/globs.js'
import { relativePath } from '../../system/place.js'
import { decode } from '../../system/text.js'

export interface PythonFunction {
  file: string
  name: string
  /** Whether it takes the message itself, and so needs a wrapper that picks that from the dict. */
  takesText: boolean
}

/** The likeliest come first. */
const AGENT_NAMES = ['run_agent', 'respond', 'agent', 'answer', 'chat', 'ask', 'reply', 'handle_message']
/** These say so little that they count only in a file named for an agent. */
const VAGUE_NAMES = ['run', 'invoke', 'handle', 'main']
const TEXT_PARAMETER =
  /^(\w+\s*:\s*["']?str\b|(user_)?(prompt|message|msg|question|query|text|input)\s*(=|$))/
const DICT_PARAMETER = /^(\w+\s*:\s*["']?(dict|Dict|Mapping)\b|call\s*$)/
const NOT_THE_APPLICATION = [
  '**/.*',
  '**/{node_modules,site-packages,venv,env,build,tests,test,evals}',
  '**/test_*.py',
]

/** The top-level functions that can be called with one argument, each with that parameter. */
function functionsIn(file: string): { name: string; parameter: string }[] {
  const source = decode(readFileSync(file)).replace(/#.*/g, '')
  return [...source.matchAll(/^(?:async +)?def +([^\W_]\w*) *\((.*?)\) *(?:->[^:]*)?:/gms)].flatMap(
    ([, name = '', list = '']) => {
      const [parameter, ...others] = list
        .replace(/\[.*?\]+|\(.*?\)/gs, '')
        .split(',')
        .map((each) => each.trim())
      return parameter && others.every((each) => /^$|^[*/]|=/.test(each)) ? [{ name, parameter }] : []
    },
  )
}

function likeliest(files: string[]): PythonFunction | undefined {
  const names = [...AGENT_NAMES, ...VAGUE_NAMES]
  const isNamedForAgent = (file: string): boolean => /agent|bot|assistant/i.test(basename(file))
  const rank = ({ file, name }: PythonFunction): number =>
    (isNamedForAgent(file) ? 0 : 100) + names.indexOf(name)
  const found = files.flatMap((file) =>
    functionsIn(file)
      .filter(({ name }) => (isNamedForAgent(file) ? names : AGENT_NAMES).includes(name))
      .filter(({ parameter }) => TEXT_PARAMETER.test(parameter) || DICT_PARAMETER.test(parameter))
      .map(({ name, parameter }) => ({ file, name, takesText: TEXT_PARAMETER.test(parameter) })),
  )
  return found.sort((a, b) => rank(a) - rank(b))[0]
}

export async function findPythonAgent(folder: string): Promise<PythonFunction | undefined> {
  const paths = await findFiles({ root: folder, include: ['**/*.py'], exclude: NOT_THE_APPLICATION })
  return likeliest(paths.map((path) => join(folder, path)))
}

/** The function that `--module` and `--export` name. */
export function pythonAgentIn(file: string, name: string | undefined): PythonFunction {
  const named = functionsIn(file).find((each) => each.name === (name ?? 'main'))
  if (named) return { file, name: named.name, takesText: TEXT_PARAMETER.test(named.parameter) }
  return (name ? undefined : likeliest([file])) ?? { file, name: name ?? 'main', takesText: false }
}

/**
 * The name under which a file in `root` is imported. The result is undefined when it has none, as with a dash in
 * its path.
 */
export function importName(root: string, file: string): string | undefined {
  const path = relativePath(root, file).replace(/(\/__init__)?\.py$/, '')
  const isPackage = existsSync(join(root, 'src/__init__.py'))
  const name = (isPackage ? path : path.replace(/^src\//, '')).replaceAll('/', '.')
  return /^\w+(\.\w+)*$/.test(name) ? name : undefined
}
