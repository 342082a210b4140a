// A case's talk with its agent, turn by turn.
import type { Assertion } from '../checks/assertion.js'
import {
  type Recording,
  type TranscriptEntry,
  type Turn,
  totalUsage,
  type Usage,
} from '../checks/recording.js'
import { type Answer, CALL_FILES, callEngine, exitError } from '../engine/call.js'
import type { Engines } from '../engine/engines.js'
import type { Engine, Session } from '../engine/types.js'
import type { Case, TurnSpec } from '../suite/case/types.js'
import { type Deadline, tighten } from '../system/deadline.js'
import { asExecutionError, ExecutionError } from '../system/errors.js'
import type { Evidence } from '../system/evidence.js'
import type { Place } from '../system/place.js'
import { fillPlaceholders } from '../system/placeholders.js'
import type { Attempt } from '../workspace/attempt.js'
import { captureFrom } from './capture.js'
import { checkGate } from './gate.js'
import { isOpenEnded, SimulatedUser } from './simulator.js'

export interface Conversation {
  attempt: Attempt
  evalCase: Case
  engine: Engine
  /** For the simulated user. */
  engines: Engines
  deadline: Deadline
  cancel: AbortSignal
  /** The attempt's `outputs/agent`. */
  evidence: Evidence
  onTurn(turn: Turn): void
}

export interface Talk extends Recording {
  artifacts: string[]
  /** What the simulated user's model used. */
  simulatorUsage?: Usage
  /** The `post_condition` that failed the case. */
  failedGate?: Assertion
  error?: ExecutionError
}

/** A non-zero exit code is an error unless the case itself asks for it. */
function expectsExitCode({ expect, judges }: Case, code: number): boolean {
  const successRules = judges.flatMap((judge) => (judge.type === 'rule_based' ? judge.success : []))
  return (
    code === 0 || [...expect, ...successRules].some(({ name, args }) => name === 'exit_code' && args === code)
  )
}

function unsentTurn(turn_number: number, messages: string[]): Turn {
  const nothing = { duration_ms: 0, input_tokens: 0, output_tokens: 0, captures: {}, transcript: [] }
  return { turn_number, status: 'skipped', messages, ...nothing, tools_reported: false }
}

function recordAnswer(turn: Turn, answer: Answer, stateful: boolean): void {
  const response = answer.reply ?? ''
  const built: TranscriptEntry[] = [
    ...turn.messages.map((content): TranscriptEntry => ({ role: 'user', content })),
    { role: 'assistant', content: response },
  ]
  const entries = answer.transcript.length > 0 ? answer.transcript : built
  Object.assign(turn, {
    response,
    exit_code: answer.exit_code,
    duration_ms: answer.duration_ms,
    agent_turns: answer.turns,
    input_tokens: answer.input_tokens ?? 0,
    output_tokens: answer.output_tokens ?? 0,
    cost_usd: answer.cost_usd,
    transcript: stateful ? entries.map((entry) => ({ ...entry, turn: turn.turn_number })) : entries,
    tools_reported: answer.transcript.length > 0 && !answer.omitsCalls,
  } satisfies Partial<Turn>)
}

class Talker {
  readonly talk: Talk = { turns: [], artifacts: [] }
  readonly #captured = new Map<string, string>()
  readonly #user: SimulatedUser

