// Which first suite to write: what the options ask for, else what the folder holds.
import { existsSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { BUILT_IN_ENGINES, builtIn, builtInNamed } from '../../suite/engine/names.js'
import { findSkillRoot } from '../../suite/paths.js'
import { UsageError } from '../../system/errors.js'
import { relativePath } from '../../system/place.js'
import {
  commandSuite,
  endpointSuite,
  type FirstSuite,
  functionSuite,
  LANGUAGES,
  serviceSuite,
  skillSuite,
  standInModuleSuite,
} from './suites.js'
import type { Survey } from './survey.js'

export type InitOptions = Partial<
  Record<'transport' | 'language' | 'engine' | 'model' | 'module' | 'export' | 'url', string>
>

const TRANSPORTS = ['local', 'http', 'module'] as const
const USUAL_TRANSPORT = { typescript: 'module', node: 'module', python: 'local', other: 'http' } as const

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
  const usualLanguage = found.language === 'python' && transport !== 'module' ? 'python' : 'node'
  const language = oneOf(
    'language',
    options.language ?? usualLanguage,
    Object.keys(LANGUAGES) as (keyof typeof LANGUAGES)[],
  )
  if (transport === 'local') return commandSuite(language)
  if (transport === 'http') return serviceSuite(language)
  if (language !== 'node') throw new UsageError('--transport module is for JavaScript and TypeScript')
  return standInModuleSuite(evals, found.language === 'typescript')
}

export function chooseSuite(evalFile: string, found: Survey, options: InitOptions): FirstSuite {
  const { transport, language, engine, model, module, url } = options
  const fromRoot = (path: string): string => relativePath(findSkillRoot(evalFile), resolve(path))
  if ([transport ?? language, engine ?? model, module, url].filter(Boolean).length > 1)
    throw new UsageError(
      'give one of --engine, --module and --url, or --transport and --language for a stand-in agent',
    )
  if (options.export && !module) throw new UsageError('--export needs --module')
  if (module && !existsSync(module)) throw new UsageError(`--module: there is no file ${module}`)
  if (module) return functionSuite(fromRoot(module), options.export ?? 'default')
  if (url && !/^https?:\/\//i.test(url))
    throw new UsageError(`--url must start with http:// or https://, but is "${url}"`)
  if (url) return endpointSuite(url)
  if (engine || model || (found.skill && !transport && !language)) return forSkill(found, options)
  return withStandIn(found, options, fromRoot(dirname(evalFile)))
}
