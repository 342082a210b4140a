import type { Environment } from '../environment/types.js'
import type { Variant } from '../model/arm.js'
import type { McpServer } from '../suite/engine/types.js'
import type { ClaudeCodeYaml } from '../suite/schema/case.js'
import type { Skill } from '../suite/skills/types.js'
import type { Suite } from '../suite/types.js'
import type { InWorker } from '../system/jobs.js'
import type { JsonObject } from '../system/json.js'
import type { Masker } from '../system/mask.js'
import type { Problem } from '../system/place.js'
import type { SkillInstaller } from './skills.js'

/** What the stages of one attempt work with. */
export interface Attempt {
  suite: Suite
  caseId: string
  variant: Variant
  maxTurns: number
  mcpServers: McpServer[]
  /** If the agent is Claude Code: the case's settings for it, and the folders of the plugins that it loads. */
  claudeCode?: ClaudeCodeYaml & { plugins?: string[] }
  /** What this variant's workspace gets. */
  skills: Skill[]
  installer: SkillInstaller
  /** A real path. */
  readonly workspace: string
  /** It is false when no stage needs the folder, which is then not made. */
  hasWorkspace: boolean
  /** Whether the agent is a function that has read its `workspace` argument. */
  workspaceWasAsked: boolean
  /** The paths in the workspace that evalcase made to call the agent. They are no evidence and no change of the agent's. */
  ownPaths: Set<string>
  /** What every command of the attempt starts with. */
  readonly env: Record<string, string>
  environment: Environment
  masker: Masker
  /** A new folder outside the workspace that commands can read, removed when the attempt ends. */
  privateFolder(): string
  /** The same, for what commands have no business with. An isolated one cannot see it. */
  hiddenFolder(): string
  functions: {
    /** Calls a function of the user's in the suite's worker. */
    inWorker: InWorker
    /** Gives the same with a state of its own, for a function that judges or plays the user. */
    apart(): InWorker
    /** Imports the file once for the suite. The time that it takes is not counted as the attempt's. */
    importFile(path: string, ownEnv?: Record<string, string>): Promise<void>
    /** What `before_each` left in the state, as far as it is plain data. */
    state: JsonObject
  }
  warn(problem: Problem): void
}
