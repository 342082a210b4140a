import type { LoadedCheck } from '../../checks/matcher.js'
import type { ExpectationName, GateName } from '../../checks/tables.js'
import type { Attachment, Message } from '../../model/message.js'
import type { TimeLimit } from '../../system/deadline.js'
import type { FileSet } from '../../system/globs.js'
import type { JsonObject } from '../../system/json.js'
import type { Located, Place, Problem } from '../../system/place.js'
import type { McpServer } from '../engine/types.js'
import type { Judge } from '../grading/types.js'
import type { ClaudeCodeYaml } from '../schema/case.js'

export interface Capture {
  variable: string
  from: { pattern: string; group: number } | { jsonpath: string }
  at: Place
}

/** A file that the user sends with a message. */
export interface CaseAttachment extends Attachment {
  at: Place
}

export interface TurnSpec {
  /** The message or, when `simulated`, the instruction from which the simulated user writes it. */
  text: string
  simulated: boolean
  attachments?: CaseAttachment[]
  gate?: { checks: LoadedCheck<GateName>[]; onFail: 'fail' | 'skip_remaining' }
  captures: Capture[]
  timeLimit?: TimeLimit
  at: Place
}

export interface CaseContext {
  fixture?: Located<string>
  files: { path: string; content: string; at: Place }[]
  /** Files of the skill root, copied to the same path in the workspace. */
  copies?: { path: string; source: string; at: Place }[]
  /** A Bash script that fills the workspace, and the files beside it, which it may read. */
  setup?: { script: Located<string>; inputs: FileSet }
  /** Variables for every command of the attempt. */
  env?: Record<string, string>
  /** How Claude Code is started for this case. Other engines have none. */
  claudeCode?: ClaudeCodeYaml
  git?: {
    init: boolean
    checkout?: Located<string>
    diff?: Located<string>
    remotes: { name: string; url: string }[]
    at: Place
  }
}

/** The row of a dataset that a case was made from. It holds the answers, so the agent never gets it. */
interface Row {
  values: JsonObject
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
  row?: Row
  /** The files that it is written in or computed from, if there are several. */
  files?: string[]
}

export interface Case extends CaseIdentity {
  skip?: string
  /** Why the case is expected to fail. */
  knownFailure?: string
  /** It must pass whatever the suite's gate allows. */
  required: boolean
  /** It is set for a case that only asks whether the skill is used. It has no baseline. */
  trigger?: 'should' | 'should_not'
  vars: JsonObject
  /** Messages that come before the first turn. */
  history: Message[]
  /** A `prompt` is one turn, in which `{{name}}` is plain text. */
  form: 'prompt' | 'turns'
  turns: TurnSpec[]
  scenario?: Located<string>
  context: CaseContext
  timeLimit: TimeLimit
  maxTurns: number
  trials: number | 'auto'
  minPassRate: number
  /** The defaults first. A kind can occur twice. */
  expect: LoadedCheck<ExpectationName>[]
  judges: Judge[]
  artifactGlobs: string[]
  /** The files that the agent adds or changes are kept with the results. */
  collectsChanges: boolean
  mcpServers: McpServer[]
}

export interface BrokenCase extends CaseIdentity, Partial<Pick<Case, 'trigger'>> {
  errors: Problem[]
}
