// What a check function is given, and a script finds at EVAL_ATTEMPT_PATH.
import type { CheckInput } from '../checks/function.js'
import { finalReply, toolCalls, totalUsage, wholeTranscript } from '../model/recording.js'
import type { Json } from '../system/json.js'
import { capturedIn } from './captures.js'
import type { Grading } from './types.js'

export async function checkInputOf(grading: Grading, given: Json = {}): Promise<CheckInput<Json>> {
  const { recording, evalCase, attempt } = grading
  const { turns } = recording
  return {
    reply: finalReply(recording),
    prompt: turns[0]?.messages[0] ?? '',
    turns,
    transcript: wholeTranscript(recording),
    toolCalls: toolCalls(turns),
    captures: capturedIn(recording),
    vars: evalCase.vars,
    row: evalCase.row?.values ?? {},
    with: given,
    workspace: attempt.workspace,
    changedFiles: (await grading.changes()).files.map(({ path }) => path),
    usage: totalUsage(turns),
  }
}
