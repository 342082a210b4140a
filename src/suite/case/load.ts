// Loads one case from its YAML and the suite's defaults.

import type { LoadedCheck } from '../../checks/matcher.js'
import type { ExpectationName } from '../../checks/tables.js'
import { uniqueBy } from '../../system/collections.js'
import { countCase } from '../../system/many-cases.js'
import type { Place } from '../../system/place.js'
import { quote } from '../../system/text.js'
import { defaultTimeLimit, type LoadContext, loadTimeLimit } from '../context.js'
import { Diagnostics } from '../diagnostics.js'
import { loadMcpServers } from '../engine/mcp.js'
import { isModelApi, takesMcpServers } from '../engine/reach.js'
import type { EngineConfig, McpServer } from '../engine/types.js'
import { loadCaseJudges, type SuiteJudges } from '../grading/judges.js'
import { loadExpect } from '../grading/load.js'
import type { JudgeEngines } from '../grading/model-judge.js'
import { refuseTypos, reportExtras } from '../lint/unknown-keys.js'
import { type CaseYaml, caseSchema } from '../schema/case.js'
import type { McpYaml } from '../schema/mcp.js'
import type { SuiteYaml } from '../schema/suite.js'
import type { Suite } from '../types.js'
import { startOfFile } from '../yaml/document.js'
import { readYaml, type Unread } from '../yaml/reader.js'
import type { Value } from '../yaml/value.js'
import { AttachmentLoader, workspaceAsAttachments } from './attachments.js'
import { loadCaseContext } from './context.js'
import { checkFit, hasChecks } from './fit.js'
import { loadInput } from './turns.js'
import type { BrokenCase, Case, CaseIdentity } from './types.js'

/** What a case takes from its suite. */
export interface CaseDefaults extends Partial<Pick<Suite, 'engine' | 'simulator'>> {
  source?: Value<NonNullable<NonNullable<SuiteYaml['cases']>['defaults']>>
  expect: LoadedCheck<ExpectationName>[]
  judges: SuiteJudges
  judgeEngines: JudgeEngines
  mcpServers: McpServer[]
  /** The eval file has errors, so what a case seems to lack may be among what was left out. */
  broken: boolean
}

export interface CaseSource<Origin = string | Unread> extends Partial<Pick<Case, 'row' | 'trigger'>> {
  /** A file's path, or a mapping that is yet to be read. */
  origin: Origin
  defaultId: string
  listedAt: Place
}

export function loadServersFor(
  context: LoadContext,
  engine: EngineConfig | undefined,
  mcp: Value<McpYaml> | undefined,
  level: 'suite' | 'case',
): McpServer[] {
  const started = engine !== undefined && takesMcpServers(engine)
  const servers = loadMcpServers(context, mcp, level, started)
  if (servers[0] && engine && !started) {
    const kind = engine.kind === 'custom' ? 'a custom engine' : `the engine ${engine.name}`
    context.diagnostics.warn(servers[0].at, `${kind} is not given MCP servers, so they are ignored`)
  }
  return servers
}

/** These would otherwise be taken for a reason. */
const WORDS_FOR_NO = /^\s*(0|n|f|nan|none|null|nil|never|nope|否|不)?\s*$/i

