import type { LoadedCheck } from '../../checks/matcher.js'
import type { RuleName } from '../../checks/tables.js'
import type { TimeLimit } from '../../system/deadline.js'
import type { Located, Place } from '../../system/place.js'
import type { EngineConfig } from '../engine/types.js'
import type { JudgeContextYaml } from '../schema/checks.js'
import type { Skill } from '../skills/types.js'

interface JudgeBase {
  /** It is set for the members of a `judges` list. */
  id?: string
  /** A member's share in the case's `score`. */
  weight?: number
  /** The member can hold only with the skill, so it does not count where the suite is compared with no skill. */
  withSkillOnly?: boolean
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

export interface Scale {
  /** What some of the scores mean, from the lowest. */
  points: { score: number; meaning: string }[]
  least: number
  most: number
  /** The lowest score that meets the criterion. Without it, the criterion only measures. */
  min?: number
}

export interface Criterion extends Located<string> {
  name?: string
  scale?: Scale
}

export interface ModelJudge extends JudgeBase {
  type: 'agent_judge'
  criteria: Criterion[]
  /** What a right answer says. */
  reference?: string
  votes: number
  engine: EngineConfig
  passThreshold: number
  /** Without one, the case's limit applies. */
  timeLimit?: TimeLimit
  skills: Skill[]
  /** Attachments have absolute paths. */
  context: JudgeContextYaml
  answersInFile: boolean
  /** What a labelled reply lacks of a whole attempt. The judge is told that it is not shown these. */
  withheld?: string[]
}

export type Judge = RuleJudge | ScriptJudge | ModelJudge

export function modelJudgesOf(judges: Judge[]): ModelJudge[] {
  return judges.filter((judge) => judge.type === 'agent_judge')
}

/** Gives the absolute path of each script judge. */
export function scriptsOf(judges: Judge[]): string[] {
  return judges.flatMap((judge) => (judge.type === 'script' ? judge.script.value : []))
}

export function criteriaOf(judges: Judge[]): Criterion[] {
  return modelJudgesOf(judges).flatMap(({ criteria }) => criteria)
}

/** A scale with no `min` only measures. */
export function decides({ scale }: Criterion): boolean {
  return !scale || scale.min !== undefined
}
