// The parts of a case's key, which is the one answer to "has this changed?". Replay, --resume and compare use their
// digests (run/fingerprint.ts). Watch mode and --changed ask which of them a changed file belongs to (affected.ts).
import { basename, dirname, isAbsolute } from 'node:path'
import { isSecretName, secretsIn } from '../../system/credentials.js'
import { isPythonFile } from '../../system/jobs.js'
import { isObject, type JsonObject } from '../../system/json.js'
import { Masker } from '../../system/mask.js'
import type { BrokenCase, Case } from '../case/types.js'
import { readDotEnv } from '../dotenv.js'
import type { EngineConfig } from '../engine/types.js'
import type { SuiteEnvironment } from '../isolation/types.js'
import { isBroken, type Suite, type SuiteIdentity } from '../types.js'
import {
  agentDependencies,
  agentModuleOf,
  caseDefinition,
  caseDependencies,
  type Dependencies,
  dotEnvFiles,
  gradingDependencies,
  loadedDotEnvFiles,
} from './dependencies.js'

/**
 * `agent` decides who answers and `task` what is asked, so a change to either makes a recording stale. `checks` decides
 * how an answer is graded. `run` decides only whether and how often a case runs, or how its verdict counts.
 */
const SUITE_FIELDS = {
  agent: ['engine', 'beforeEach'],
  run: ['name', 'parallelism', 'retry', 'variants', 'against', 'gate', 'formats', 'skills', 'agentFiles'],
} as const
const CASE_FIELDS = {
  task: ['id', 'form', 'vars', 'history', 'scenario', 'context', 'maxTurns', 'mcpServers', 'trigger'],
  checks: ['expect', 'judges'],
  run: [
    'title',
    'tags',
    'skip',
    'knownFailure',
    'required',
    'timeLimit',
    'trials',
    'minPassRate',
    'artifactGlobs',
    'collectsChanges',
  ],
} as const

/** These are derived from other fields, or `Parts` counts them in a way of their own. */
type SuiteApart =
  | keyof SuiteIdentity
  | keyof SuiteEnvironment
  | 'simulator'
  | 'hasWatchGlobs'
  | 'secretFiles'
  | 'imports'
  | 'python'
  | 'caseSources'
  | 'cases'
type CaseApart = 'turns' | 'row' | 'files' | 'at' | 'listedAt'

type Lists = Record<string, readonly string[]>
type Listed<T, L extends Lists> = Record<Exclude<keyof T, L[keyof L][number] | SuiteApart | CaseApart>, never>

/** A new field of a suite or a case is a type error at each call of this, until one of the lists above has it. */
function fieldsOf<T, L extends Lists>(data: T & Listed<T, L>, lists: L, part: keyof L): unknown[] {
  return (lists[part] ?? []).map((name) => data[name as keyof T])
}

/** Gives a function from loaded data to a text that is the same wherever the data is written and whoever pays. */
export function describerOf(suite: Suite): (data: unknown) => string {
  const sources = new Set([suite.file, ...suite.cases.flatMap(caseDefinition)])

  // A user's own data, such as the arguments of a tool, can have the shape of a place too.
  const isPlace = (key: string, value: unknown): boolean =>
    isObject(value) &&
    typeof value.file === 'string' &&
    typeof value.line === 'number' &&
    typeof value.column === 'number' &&
    (sources.has(value.file) || (key === 'at' && isAbsolute(value.file)))

  function essentials(key: string, value: unknown): unknown {
    if (value instanceof Set || key === 'isDefault' || isPlace(key, value)) return undefined
    if (!isObject(value)) return value
    if (key === 'places' && Object.values(value).every((each) => isPlace('at', each))) return undefined
    if (key !== 'connection') return value
    const { apiKey, keyIsToken, price, baseUrlIsWritten, ...whoAnswers } = value as JsonObject
    return whoAnswers
  }

  // The project's own path is left out, so that two checkouts of it agree.
  const root = JSON.stringify(suite.projectRoot).slice(0, -1)
  return (data) =>
    JSON.stringify(data, essentials).replaceAll(`${root}"`, '"\0"').replaceAll(`${root}/`, '"\0/')
}