/** How a spreadsheet says that a cell is empty. */
const NOTHING = /^\s*([-–—_/.]+|#?n[/.]?a\.?|not applicable|无)\s*$/i

/** The reason that `skip` or `known_failure` gives. */
function reasonOf(
  { diagnostics }: LoadContext,
  given: Value<boolean | string> | undefined,
): string | undefined {
  if (!given?.value || NOTHING.test(String(given.value))) return undefined
  if (given.value === true) return `${given.field}: true`
  if (!WORDS_FOR_NO.test(given.value)) return given.value
  return void diagnostics.warn(
    given.at,
    `${given.field}: ${quote(given.value)} is read as false. Write false, true or a reason`,
  )
}

function loadCaseBody(
  context: LoadContext,
  source: Value<CaseYaml>,
  defaults: CaseDefaults,
  fromRow: boolean,
): Omit<Case, keyof CaseIdentity> {
  const { constraints: own, collect_artifacts: artifactGlobs = [] } = source.value
  const { required = false, vars = {} } = source.value
  const shared = defaults.source?.value
  const mcpServers = loadServersFor(context, defaults.engine, source.get('mcp'), 'case')
  const attachments = new AttachmentLoader(context)
  const input = loadInput(context, source, fromRow, attachments)
  const workspace = loadCaseContext(context, source, defaults.engine)
  const [first] = input.turns
  const unseen = first && isModelApi(defaults.engine) ? workspaceAsAttachments(context, workspace) : []
  if (first && unseen.length > 0) first.attachments = [...unseen, ...(first.attachments ?? [])]
  if (attachments.copies.length > 0) workspace.copies = [...(workspace.copies ?? []), ...attachments.copies]
  return {
    skip: reasonOf(context, source.get('skip')),
    knownFailure: reasonOf(context, source.get('known_failure')),
    required,
    vars,
    ...input,
    scenario: source.get('user_simulator')?.get('scenario').located(),
    context: workspace,
    timeLimit:
      loadTimeLimit(source.get('constraints')?.get('timeout_seconds')) ??
      loadTimeLimit(defaults.source?.get('timeout_seconds')) ??
      defaultTimeLimit(300, 'cases.defaults.timeout_seconds'),
    maxTurns: own?.max_turns || shared?.max_turns || 10,
    trials:
      context.options.trials ?? own?.trials ?? shared?.trials ?? (context.options.failOnDecline ? 'auto' : 1),
    minPassRate: own?.min_pass_rate ?? shared?.min_pass_rate ?? 1,
    expect: loadExpect(context, source.get('expect'), defaults.expect),
    judges: loadCaseJudges(context, defaults.judgeEngines, source, defaults.judges),
    artifactGlobs: [...(shared?.collect_artifacts ?? []), ...artifactGlobs],
    collectsChanges: source.value.collect_changes ?? shared?.collect_changes ?? false,
    mcpServers: uniqueBy([...defaults.mcpServers, ...mcpServers], ({ name }) => name),
  }
}

/** If the origin is still a path, the file could not be opened and the diagnostics already say why. */
export function loadCase(
  context: LoadContext,
  { origin, defaultId, listedAt, row, trigger }: CaseSource,
  defaults: CaseDefaults,
): Case | BrokenCase {
  const { diagnostics } = context
  countCase()
  const source = typeof origin === 'string' ? undefined : readYaml(caseSchema, origin, diagnostics)
  if (source) refuseTypos(diagnostics, source, caseSchema)
  const { id, title = '', tag, tags = [] } = source?.value ?? {}
  const identity: CaseIdentity = {
    id: id?.trim() ? id : defaultId,
    title,
    tags: [...new Set(tag ? [tag, ...tags] : tags)],
    at: typeof origin === 'string' ? startOfFile(origin) : origin.document.placeOf(origin.node),
    listedAt,
    row,
  }
  const loaded =
    source && Object.assign(loadCaseBody(context, source, defaults, Boolean(row)), identity, { trigger })
  if (source && loaded) {
    checkFit(diagnostics, loaded, defaults, source)
    const unchecked = !defaults.broken && diagnostics.errors.length === 0 && !hasChecks(loaded)
    reportExtras(diagnostics, source, caseSchema, unchecked)
    if (unchecked && diagnostics.errors.length === 0 && !loaded.skip) {
      const subject = row ? 'the case' : `the case ${loaded.id}`
      diagnostics.warn(loaded.at, `${subject} asserts nothing: it passes whenever the agent answers`)
    }
  }
  const { errors } = diagnostics
  return loaded && errors.length === 0
    ? loaded
    : { ...identity, trigger, errors: Diagnostics.ordered(errors) }
}
