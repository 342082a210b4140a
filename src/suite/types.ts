// A suite as it will run: plain data, with every default and override applied.
import type { Check } from '../checks/matcher.js'
import type { ExpectationName, GateName, RuleName } from '../checks/tables.js'
import type { ReportFormat } from '../options/options.js'
import type { TimeLimit } from '../system/deadline.js'
import type { FileSet } from '../system/globs.js'
import type { Located, Place, Problem } from '../system/place.js'
import type { BuiltInName } from './agent/names.js'
import type { Simulator } from './agent/simulator.js'
import type { JudgeContextYaml } from './schema/checks.js'
import type { LoadedMcpServer } from './schema/mcp.js'
import type { BodyTemplate, Template, Upload } from './template/parse.js'

export type Variant = 'with_skill' | 'without_skill'

export interface Skill {
  name: string
  files: FileSet
  /** The exact place in the workspace, when the suite gives one. */
  target?: string
  at: Place
}

export interface Connection {
  provider?: string
  model?: string
  baseUrl?: string
  apiKey?: string
}

export interface CommandTemplate {
  command: Template
  args: Template[]
}

export interface LocalTransport extends CommandTemplate {
  kind: 'local'
  cwd?: Template
  inputFile?: Template
  outputFile?: Template
  readsOutputFile: boolean
}

export interface HttpTransport {
  kind: 'http'
  url: Template
  headers: Record<string, Template>
  body: BodyTemplate
  files: Upload[]
}

export interface Service extends CommandTemplate {
  readyUrl: Template
  timeLimit: TimeLimit
}

interface EngineBase {
  name: string
  version?: string
  connection: Connection
  stateful: boolean
  at: Place
}

export interface CustomEngineConfig extends EngineBase {
  kind: 'custom'
  transport: LocalTransport | HttpTransport
  responseFormat: 'session_result' | 'text'
  timeLimit?: TimeLimit
  env: Record<string, Template>
  kwargs: Record<string, Template>
  service?: Service
}

export interface BuiltInEngineConfig extends EngineBase {
  kind: BuiltInName
  kwargs: Record<string, string>
}

export type EngineConfig = CustomEngineConfig | BuiltInEngineConfig

interface JudgeBase {
  /** Set for the members of a `judges` list. */
  id?: string
  at: Place
}

export interface RuleJudge extends JudgeBase {
  type: 'rule_based'
  success: Check<RuleName>[]
  failure: Check<RuleName>[]
}

export interface ScriptJudge extends JudgeBase {
  type: 'script'
  script: Located<string>
  timeLimit: TimeLimit
}

export interface ModelJudge extends JudgeBase {
  type: 'agent_judge'
  criteria: Located<string>[]
  engine: EngineConfig
  passThreshold: number
  /** Without one, the case's limit applies. */
  timeLimit?: TimeLimit
  skills: Skill[]
  /** Attachments have absolute paths. */
  context: JudgeContextYaml
  answersInFile: boolean
}

export type Judge = RuleJudge | ScriptJudge | ModelJudge

export interface Capture {
  variable: string
  from: { pattern: string; group: number } | { jsonpath: string }
  at: Place
}

export interface TurnSpec {
  /** The message or, when `simulated`, the instruction from which the simulated user writes it. */
  text: string
  simulated: boolean
  gate?: { checks: Check<GateName>[]; onFail: 'fail' | 'skip_remaining' }
  captures: Capture[]
  timeLimit?: TimeLimit
  at: Place
}

export interface CaseContext {
  fixture?: Located<string>
  files: { path: string; content: string; at: Place }[]
  /** Files of the skill root, copied to the same path in the workspace. */
  copies?: { path: string; source: string; at: Place }[]
  git?: {
    init: boolean
    checkout?: Located<string>
    diff?: Located<string>
    remotes: { name: string; url: string }[]
    at: Place
  }
}

export interface McpServer extends LoadedMcpServer {
  at: Place
}

export interface CaseIdentity {
  id: string
  title: string
  tags: string[]
  /** The start of the case: in its own file, or in the eval file when it is inline. */
  at: Place
  /** The entry of `cases.files` that brought it in. */
  listedAt: Place
}

export interface Case extends CaseIdentity {
  skip?: string
  /** A `prompt` is one turn, in which `{{name}}` is plain text. */
  form: 'prompt' | 'turns'
  turns: TurnSpec[]
  scenario?: Located<string>
  context: CaseContext
  timeLimit: TimeLimit
  maxTurns: number
  trials: number
  minPassRate: number
  /** The defaults first. A kind can occur twice. */
  expect: Check<ExpectationName>[]
  judges: Judge[]
  artifactGlobs: string[]
  mcpServers: McpServer[]
}

export interface BrokenCase extends CaseIdentity {
  errors: Problem[]
}

export interface RetryPolicy {
  maxRetries: number
  on: ('timeout' | 'error')[]
}

export interface SuiteIdentity {
  name: string
  file: string
  skillRoot: string
  projectRoot: string
  warnings: Problem[]
  secrets: string[]
}

export interface Suite extends SuiteIdentity {
  /** The user's environment with `.env` and `environment.env`: what steps, agents and scripts start from. */
  env: Record<string, string>
  /** `environment.env` alone. */
  declaredEnv: Record<string, string>
  /** The sandbox that the suite asks for, unless the user chose to run without it. */
  sandbox?: Located<string>
  setupSteps: Located<string>[]
  skills: Skill[]
  engine: EngineConfig
  simulator?: Simulator
  parallelism: number
  retry: RetryPolicy
  variants: Variant[]
  formats: ReportFormat[]
  /** Further files that the agent is made of: the `watch` globs, and what a command or its arguments name. */
  agentFiles: FileSet[]
  hasWatchGlobs: boolean
  /** Where cases come from, including the globs that a new case file could match. */
  caseSources: FileSet[]
  cases: (Case | BrokenCase)[]
}

export interface BrokenSuite extends SuiteIdentity {
  errors: Problem[]
  /** The cases that loaded far enough to be named. */
  cases: (Case | BrokenCase)[]
}

export function isBroken<T extends object>(loaded: T): loaded is Extract<T, { errors: Problem[] }> {
  return 'errors' in loaded
}
