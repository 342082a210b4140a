import type { LoadedCheck } from '../../checks/matcher.js'
import type { RuleName } from '../../checks/tables.js'
import type { TimeLimit } from '../../system/deadline.js'
import type { Located, Place } from '../../system/place.js'
import type { EngineConfig } from '../engine/types.js'
import type { JudgeContextYaml } from '../schema/checks.js'
import type { Skill } from '../skills/types.js'

interface JudgeBase {
  /** Set for the members of a `judges` list. */
  id?: string
  at: Place
}

export interface RuleJudge extends JudgeBase {
  type: 'rule_based'
  success: LoadedCheck<RuleName>[]
  failure: LoadedCheck<RuleName>[]
}

export interface ScriptJudge extends JudgeBase {
  type: 'script'
  script: Located<string>
  args?: string[]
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
