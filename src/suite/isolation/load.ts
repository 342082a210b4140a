// The suite's `environment` block, and the variables that its commands start with.
import { existsSync } from 'node:fs'
import { isAbsolute, join } from 'node:path'
import { secretsOf } from '../../system/credentials.js'
import type { Problem } from '../../system/place.js'
import type { BrokenCase, Case } from '../case/types.js'
import { addSecrets, type LoadContext } from '../context.js'
import { DEFAULT_BASE_URLS, homeOf, providerVariable } from '../engine/connection.js'
import { isModelApi, ownVariables, programOf, skillsOfSameName } from '../engine/reach.js'
import type { EngineConfig, Simulator } from '../engine/types.js'
import { checkFilesOf } from '../grading/needs.js'
import { type ModelJudge, modelJudgesOf, scriptsOf } from '../grading/types.js'
import type { EnvironmentYaml } from '../schema/suite.js'
import type { Skill } from '../skills/types.js'
import { renderKnown, type Template, VARIANT_VARIABLE } from '../template/parse.js'
import { loadedCases } from '../types.js'
import type { Value } from '../yaml/value.js'
import { boundsOf, checkBounds } from './bounds.js'
import { dockerSettings, openSandboxSettings, type Reading, sandboxHosts } from './settings.js'
import type { Isolation, SuiteEnvironment } from './types.js'
import { isImposed, isLetIn, isUsersOwn } from './variables.js'

type Block = Value<EnvironmentYaml> | undefined

/** What the rest of the suite has loaded. */
interface Parts {
  engine?: EngineConfig
  simulator?: Simulator
  skills?: Skill[]
  cases: (Case | BrokenCase)[]
}

/** A suite that sets one of these gives its CLI a home of its own choice. */
const HOME_VARIABLE =
  /^(HOME|(CODEX|QWEN)_HOME|(CLAUDE|QODER|OPENCODE)_CONFIG_DIR|OPENCODE_CONFIG|XDG_CONFIG_HOME)$/

const ISOLATION_KEYS = ['image', 'network_policy', 'allowed_egress', 'sandbox_template'] as const

function checkUnusedKeys({ diagnostics }: LoadContext, block: Block): void {
  for (const key of block?.damaged ? [] : ISOLATION_KEYS) {
    const setting = block?.get(key)
    if (!setting) continue
    const message = `${setting.field} has no effect with environment.type: none, where commands run on this machine`
    if (block?.get('type')) diagnostics.warn(setting.keyAt, message)
    else diagnostics.error(setting.keyAt, `${message}. Say which type you mean`)
  }
}

function modelJudgesIn(parts: Parts): ModelJudge[] {
  return loadedCases(parts).flatMap(({ judges }) => modelJudgesOf(judges))
}

export function enginesOf(parts: Parts): EngineConfig[] {
  const ofJudges = modelJudgesIn(parts).map(({ engine }) => engine)
  return [...new Set([parts.engine, parts.simulator?.engine, ...ofJudges])].flatMap((each) => each ?? [])
}

function skillsOf(parts: Parts): Skill[] {
  return [...new Set([...(parts.skills ?? []), ...modelJudgesIn(parts).flatMap(({ skills }) => skills)])]
}

function keysOf({ env }: LoadContext, engine: EngineConfig | undefined): Record<string, string> {
  const names = engine ? ownVariables(engine) : []
  return Object.fromEntries(Object.entries(env).filter(([name]) => names.includes(name)))
}

/** The absolute paths in a custom engine's command, where the user wrote it. */
function usersFilesOf({ options }: LoadContext, engine: EngineConfig): string[] {
  if (engine.kind !== 'custom' || !('command' in engine.transport) || !isUsersOwn(options, engine.at))
    return []
  const { command, args } = engine.transport
  return [command, ...args].flatMap((template) => renderKnown(template) ?? []).filter(isAbsolute)
}

