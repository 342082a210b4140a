// What checks are told of an attempt: its captures, and the input that a function gets and a script finds at
// EVAL_ATTEMPT_PATH.

import { type Fill, fillFrom } from '../checks/fill.js'
import type { CheckInput, Evidence } from '../checks/function.js'
import { unreportedCalls } from '../checks/matcher.js'
import {
  answeredTurns,
  finalReply,
  type Recording,
  retrievedIn,
  toolCalls,
  totalUsage,
  wholeTranscript,
} from '../model/recording.js'
import type { Json } from '../system/json.js'
import type { Grading } from './types.js'

function capturedIn({ turns }: Recording): Record<string, string> {
  return Object.fromEntries(turns.flatMap(({ captures }) => Object.entries(captures)))
}

/** Each name that the case captures, with its latest value if it has one. */
export function capturesOf({ evalCase, recording }: Grading): Map<string, string | undefined> {
  const names = evalCase.turns.flatMap(({ captures }) => captures.map(({ variable }) => variable))
  const unset = names.map((name): [string, string | undefined] => [name, undefined])
  return new Map([...unset, ...Object.entries(capturedIn(recording))])
}

export function fillOf(grading: Grading): Fill {
  return fillFrom({ captures: capturesOf(grading), vars: grading.evalCase.vars }) ?? (() => undefined)
}

export async function checkInputOf(
  grading: Grading,
  given: Json = {},
): Promise<Omit<CheckInput<Json>, 'state'>> {
  const { recording, evalCase, attempt } = grading
  const { turns } = recording
  return {
    reply: finalReply(recording),
    prompt: turns[0]?.messages[0] ?? '',
    turns,
    transcript: wholeTranscript(recording),
    toolCalls: toolCalls(turns),
    retrieved: retrievedIn(recording) ?? [],
    captures: capturedIn(recording),
    vars: evalCase.vars,
    row: evalCase.row?.values ?? {},
    with: given,
    workspace: attempt.workspace,
    changedFiles: (await grading.changes()).files.map(({ path }) => path),
    usage: totalUsage(turns),
  }
}

export function isWorkspaceOutOfReach({ attempt, engines }: Grading): boolean {
  return engines.get(attempt.suite.engine).ignoresWorkspace === true
}

/** Why each part of a function's input says nothing about this agent, for the parts that do not. */
export function unreportedIn(grading: Grading): Map<Evidence, string> {
  const turns = answeredTurns(grading.recording)
  const calls = unreportedCalls(grading.recording)?.why
  const isCounted = turns.every((turn) => !turn.tokens_partial && turn.input_tokens + turn.output_tokens > 0)
  const isPriced = turns.every((turn) => !turn.tokens_partial && turn.cost_usd !== undefined)
  const lacking = toolCalls(turns).find((call) => call.arguments_unknown)
  const reasons: Record<Evidence, string | false | undefined> = {
    toolCalls: calls,
    transcript: calls && `${calls}. For the messages alone, read messages and response in turns`,
    arguments: lacking && `those of a call of ${lacking.name} were not reported, or did not parse`,
    usage: !isCounted && 'the engine did not report the tokens of every turn',
    cost_usd: !isPriced && 'the cost of some turn is not known',
    retrieved: !retrievedIn(grading.recording) && 'the agent gave no retrieved. It may give an empty list',
    changedFiles: isWorkspaceOutOfReach(grading) && 'this agent is never given a workspace',
  }
  return new Map(Object.entries(reasons).filter(([, why]) => why) as [Evidence, string][])
}
