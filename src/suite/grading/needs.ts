// What grading a case needs, for those who provide it, watch it or hide it.
import type { LoadedCheck } from '../../checks/matcher.js'
import { type CheckFile, type CheckName, fileOf, MATCHERS } from '../../checks/tables.js'
import type { JudgeContextYaml } from '../schema/checks.js'
import type { Judge } from './types.js'

interface Graded {
  expect: LoadedCheck<CheckName>[]
  judges: Judge[]
}

/** The checks of `expect`, its rules among them, and of each rule_based judge. */
export function checksOf({ expect, judges }: Graded): LoadedCheck<CheckName>[] {
  const rules = judges.flatMap((judge) =>
    judge.type === 'rule_based' ? [...judge.success, ...judge.failure] : [],
  )
  return [...expect, ...rules]
}

/** The golden files, schema files and modules that the checks name, by absolute path. */
export function checkFilesOf(graded: Graded): CheckFile[] {
  return checksOf(graded).flatMap((check) => fileOf(check) ?? [])
}

export type Modes = Required<
  Pick<JudgeContextYaml, 'final_message' | 'transcript' | 'workspace_diff' | 'generated_files'>
>

const PROFILES = {
  standard: {
    final_message: 'include',
    transcript: 'file_ref',
    workspace_diff: 'file_ref',
    generated_files: 'index',
  },
  minimal: { final_message: 'truncate', transcript: 'omit', workspace_diff: 'omit', generated_files: 'omit' },
} satisfies Record<string, Modes>

/** How each kind of material reaches a judge: as its own field says, else as the profile does. */
export function modesOf(context: JudgeContextYaml): Modes {
  return { ...PROFILES[context.profile ?? 'standard'], ...context }
}

export function showsChanges(judge: Judge): boolean {
  if (judge.type !== 'agent_judge') return false
  const modes = modesOf(judge.context)
  return modes.workspace_diff !== 'omit' || modes.generated_files !== 'omit'
}

/** Whether grading asks which files the agent changed. A script is told them too. */
export function gradesChanges(graded: Graded): boolean {
  return (
    graded.judges.some((judge) => judge.type === 'script' || showsChanges(judge)) ||
    checksOf(graded).some(({ name }) => MATCHERS[name].needs.workspace === 'changes')
  )
}
