// From an eval file to the suite that will run. Nothing is started here.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { isMap } from 'yaml'
import { secretsOf } from '../system/credentials.js'
import { messageOf } from '../system/errors.js'
import type { Located } from '../system/place.js'
import { oneLine } from '../system/text.js'
import { NOT_UTF8 } from '../system/utf8.js'
import { homeOf } from './agent/accounts.js'
import { loadAgent, loadEngine, readEngineFile } from './agent/load.js'
import { homeSkillDirs, takesMcpServers } from './agent/reach.js'
import { loadSimulator } from './agent/simulator.js'
import type { EngineConfig } from './agent/types.js'
import { checkUniqueIds, listCases } from './case/list.js'
import { type CaseDefaults, loadCase, loadServersFor } from './case/load.js'
import { addSecrets, type LoadContext, type LoadRequest } from './context.js'
import { agentFilesOf } from './depends/agent-files.js'
import { Diagnostics } from './diagnostics.js'
import { fillEnvironment, readDotEnv } from './dotenv.js'
import { openEvalFile } from './evals-json/document.js'
import { isEvalsJson } from './evals-json/entries.js'
import { loadSuiteJudges } from './grading/judges.js'
import { loadExpect } from './grading/load.js'
import type { JudgeEngines } from './grading/model-judge.js'
import { loadEnvironment } from './isolation/load.js'
import { isMisencoded } from './lint/encodings.js'
import { refuseTypos, reportExtras } from './lint/unknown-keys.js'
import { findSkillRoot, skillName } from './paths.js'
import { type SuiteYaml, suiteSchema } from './schema/suite.js'
import { loadSkills, rootSkill, warnOfSharedFolders } from './skills/load.js'
import type { Skill } from './skills/types.js'
import type { BrokenSuite, Suite, SuiteIdentity, Variant } from './types.js'
import { readYamlText, startOfFile, type YamlDocument } from './yaml/document.js'
import { readYaml } from './yaml/reader.js'
import { Value } from './yaml/value.js'

type SuiteBody = Omit<Suite, keyof SuiteIdentity>

function createContext(evalFile: string, request: LoadRequest): LoadContext {
  const skillRoot = findSkillRoot(evalFile)
  const diagnostics = new Diagnostics(request.options.strict)
  const dotEnvs = [skillRoot, request.projectRoot].map((folder) => {
    try {
      return readDotEnv(folder)
    } catch (error) {
      diagnostics.warn(startOfFile(join(folder, '.env')), `the file is not read: ${messageOf(error)}`)
      return {}
    }
  })
  const context: LoadContext = {
    ...request,
    env: dotEnvs.reduce(fillEnvironment, request.env),
    evalFile,
    skillRoot,
    diagnostics,
    secrets: new Set(),
    suiteFiles: new Set([evalFile]),
  }
  addSecrets(context, [request.options.apiKey, ...[request.env, ...dotEnvs].flatMap(secretsOf)])
  return context
}

const OWN_KEYS = ['schema_version', 'engine', 'cases', '<<']

/** Another tool's file may use YAML that a suite cannot, such as tags or several documents. Then its text decides. */
function belongsToAnotherTool(file: string, document: YamlDocument | undefined): boolean {
  const root = document?.root
  if (root) return !isMap(root) || !OWN_KEYS.some((key) => root.has(key))
  const text = readYamlText(file, new Diagnostics()) ?? ''
  return /^\w+:/m.test(text) && !new RegExp(`^\\W*(${OWN_KEYS.join('|')})\\W`, 'm').test(text)
}

function warnOfEncodings({ diagnostics, projectRoot, skillRoot }: LoadContext, skills: Skill[]): void {
  const skillFiles = [skillRoot, ...skills.map(({ files }) => files.root)].map((root) =>
    join(root, 'SKILL.md'),
  )
  for (const file of new Set([...skillFiles, join(projectRoot, '.env'), join(skillRoot, '.env')])) {
    if (isMisencoded(file)) diagnostics.warn(startOfFile(file), `the file ${NOT_UTF8}`)
  }
}

function loadAgentEngine(context: LoadContext, source: Value<SuiteYaml>): EngineConfig | undefined {
  const { options, diagnostics } = context
  const named = options.engine ? new Value({}, source.at, 'engine') : undefined
  const block = options.engineConfig
    ? readEngineFile(context, options.engineConfig, '--engine-config')
    : (source.get('engine') ?? named)
  if (!block && !options.engineConfig && source.lacks('engine'))
    diagnostics.error(source.at, 'the suite needs engine: the agent to evaluate')
  return block && loadAgent(context, block)
}

function loadCaseDefaults(context: LoadContext, source: Value<SuiteYaml>): CaseDefaults {
  const { options, diagnostics } = context
  const engine = loadAgentEngine(context, source)
  const override =
    options.judgeEngineConfig && readEngineFile(context, options.judgeEngineConfig, '--judge-engine-config')
  const judgeEngines: JudgeEngines = {
    override: override ? loadEngine(context, override) : undefined,
    suite: source.get('engine'),
    loaded: new Map(),
  }
  const defaults = source.get('cases')?.get('defaults')
  const mcpServers = loadServersFor(context, engine, source.get('mcp'), 'suite')
  return {
    engine,
    simulator: loadSimulator(context, source.get('user_simulator')),
    source: defaults,
    expect: loadExpect(context, defaults?.get('expect')),
    judges: loadSuiteJudges(context, judgeEngines, source),
    judgeEngines,
    mcpServers,
    broken: diagnostics.errors.length > 0,
  }
}

