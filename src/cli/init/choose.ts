// Which first suite to write: what the options ask for, else what the folder holds.
import { existsSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { BUILT_IN_ENGINES, builtIn, builtInNamed } from '../../suite/engine/names.js'
import { findSkillRoot } from '../../suite/paths.js'
import { UsageError } from '../../system/errors.js'
import { isPythonFile } from '../../system/jobs.js'
import { relativePath } from '../../system/place.js'
import { findPythonAgent, importName, type PythonFunction, pythonAgentIn } from './python.js'
import {
  commandSuite,
  endpointSuite,
  type FirstSuite,
  functionSuite,
  LANGUAGES,
  pythonSuite,
  serviceSuite,
  skillSuite,
  standInModuleSuite,
} from './suites.js'
import type { Survey } from './survey.js'

export type InitOptions = Partial<
  Record<'transport' | 'language' | 'engine' | 'model' | 'module' | 'export' | 'url', string>
>

const TRANSPORTS = ['local', 'http', 'module'] as const
const USUAL_TRANSPORT = { typescript: 'module', node: 'module', python: 'module', other: 'http' } as const

function oneOf<Name extends string>(option: string, given: string, names: readonly Name[]): Name {
  if (names.includes(given as Name)) return given as Name
  throw new UsageError(`--${option} must be ${names.join(' or ')}, but is "${given}"`)
}

function forSkill({ skill }: Survey, { engine = 'claude_code', model }: InitOptions): FirstSuite {
  if (!skill)
    throw new UsageError(
      '--engine and --model are for a skill, and the folder has no SKILL.md with instructions',
    )
  const name = builtInNamed(engine) ?? oneOf('engine', engine, Object.keys(BUILT_IN_ENGINES) as never[])
  if (!model && !builtIn(name).cli) throw new UsageError(`--engine ${name} needs --model`)
  return skillSuite(skill, name, model)
}

function withStandIn(found: Survey, options: InitOptions, evals: string): FirstSuite {
  const usual = options.language || !found.language ? 'local' : USUAL_TRANSPORT[found.language]
  const transport = oneOf('transport', options.transport ?? usual, TRANSPORTS)
  const usualLanguage = found.language === 'python' ? 'python' : 'node'
  const language = oneOf(
    'language',
    options.language ?? usualLanguage,
    Object.keys(LANGUAGES) as (keyof typeof LANGUAGES)[],
  )
  if (transport === 'local') return commandSuite(language)
  if (transport === 'http') return serviceSuite(language)
  return standInModuleSuite(
    evals,
    language === 'node' && found.language === 'typescript' ? 'typescript' : language,
  )
}

export async function chooseSuite(
  evalFile: string,
  found: Survey,
  options: InitOptions,
): Promise<FirstSuite> {
  const { transport, language, engine, model, module, url } = options
  const root = findSkillRoot(evalFile)
  const fromRoot = (path: string): string => relativePath(root, resolve(path))
  const evals = fromRoot(dirname(evalFile))
  const forPython = (agent: PythonFunction): FirstSuite =>
    pythonSuite(evals, fromRoot(agent.file), agent, importName(root, agent.file))
  if ([transport ?? language, engine ?? model, module, url].filter(Boolean).length > 1)
    throw new UsageError(
      'give one of --engine, --module and --url, or --transport and --language for a stand-in agent',
    )
  if (options.export && !module) throw new UsageError('--export needs --module')
  if (module && !existsSync(module)) throw new UsageError(`--module: there is no file ${module}`)
  if (module && isPythonFile(module)) return forPython(pythonAgentIn(resolve(module), options.export))
  if (module) return functionSuite(fromRoot(module), options.export ?? 'default')
  if (url && !/^https?:\/\//i.test(url))
    throw new UsageError(`--url must start with http:// or https://, but is "${url}"`)
  if (url) return endpointSuite(url)
  if (engine || model || (found.skill && !transport && !language)) return forSkill(found, options)
  const own =
    found.language === 'python' &&
    !transport &&
    !language &&
    (await findPythonAgent(dirname(dirname(evalFile))))
  return own ? forPython(own) : withStandIn(found, options, evals)
}