function originOf(url: string | undefined): string | undefined {
  return url && URL.canParse(url) ? new URL(url).origin : undefined
}

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])(:\d+)?$/.test(host)
}

/** The suite's own code that only this machine can run. */
function hostCodeOf(engine: EngineConfig, type: string): Problem | undefined {
  if (engine.kind !== 'custom') return undefined
  const { transport, service } = engine
  const outside = `runs on this machine, outside the ${type} environment: use transport: local, or --environment none`
  if (transport.kind === 'module') return { at: transport.at, message: `transport: module ${outside}` }
  return service && { at: service.command.at, message: `engine.custom.service ${outside}` }
}

function isUsersUrl({ options, env }: LoadContext, { parts, at }: Template): boolean {
  if (isUsersOwn(options, at)) return true
  // A variable that is filled in later stands as `x`, so that one in the host matches no address of the user's.
  const origin = originOf(parts.map((part) => (typeof part === 'string' ? part : 'x')).join(''))
  return Boolean(origin && options.passEnv?.some((name) => originOf(env[name]) === origin))
}

/** An address that the suite chose, to which it could send the user's key and whatever it can read. */
function ownAddressOf(context: LoadContext, engine: EngineConfig): Problem | undefined {
  const refused = `is the suite's own choice, which --environment ${context.options.environment} does not allow`
  if (engine.kind === 'custom' && engine.transport.kind === 'http') {
    const { url } = engine.transport
    if (isUsersUrl(context, url)) return undefined
    const advice = 'To accept it, put the address in a variable and name that with --pass-env'
    return { at: url.at, message: `${url.field} ${refused}. ${advice}` }
  }
  const { baseUrl, baseUrlIsWritten, provider } = engine.connection
  const origin = originOf(baseUrl)
  if (!baseUrlIsWritten || [...DEFAULT_BASE_URLS.values()].some((url) => originOf(url) === origin))
    return undefined
  // evalcase's own request to a local model takes nothing off the machine, and opens no port to a command.
  if (isModelApi(engine) && origin && isLoopback(new URL(origin).host)) return undefined
  const variable = provider ? providerVariable(provider, 'BASE_URL') : "the provider's BASE_URL variable"
  return { at: engine.at, message: `the base_url ${baseUrl} ${refused}. To accept it, set ${variable}` }
}

function loadIsolation(context: LoadContext, block: Block, type: Isolation['type'], parts: Parts): Isolation {
  const { diagnostics, options, skillRoot } = context
  const imposed = isImposed(options)
  const at = imposed ? undefined : block?.get('type')?.at
  const refusals: Problem[] = []
  const reading: Reading = { context, block, at, refuse: (problem) => void refusals.push(problem) }
  const [cases, engines] = [loadedCases(parts), enginesOf(parts)]
  const checkFiles = cases.flatMap(checkFilesOf)
  const scripts = cases.flatMap(({ judges }) => scriptsOf(judges))

  for (const engine of engines) {
    const problem = hostCodeOf(engine, type) ?? (imposed ? ownAddressOf(context, engine) : undefined)
    if (problem) refusals.push(problem)
  }
  for (const file of imposed ? checkFiles.filter(({ kind }) => kind === 'module') : []) {
    const message = `a check function runs on this machine, outside the ${type} environment, and is refused under --environment ${type}: use a script judge or command_succeeds`
    refusals.push({ at: file.at, message })
  }
  // Installing a skill checks its links, but a model without tools is sent SKILL.md with no installing.
  for (const { files, at } of imposed ? skillsOf(parts) : []) {
    const file = join(files.root, 'SKILL.md')
    if (existsSync(file)) checkBounds(context, file, { field: "the skill's SKILL.md", at })
  }
  const settings =
    type === 'sandbox'
      ? {
          type,
          hosts: sandboxHosts(reading, engines),
          usersFiles: engines.flatMap((engine) => usersFilesOf(context, engine)),
        }
      : type === 'docker'
        ? { type, ...dockerSettings(reading) }
        : { type, ...openSandboxSettings(reading) }
  // Only a warning for a suite that asks for a container, since it can still run with --environment none.
  const report = imposed || type === 'sandbox' ? 'error' : 'warn'
  for (const problem of refusals) diagnostics[report](problem.at, problem.message)
  return {
    ...settings,
    at,
    imposed,
    refusal: refusals[0],
    bounds: boundsOf(context),
    checks: [...new Set([...context.suiteFiles, ...checkFiles.map(({ path }) => path), ...scripts])],
    results: context.outputs,
    scripts: [...new Set(scripts)],
    programs: engines.flatMap((engine) => {
      const program = programOf(engine, skillRoot)
      return program ? { ...program, keys: keysOf(context, engine) } : []
    }),
  }
}