async function loadCases(
  context: LoadContext,
  source: Value<SuiteYaml>,
  defaults: CaseDefaults,
): Promise<Pick<Suite, 'cases' | 'caseSources'>> {
  const block = source.get('cases')
  const entries = block?.get('files')
  const isMissing = !entries?.value.length && (block ? !block.isFaulty('files') : source.lacks('cases'))
  if (isMissing && !isEvalsJson(context.evalFile)) {
    context.diagnostics.error(
      (entries ?? block ?? source).keyAt,
      'the suite needs cases.files: a list of case files, globs or cases',
    )
  }
  const { sources, sets } = entries ? await listCases(context, entries) : { sources: [], sets: [] }
  const cases = sources.map((each) => {
    const { loaded, warnings } = loadCase(context, each, defaults)
    for (const warning of warnings) context.diagnostics.warnings.push(warning)
    return loaded
  })
  checkUniqueIds(context, cases)
  return { cases, caseSources: sets }
}

function loadAgainst({ options }: LoadContext, source: Value<SuiteYaml>): Located<string> | undefined {
  if (options.against) return { value: options.against, at: source.at }
  return options.baseline === false ? undefined : source.get('benchmark')?.get('against')?.located()
}

function loadVariants(
  context: LoadContext,
  source: Value<SuiteYaml>,
  skills: Skill[],
  engine?: EngineConfig,
): Variant[] {
  const enabled = source.get('benchmark')?.get('enabled')
  if (!loadAgainst(context, source) && !(context.options.baseline ?? enabled?.value)) return ['with_skill']
  const warn = (why: string): void =>
    context.diagnostics.warn(enabled?.at ?? source.at, `the baseline compares nothing: ${why}`)
  if (skills.length === 0) warn('the suite has no skill')
  const { type = 'none', agent_home: home } = (source.value.environment ?? {}) as Record<string, unknown>
  const seesHome = (context.options.environment ?? type) === 'none' && home !== 'temporary'
  for (const folder of engine && seesHome ? homeSkillDirs(engine) : []) {
    const installed = skills.map(({ name }) => join(homeOf(context), folder, name)).filter(existsSync)
    for (const path of installed) warn(`${engine?.name} also finds the skill in ${path}`)
  }
  return ['with_skill', 'without_skill']
}

async function loadSuiteBody(context: LoadContext, source: Value<SuiteYaml>): Promise<Partial<SuiteBody>> {
  const { options } = context
  const { cases, report, watch = [] } = source.value
  refuseTypos(context.diagnostics, source, suiteSchema)
  reportExtras(context.diagnostics, source, suiteSchema)
  const defaults = loadCaseDefaults(context, source)
  const { engine, simulator } = defaults
  const listed = source.get('skills')
  const skills = listed ? loadSkills(context, listed) : rootSkill(context)
  warnOfEncodings(context, skills)
  if (engine) warnOfSharedFolders(context, skills, engine.kind !== 'custom' || takesMcpServers(engine))
  const { max_retries: maxRetries = 0, retry_on: retryOn = [] } = cases?.retry_policy ?? {}
  const minPassRate = options.minPassRate ?? source.value.gate?.min_pass_rate
  return {
    ...loadEnvironment(context, source.get('environment')),
    ...(await loadCases(context, source, defaults)),
    skills,
    engine,
    simulator,
    parallelism: options.parallelism ?? cases?.parallelism ?? options.concurrency ?? 1,
    retry: { maxRetries, on: retryOn.length > 0 ? retryOn : ['timeout', 'error'] },
    variants: loadVariants(context, source, skills, engine),
    against: loadAgainst(context, source),
    gate: minPassRate === undefined ? undefined : { minPassRate },
    formats: options.format ?? report?.formats ?? ['json'],
    agentFiles: engine && agentFilesOf(context, engine, watch),
    hasWatchGlobs: watch.length > 0,
  }
}

/** Resolves to undefined for a file that discovery `found` and that is another tool's. */
export async function loadSuite(
  file: string,
  request: LoadRequest,
  { found = false } = {},
): Promise<Suite | BrokenSuite | undefined> {
  const context = createContext(file, request)
  const { diagnostics, skillRoot, projectRoot } = context
  const document = openEvalFile(context)
  if (found && belongsToAnotherTool(file, document)) return undefined
  const source = document && readYaml(suiteSchema, { document }, diagnostics)
  const body = source ? await loadSuiteBody(context, source) : {}
  const identity: SuiteIdentity = {
    name: oneLine(source?.value.name ?? '') || skillName(skillRoot),
    file,
    skillRoot,
    projectRoot,
    warnings: Diagnostics.ordered(diagnostics.warnings),
    secrets: [...context.secrets],
  }
  if (diagnostics.errors.length === 0) return { ...identity, ...(body as SuiteBody) }
  return { ...identity, errors: Diagnostics.ordered(diagnostics.errors), cases: body.cases ?? [] }
}