  constructor(
    private readonly conversation: Conversation,
    private readonly session: Session,
  ) {
    const { talk } = this
    this.#user = new SimulatedUser(conversation, talk, (usage) => {
      talk.simulatorUsage = totalUsage(talk.simulatorUsage ? [talk.simulatorUsage, usage] : [usage])
    })
  }

  async #call(turn: Turn, specs: TurnSpec[]): Promise<void> {
    const { attempt, evalCase, engine, deadline, cancel } = this.conversation
    const run = this.conversation.evidence.subfolder('run', CALL_FILES)
    const perTurn = engine.stateful && (evalCase.form === 'turns' || evalCase.scenario)
    const answer = await callEngine({
      attempt,
      engine,
      session: this.session,
      messages: turn.messages.map((content) => ({ role: 'user', content })),
      deadline: specs.length === 1 ? tighten(deadline, specs[0]?.timeLimit) : deadline,
      outerDeadline: deadline,
      cancel,
      evidence: perTurn ? run.subfolder(`turn-${turn.turn_number}`, CALL_FILES) : run,
    })
    recordAnswer(turn, answer, engine.stateful)
    this.talk.artifacts = this.talk.artifacts.concat(answer.stored)
    if (answer.fault) throw answer.fault
    if (!expectsExitCode(evalCase, answer.exit_code)) throw exitError('the agent', answer)
    if (!turn.response?.trim())
      attempt.warn({ message: `the reply to turn ${turn.turn_number} is empty`, at: specs[0]?.at })
  }

  async #follow(turn: Turn, spec: TurnSpec): Promise<void> {
    const gate = await checkGate(spec.gate?.checks ?? [], turn, this.conversation.attempt)
    if (!gate.passed) {
      Object.assign(turn, { status: 'failed', reason: gate.evidence } satisfies Partial<Turn>)
      if (spec.gate?.onFail === 'fail') this.talk.failedGate = gate
      return
    }
    for (const capture of spec.captures) {
      const value = captureFrom(turn.response ?? '', capture)
      this.#captured.set(capture.variable, value)
      turn.captures = { ...turn.captures, [capture.variable]: value }
    }
    turn.status = 'completed'
  }

  #endWith(error: unknown, at: Place | undefined): ExecutionError {
    this.conversation.cancel.throwIfAborted()
    this.talk.error = asExecutionError(error, { at })
    return this.talk.error
  }

  /** One call, which in batch mode carries several of the case's turns. */
  async take(specs: TurnSpec[]): Promise<void> {
    const { turns } = this.talk
    const last = specs.at(-1) as TurnSpec
    const texts = specs.map(({ text }) => fillPlaceholders(text, this.#captured))
    const turn = unsentTurn(turns.length + 1, last.simulated ? [] : texts)
    const stopped = turns.find(({ status }) => status !== 'completed')
    turns.push(turn)
    if (stopped) turn.reason = `turn ${stopped.turn_number} did not complete`
    else {
      try {
        if (last.simulated) turn.messages = [await this.#user.respond(texts[0])]
        await this.#call(turn, specs)
        await this.#follow(turn, last)
      } catch (error) {
        const { message } = this.#endWith(error, specs[0]?.at)
        Object.assign(turn, { status: 'error', reason: message } satisfies Partial<Turn>)
      }
    }
    this.conversation.onTurn(turn)
  }

  /** Lets the simulated user go on until it ends the talk. */
  async improvise(at: Place): Promise<void> {
    const { maxTurns } = this.conversation.evalCase
    try {
      while (!this.talk.error) {
        const text = await this.#user.goOn()
        if (text === undefined) return
        if (this.talk.turns.length >= maxTurns)
          throw new ExecutionError(`the simulated user had not ended the talk at max_turns (${maxTurns})`)
        await this.take([{ text, simulated: false, captures: [], at }])
      }
    } catch (error) {
      this.#endWith(error, at)
    }
  }
}

/** An error ends the talk and is returned with it, since the turns before it are evidence. */
export async function converse(conversation: Conversation): Promise<Talk> {
  const { attempt, evalCase, engine } = conversation
  const session = await engine.open(attempt)
  try {
    const talker = new Talker(conversation, session)
    const calls = engine.stateful ? evalCase.turns.map((spec) => [spec]) : [evalCase.turns]
    for (const specs of calls) await talker.take(specs)
    if (evalCase.scenario && isOpenEnded(evalCase)) await talker.improvise(evalCase.scenario.at)
    return talker.talk
  } finally {
    await session.close()
  }
}
