import type { JudgeContextYaml } from '../schema/checks.js'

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
