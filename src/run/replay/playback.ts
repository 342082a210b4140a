// Holds a case's conversation again with a recording in the agent's place, so that today's gates and expected exit
// code apply to yesterday's replies.
import { isDeepStrictEqual } from 'node:util'
import type { Engine, SessionResult } from '../../agent/types.js'
import { converse } from '../../conversation/converse.js'
import type { Conversation, ConversationSetup } from '../../conversation/types.js'
import { answeredTurns, type Turn } from '../../model/recording.js'
import type { Case, TurnSpec } from '../../suite/case/types.js'

function resultOf(turn: Turn): SessionResult {
  return {
    exit_code: turn.exit_code ?? 0,
    reply: turn.response,
    transcript: turn.transcript,
    omitsCalls: !turn.tools_reported,
    retrieved: turn.retrieved,
    reasoningMarks: turn.reasoning_marks,
    omitsTokens: turn.tokens_partial,
    turns: turn.agent_turns,
    input_tokens: turn.input_tokens,
    output_tokens: turn.output_tokens,
    cost_usd: turn.cost_usd,
    archive: {},
    excerpts: [],
  }
}

/** The case with what its simulated user said written out, so that no model is asked. */
function scripted(evalCase: Case, recorded: Turn[]): Case {
  const written = (spec: TurnSpec, turn?: Turn): TurnSpec => ({
    ...spec,
    simulated: false,
    text: turn?.messages[0] ?? spec.text,
  })
  const turns =
    evalCase.scenario && evalCase.form === 'prompt'
      ? recorded.map((turn) => written(evalCase.turns[0] as TurnSpec, turn))
      : evalCase.turns.map((spec, index) => (spec.simulated ? written(spec, recorded[index]) : spec))
  return { ...evalCase, turns, scenario: undefined }
}

/** Throws when the conversation would not go as it was recorded. */
export async function playBack(setup: ConversationSetup, recorded: Turn[]): Promise<Conversation> {
  const unplayed = answeredTurns({ turns: recorded })
  const { skillDir, stateful, seesWorkspace } = setup.engine
  const nothing = async (): Promise<void> => {}
  const engine: Engine = {
    skillDir,
    stateful,
    seesWorkspace,
    ready: nothing,
    close: nothing,
    open: async () => ({
      close: nothing,
      async send({ messages }): Promise<SessionResult> {
        const turn = unplayed.shift()
        const said = messages.map(({ content }) => content)
        if (turn && isDeepStrictEqual(turn.messages, said)) return resultOf(turn)
        throw new Error('the conversation goes further than its recording')
      },
    }),
  }
  const conversation = await converse({
    ...setup,
    engine,
    evalCase: scripted(setup.evalCase, recorded),
  })
  if (conversation.error) throw conversation.error
  // The recorded files are those of the last turn, and only a case that has already failed does not look at them.
  if (unplayed.length > 0 && !conversation.failedGate)
    throw new Error('the conversation ends before its recording')
  for (const [index, turn] of conversation.turns.entries())
    if (turn.response !== undefined) turn.duration_ms = recorded[index]?.duration_ms ?? 0
  return conversation
}