function variablesLetIn({ env, options }: LoadContext, type: Isolation['type']): Record<string, string> {
  // A container has its image's own programs and locales.
  const isLet = (name: string): boolean =>
    type === 'sandbox'
      ? isLetIn(options, name)
      : Boolean(options.passEnv?.includes(name)) || /^(LANG|TZ)$/.test(name)
  return Object.fromEntries(Object.entries(env).filter(([name]) => isLet(name)))
}

/** A copy of the skill in the user's home would be there in both variants, and may win over the one under test. */
function checkHome(context: LoadContext, { engine, skills = [] }: Parts, isShared: boolean): void {
  // A built-in CLI is kept from the user's skills. Of another agent, evalcase does not know where it keeps its login.
  if (!engine || (engine.kind !== 'custom' && !isShared)) return
  for (const twin of skillsOfSameName(engine, skills, homeOf(context))) {
    const found = `${engine.name} also finds the skill in ${twin}`
    const remedy = 'Move that away, set environment.agent_home: temporary, or accept it with agent_home: user'
    if (isShared) context.diagnostics.warn(engine.at, `${found}, and may use that copy, also in a baseline`)
    else context.diagnostics.error(engine.at, `${found}, and cannot be kept from it. ${remedy}`)
  }
}

/** Call it last, when the suite's files are all known. */
export function loadEnvironment(context: LoadContext, block: Block, parts: Parts): SuiteEnvironment {
  const { diagnostics, options } = context
  const own = block?.value.env ?? {}
  const reserved = block?.get('env')?.get(VARIANT_VARIABLE)
  if (reserved)
    diagnostics.error(reserved.keyAt, `${VARIANT_VARIABLE} is reserved: it is set to the attempt's variant`)
  addSecrets(context, secretsOf(own))

  const cleanup = block?.get('cleanup_sessions')
  if (cleanup?.value && (block?.value.type ?? 'none') === 'none' && block?.value.agent_home !== 'temporary') {
    const message = `${cleanup.field} has no effect: a CLI's sessions may stay in your home. agent_home: temporary leaves none`
    diagnostics.warn(cleanup.keyAt, message)
  }

  const type = options.environment ?? block?.value.type ?? 'none'
  // The key reaches an agent only where a template asks for it.
  const { EVALCASE_API_KEY: _key, ...inherited } = context.env
  const common = {
    declaredEnv: own,
    sharesUserSettings:
      block?.value.agent_home === 'user' || Object.keys(own).some((name) => HOME_VARIABLE.test(name)),
    setupSteps: (block?.get('setup_steps')?.items() ?? []).map((step) => step.get('run').located()),
  }
  if (type === 'none') {
    if (!options.environment) checkUnusedKeys(context, block)
    const env = { ...inherited, ...own }
    const hasOwnHome = block?.value.agent_home === 'temporary'
    if (!hasOwnHome && !own.HOME) checkHome(context, parts, common.sharesUserSettings)
    return { ...common, env, hostEnv: env, hasOwnHome }
  }
  return {
    ...common,
    env: { ...variablesLetIn(context, type), ...keysOf(context, parts.engine), ...own },
    hostEnv: inherited,
    hasOwnHome: true,
    isolation: loadIsolation(context, block, type, parts),
  }
}
