import type { Environment } from '../environment/types.js'
import type { McpServer } from '../suite/agent/types.js'
import type { Skill } from '../suite/skills/types.js'
import type { Suite, Variant } from '../suite/types.js'
import type { InWorker } from '../system/jobs.js'
import type { Masker } from '../system/mask.js'
import type { Problem } from '../system/place.js'

/** What the stages of one attempt work with. */
export interface Attempt {
  suite: Suite
  caseId: string
  variant: Variant
  /** The skills of this variant. */
  skills: Skill[]
  maxTurns: number
  mcpServers: McpServer[]
  /** A real path. */
  workspace: string
  /** What every command of the attempt starts with. */
  env: Record<string, string>
  environment: Environment
  inWorker: InWorker
  masker: Masker
  /** A new folder outside the workspace, removed when the attempt ends. */
  privateFolder(): string
  warn(problem: Problem): void
}
