// Turns an eval file's keys into a suite's settings and cases, with every default and option applied.

import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { BASELINE, OWN, type Variant } from '../model/arm.js'
import { isWithin } from '../system/confine.js'
import { isMisencoded } from '../system/files.js'
import { NOT_UTF8 } from '../system/text.js'
import { loadCases } from './case/all.js'
import { type CaseDefaults, loadServersFor } from './case/load.js'
import type { Case } from './case/types.js'
import { addSecrets, type LoadContext } from './context.js'
import { agentFilesOf } from './depends/agent-files.js'
import { secretFilesIn, secretsInFiles } from './dotenv.js'
import { loadAgent, loadEngine, loadSimulator, readEngineFile } from './engine/load.js'
import { takesMcpServers } from './engine/reach.js'
import type { EngineConfig } from './engine/types.js'
import { loadHook, loadPython } from './functions.js'
import { loadSuiteJudges } from './grading/judges.js'
import { loadExpect } from './grading/load.js'
import { refuseTooManyLabels } from './grading/measured.js'
import type { JudgeEngines } from './grading/model-judge.js'
import { loadEnvironment } from './isolation/load.js'
import { refuseTypos, reportExtras } from './lint/unknown-keys.js'
import type { EngineYaml } from './schema/engine.js'
import { type SuiteYaml, suiteSchema } from './schema/suite.js'
import { withoutWhatGrades } from './skills/answers.js'
import { defaultSkills, loadSkills, refuseSharedFolders } from './skills/load.js'
import type { Skill } from './skills/types.js'
import { type Against, isBroken, loadedCases, type Suite, type SuiteIdentity } from './types.js'
import { startOfFile } from './yaml/document.js'
import { Value } from './yaml/value.js'

export type SuiteBody = Omit<Suite, keyof SuiteIdentity>

function warnOfEncodings({ diagnostics, projectRoot, skillRoot }: LoadContext, skills: Skill[]): void {
  const skillFiles = [skillRoot, ...skills.map(({ files }) => files.root)].map((root) =>
    join(root, 'SKILL.md'),
  )
  for (const file of new Set([...skillFiles, join(projectRoot, '.env'), join(skillRoot, '.env')])) {
    if (isMisencoded(file)) diagnostics.warn(startOfFile(file), `the file ${NOT_UTF8}`)
  }
}

function warnOfSkillUpSettings({ diagnostics, projectRoot, skillRoot }: LoadContext): void {
  const files = [...new Set([projectRoot, skillRoot])].map((folder) => join(folder, '.skill-up.yaml'))
  const advice =
    "Put variables in .env, a sandbox's settings under environment, and a run's options in evalcase.yaml"
  for (const file of files.filter(existsSync))
    diagnostics.warn(startOfFile(file), `skill-up's .skill-up.yaml is not read. ${advice}`)
}