/** Hides the secrets that come from the user's environment. What a suite spells out counts, whatever its name. */
export function maskerOfKeys({ secrets, hostEnv, declaredEnv }: Suite): Masker {
  const inherited = Object.entries(hostEnv).flatMap(([name, value]) => (name in declaredEnv ? [] : [value]))
  return new Masker(secrets.filter((secret) => inherited.some((value) => value.includes(secret))))
}

/** Any variable that reaches `custom.env` is masked, but one such as the agent's mode is part of what the agent is. */
export function engineVariables(engine: EngineConfig): unknown[] {
  return engine.kind === 'custom' ? Object.entries(engine.env).filter(([name]) => !isSecretName(name)) : []
}

function variablesIn(file: string): [string, string][] {
  try {
    return Object.entries(readDotEnv(dirname(file), basename(file)))
  } catch {
    // An agent could not read it either.
    return []
  }
}

/** The variables of `.env` and its like, as the agent gets them and without their secrets. */
export function dotEnvVariables(suite: Suite, files = dotEnvFiles(suite)): string[][] {
  const loaded = loadedDotEnvFiles(suite)
  return files
    .flatMap((file) =>
      variablesIn(file).map(([name, written]) => [name, loaded.includes(file) ? suite.env[name] : written]),
    )
    .filter(([name = '']) => !isSecretName(name) && !name.startsWith('EVALCASE_'))
    .map(([name = '', value = '']) => [name, new Masker(secretsIn(name, value)).text(value)])
    .sort()
}

/** Where commands run, without what only says how to get there. */
function environmentOf({
  isolation,
  hasOwnHome,
  sharesUserSettings,
  declaredEnv,
  setupSteps,
}: Suite): unknown[] {
  const container = isolation &&
    isolation.type !== 'sandbox' && [isolation.image, isolation.mount, isolation.entrypoint]
  return [
    declaredEnv,
    setupSteps,
    hasOwnHome,
    sharesUserSettings,
    isolation?.type,
    isolation?.hosts,
    container,
  ]
}

/** Some settings, and the files that go with them. */
export interface Part extends Dependencies {
  /** It is the same for settings that mean the same, and for a new key that pays for the same agent. */
  settings: string
}

export class Parts {
  readonly agent: Part
  readonly #describe: (data: unknown) => string
  readonly #keys: Masker

  constructor(private readonly suite: Suite) {
    this.#describe = describerOf(suite)
    this.#keys = maskerOfKeys(suite)
    const python = isPythonFile(agentModuleOf(suite) ?? '') ? [suite.python.command] : []
    const variables = [engineVariables(suite.engine), dotEnvVariables(suite), environmentOf(suite), ...python]
    this.agent = {
      ...agentDependencies(suite),
      settings: this.#text(fieldsOf(suite, SUITE_FIELDS, 'agent'), variables),
    }
  }

  #text(data: unknown, unmasked?: unknown): string {
    return this.#keys.text(this.#describe(data)) + (unmasked ? this.#describe(unmasked) : '')
  }

  /** What the case asks of any agent. The turns' gates are not part of it, since a replay applies them again. */
  task(evalCase: Case): Part {
    const { turns, scenario } = evalCase
    const messages = turns.map(({ gate, timeLimit, ...asked }) => asked)
    const simulator = (scenario || turns.some(({ simulated }) => simulated)) && this.suite.simulator
    return {
      ...caseDependencies(evalCase),
      settings: this.#text([fieldsOf(evalCase, CASE_FIELDS, 'task'), messages, simulator]),
    }
  }

  checks(evalCase: Case): Part {
    const { judges, turns, row } = evalCase
    const gates = turns.map(({ gate }) => gate)
    const variables = judges.flatMap((judge) => ('engine' in judge ? engineVariables(judge.engine) : []))
    return {
      ...gradingDependencies(this.suite, evalCase),
      settings: this.#text([fieldsOf(evalCase, CASE_FIELDS, 'checks'), gates, row?.values], variables),
    }
  }

  /** All the settings of a case. Watch mode runs it again also when those change that belong to no digest. */
  settings(evalCase: Case | BrokenCase): string {
    const shared = this.agent.settings + this.#describe(fieldsOf(this.suite, SUITE_FIELDS, 'run'))
    if (isBroken(evalCase)) return shared + this.#describe(evalCase)
    const run = this.#describe([fieldsOf(evalCase, CASE_FIELDS, 'run'), evalCase.turns])
    return shared + this.task(evalCase).settings + this.checks(evalCase).settings + run
  }
}
