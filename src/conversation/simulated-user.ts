// The simulated user: a model that writes the user's messages. It sees the conversation, and nothing of the checks.

import type { Engines } from '../agent/engines.js'
import { answeredTurns, type Recording, type Usage } from '../model/recording.js'
import type { Case } from '../suite/case/types.js'
import type { Simulator } from '../suite/engine/types.js'
import type { Suite } from '../suite/types.js'
import { tighten } from '../system/deadline.js'
import { ExecutionError, failureOf } from '../system/errors.js'
import { ask, FENCE_RULE, fenced, withoutFences } from './ask.js'
import type { ConversationSetup } from './types.js'

const END = '[END]'

/** With a scenario and only a prompt, the simulated user decides when the conversation is over. */
export function isOpenEnded({ form, scenario }: Case): boolean {
  return form === 'prompt' && scenario !== undefined
}

/** Throws if the case needs a simulated user that could not speak. */
export async function readySimulator(evalCase: Case, { simulator }: Suite, engines: Engines): Promise<void> {
  const speaks = isOpenEnded(evalCase) || evalCase.turns.some(({ simulated }) => simulated)
  if (speaks && simulator) await engines.get(simulator.engine).ready()
}

function promptFor(
  { attempt, evalCase }: ConversationSetup,
  conversation: Recording,
  instruction?: string,
): string {
  const quoted = (text: string): string => fenced(attempt.masker.text(text))
  const turns = answeredTurns(conversation).flatMap(({ messages, response = '' }) => [
    { role: 'user', content: messages.join('\n') },
    { role: 'assistant', content: response },
  ])
  const earlier = evalCase.history.filter(
    ({ role, content }) => content && (role === 'user' || role === 'assistant'),
  )
  const history = [...earlier, ...turns].map(
    ({ role, content }) => `${role === 'user' ? 'You wrote' : 'The assistant replied'}:\n${quoted(content)}`,
  )
  const next = instruction
    ? `Write your next message, following this instruction:\n${instruction}`
    : `Write your next message. If your goal is met or cannot be met, write ${END} and nothing else.`
  return [
    `You play a person who is talking to an AI assistant. Stay in that role. ${FENCE_RULE}`,
    `## Your scenario\n${evalCase.scenario?.value}`,
    '## The conversation so far',
    ...(history.length > 0 ? history : ['Nothing has been said yet.']),
    `## Now\n${next}`,
    'Give only the text that the person would type, with no label, quotes or explanation.',
  ].join('\n\n')
}

export class SimulatedUser {
  constructor(
    private readonly setup: ConversationSetup,
    private readonly conversation: Recording,
    private readonly spend: (usage: Usage) => void,
  ) {}

  async #ask(instruction: string | undefined, isSecond = false): Promise<string> {
    const { attempt, engines, deadline, cancel, evidence } = this.setup
    const { engine, timeLimit } = attempt.suite.simulator as Simulator
    try {
      const answer = await ask({
        attempt,
        engine: engines.get(engine),
        role: 'user',
        prompt: promptFor(this.setup, this.conversation, instruction),
        deadline: tighten(deadline, timeLimit),
        cancel,
        evidence: evidence.subfolder('simulator'),
        name: `turn-${answeredTurns(this.conversation).length + 1}${isSecond ? '-again' : ''}`,
        spend: this.spend,
      })
      const message = withoutFences(answer).trim()
      if (!message) throw new ExecutionError('its answer is empty')
      return message
    } catch (error) {
      throw failureOf('the simulated user wrote no message', error, engine.at)
    }
  }

  /** The next message, as a `respond` turn instructs. */
  respond(instruction?: string): Promise<string> {
    return this.#ask(instruction)
  }

  /** The next message of an open-ended conversation, or undefined when the user ends it. */
  async goOn(): Promise<string | undefined> {
    const first = await this.#ask(undefined)
    // "Yes, cancel it. [END]" would end the conversation before the agent could do what the case is about.
    const isBoth = first.includes(END) && /[\p{L}\d]/u.test(first.replaceAll(END, ''))
    const choose = `You wrote both a message and ${END}:\n${fenced(first)}\nIf the assistant still has to act on that message, write it again alone. If not, write ${END} alone.`
    const message = isBoth ? await this.#ask(choose, true) : first
    return message.includes(END) ? undefined : message
  }
}