/** A fixture's keys are made up for its case, and a judge has to see whether the agent gave one away. */
function secretFilesOf(
  { projectRoot, skillRoot, outputs }: LoadContext,
  skills: Skill[],
  cases: Case[],
  engine?: EngineConfig,
): string[] {
  const passedOver = new Set([...outputs, ...cases.map(({ context }) => context.fixture?.value)])
  const roots = new Set(skills.map(({ files }) => files.root))
  // The user's own agent lives in the skill root. With no SKILL.md that is only a guess, and may be the user's home.
  if (engine?.kind === 'custom' && isWithin(projectRoot, skillRoot)) roots.add(skillRoot)
  const deep = [...roots].flatMap((root) => secretFilesIn(root, (folder) => !passedOver.has(folder)))
  return [...new Set([...secretFilesIn(projectRoot), ...secretFilesIn(skillRoot), ...deep])]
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

function loadCaseDefaults(
  context: LoadContext,
  source: Value<SuiteYaml>,
  judging?: Value<EngineYaml>,
): CaseDefaults {
  const { options, diagnostics } = context
  const engine = loadAgentEngine(context, source)
  const override =
    options.judgeEngineConfig && readEngineFile(context, options.judgeEngineConfig, '--judge-engine-config')
  const judgeEngines: JudgeEngines = {
    override: override ? loadEngine(context, override) : undefined,
    suite: judging ?? source.get('engine'),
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

function loadAgainst({ options }: LoadContext, source: Value<SuiteYaml>): Against | undefined {
  const written = options.baseline === false ? undefined : source.get('benchmark')?.get('against')?.located()
  const ref = options.against ? { value: options.against, at: source.at } : written
  return ref && { ...ref, setup: source.value.benchmark?.setup }
}

/** Under --fail-on-decline a missing baseline is reported when the run starts. */
function refuseAutoTrials(
  { options, diagnostics }: LoadContext,
  source: Value<SuiteYaml>,
  cases: Suite['cases'],
): void {
  const first = cases.find((each) => !isBroken(each) && each.trials === 'auto')
  if (!first || options.failOnDecline) return
  const written = source.get('cases')?.get('defaults')?.get('trials')
  const [name, at] = options.trials
    ? ['--trials auto', source.at]
    : ['trials: auto', written?.value === 'auto' ? written.at : first.at]
  diagnostics.error(at, `${name} needs a baseline to test against: add --against REF, or give a number`)
}

function loadVariants(context: LoadContext, source: Value<SuiteYaml>, skills: Skill[]): Variant[] {
  const enabled = source.get('benchmark')?.get('enabled')
  const against = loadAgainst(context, source)
  if (!against && !(context.options.baseline ?? enabled?.value)) return [OWN]
  if (!against && skills.length === 0)
    context.diagnostics.warn(
      enabled?.at ?? source.at,
      'the baseline compares nothing: the suite has no skill',
    )
  return [OWN, BASELINE]
}

/** `judging` is the engine that judges where a model judge names none, if that is not the file's `engine`. */
export async function loadSuiteBody(
  context: LoadContext,
  source: Value<SuiteYaml>,
  judging?: Value<EngineYaml>,
): Promise<Partial<SuiteBody>> {
  const { options } = context
  const { cases, report, watch = [] } = source.value
  refuseTypos(context.diagnostics, source, suiteSchema)
  reportExtras(context.diagnostics, source, suiteSchema)
  context.hasHook = !source.lacks('before_each')
  const defaults = loadCaseDefaults(context, source, judging)
  const { engine, simulator } = defaults
  const { importedSkills, ...loaded } = await loadCases(context, source, defaults)
  const listed = source.get('skills')
  const skills = await withoutWhatGrades(
    listed ? loadSkills(context, listed) : defaultSkills(context, importedSkills),
    { ...context, file: context.evalFile, engine, cases: loadedCases(loaded) },
  )
  const secretFiles = secretFilesOf(context, skills, loadedCases(loaded), engine)
  addSecrets(context, secretsInFiles(secretFiles))
  warnOfEncodings(context, skills)
  warnOfSkillUpSettings(context)
  const triggers = source.get('triggers')
  if (triggers && skills.length === 0 && !source.isFaulty('skills'))
    context.diagnostics.error(
      triggers.keyAt,
      'triggers needs a skill: a SKILL.md in the skill root, or skills',
    )
  if (engine) refuseSharedFolders(context, skills, engine.kind !== 'custom' || takesMcpServers(engine))
  const { max_retries: maxRetries = 0, retry_on: retryOn = [] } = cases?.retry_policy ?? {}
  const variants = loadVariants(context, source, skills)
  if (variants.length === 1) refuseAutoTrials(context, source, loaded.cases)
  refuseTooManyLabels(context, loaded.cases)
  const { min_pass_rate, limits } = source.value.gate ?? {}
  const minPassRate = options.minPassRate ?? min_pass_rate
  return {
    ...loaded,
    ...loadEnvironment(context, source.get('environment'), {
      engine,
      simulator,
      skills,
      cases: loaded.cases,
    }),
    skills,
    engine,
    simulator,
    beforeEach: loadHook(context, source),
    python: loadPython(context, source),
    parallelism: options.parallelism ?? cases?.parallelism ?? options.concurrency ?? 1,
    retry: { maxRetries, on: retryOn.length > 0 ? retryOn : ['timeout', 'error'] },
    variants,
    against: loadAgainst(context, source),
    gate: minPassRate === undefined && !limits ? undefined : { minPassRate, limits },
    formats: options.format ?? report?.formats ?? ['json'],
    agentFiles: engine && agentFilesOf(context, engine, watch),
    hasWatchGlobs: watch.length > 0,
    secretFiles,
  }
}
