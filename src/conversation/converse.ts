// Holds a case's conversation with its agent, turn by turn.

import { join, posix } from 'node:path'
import { type Answer, CALL_FILES, callEngine, exitError } from '../agent/call.js'
import type { Call, Session } from '../agent/types.js'
import { type Assertion, assertion, evaluate } from '../checks/assertion.js'
import type { LoadedCheck } from '../checks/matcher.js'
import { installedSkill, usesSkill } from '../checks/skill-use.js'
import type { Conversed } from '../checks/subject.js'
import { GATES, type GateName } from '../checks/tables.js'
import { callsIn } from '../checks/tool-calls.js'
import { type Message, transcriptOf } from '../model/message.js'
import { lastAssistantMessage, type TranscriptEntry, type Turn, totalUsage } from '../model/recording.js'
import { readAttachment } from '../suite/case/attachments.js'
import type { Case, TurnSpec } from '../suite/case/types.js'
import { tighten } from '../system/deadline.js'
import { asExecutionError, ExecutionError } from '../system/errors.js'
import type { Place } from '../system/place.js'
import { fillPlaceholders } from '../system/placeholders.js'
import { addedBy } from './added.js'
import { captureFrom } from './capture.js'
import { isOpenEnded, SimulatedUser } from './simulated-user.js'
import type { Conversation, ConversationSetup } from './types.js'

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

/** A report shows what was sent, also after the suite's files have changed. */
function keepAttachments({ evalCase, outputs }: ConversationSetup, specs: TurnSpec[]): Turn['attachments'] {
  const kept = specs.flatMap(({ attachments = [] }, message) =>
    attachments.map((file) => {
      const { name, media_type } = file
      const content = readAttachment(evalCase.context, file)
      return { message, name, media_type, path: outputs.subfolder('sent').add(posix.basename(name), content) }
    }),
  )
  return kept.length > 0 ? kept : undefined
}

/** A case that only asks for the skill to be used has its answer once that call has succeeded. */
function stopRule({ attempt, evalCase, engine }: ConversationSetup): Call['stopWhen'] {
  if (evalCase.trigger !== 'should') return undefined
  const skills = attempt.skills.map((skill) => installedSkill(skill, engine.skillDir))
  return (entries) =>
    callsIn(entries).some(
      (call) => call.status !== undefined && skills.some((skill) => usesSkill(call, skill) === true),
    )
}

function recordAnswer(turn: Turn, answer: Answer, added: TranscriptEntry[], stateful: boolean): void {
  const repeats = added.length < answer.transcript.length
  const response = (repeats && answer.replyIsInferred ? lastAssistantMessage(added) : answer.reply) ?? ''
  const tools_reported = answer.transcript.length > 0 && !answer.omitsCalls
  const built: TranscriptEntry[] = [
    ...turn.messages.map((content): TranscriptEntry => ({ role: 'user', content })),
    { role: 'assistant', content: response },
  ]
  const entries = added.length > 0 ? added : built
  Object.assign(turn, {
    response,
    exit_code: answer.exit_code,
    duration_ms: answer.duration_ms,
    agent_turns: answer.turns,
    input_tokens: answer.input_tokens ?? 0,
    output_tokens: answer.output_tokens ?? 0,
    cost_usd: answer.cost_usd,
    transcript: stateful ? entries.map((entry) => ({ ...entry, turn: turn.turn_number })) : entries,
    tools_reported,
    retrieved: answer.retrieved,
    reasoning_marks: answer.reasoningMarks,
    tokens_partial: answer.omitsTokens || undefined,
  } satisfies Partial<Turn>)
}

/** Checks a turn's `post_condition`. The captures are those of the turns before it. */
async function checkGate(
  checks: LoadedCheck<GateName>[],
  turn: Turn,
  values: Pick<Conversed, 'captures' | 'vars'>,
): Promise<Assertion> {
  const name = `turn ${turn.turn_number}`
  const subject = { recording: { turns: [turn] }, replyName: name, forbidden: false, ...values }
  const outcomes = await Promise.all(checks.map((check) => evaluate(GATES[check.name], check, subject)))
  return assertion(`${name} post_condition`, outcomes)
}

/** Takes the turns of one conversation, and keeps what they add up to. */
class Turns {
  readonly conversation: Conversation = { turns: [], artifacts: [] }
  readonly #captured = new Map<string, string>()
  readonly #user: SimulatedUser
  /** What has been said so far, and what the engine has reported of it. */
  readonly #said: Message[]
  #reported: TranscriptEntry[]

  constructor(
    private readonly setup: ConversationSetup,
    private readonly session: Session,
  ) {
    const { conversation } = this
    this.#said = [...setup.evalCase.history]
    this.#reported = transcriptOf(this.#said)
    this.#user = new SimulatedUser(setup, conversation, (usage) => {
      conversation.simulatorUsage = totalUsage(
        conversation.simulatorUsage ? [conversation.simulatorUsage, usage] : [usage],
      )
    })
  }

  async #call(turn: Turn, specs: TurnSpec[]): Promise<void> {
    const { attempt, evalCase, engine, deadline, cancel } = this.setup
    const run = this.setup.evidence.subfolder('run', CALL_FILES)
    const perTurn = engine.stateful && (evalCase.form === 'turns' || evalCase.scenario)
    const stopWhen = stopRule(this.setup)
    const messages = turn.messages.map(
      (content, index): Message => ({
        role: 'user',
        content,
        attachments: specs[index]?.attachments?.map(({ name, media_type, path }) => ({
          name,
          media_type,
          path: join(attempt.workspace, path),
        })),
      }),
    )
    turn.attachments = keepAttachments(this.setup, specs)
    const answer = await callEngine({
      attempt,
      engine,
      session: this.session,
      messages,
      history: [...this.#said],
      vars: evalCase.vars,
      stopWhen,
      deadline: specs.length === 1 ? tighten(deadline, specs[0]?.timeLimit) : deadline,
      outerDeadline: deadline,
      cancel,
      evidence: perTurn ? run.subfolder(`turn-${turn.turn_number}`, CALL_FILES) : run,
    })
    const added = addedBy(answer.transcript, { reported: this.#reported, said: this.#said, messages })
    recordAnswer(turn, answer, added, engine.stateful)
    this.#reported = this.#reported.concat(added)
    this.#said.push(...messages, { role: 'assistant', content: turn.response ?? '' })
    this.conversation.artifacts = this.conversation.artifacts.concat(answer.stored)
    if (answer.fault) throw answer.fault
    if (!expectsExitCode(evalCase, answer.exit_code)) throw exitError('the agent', answer)
    if (!turn.response?.trim() && !stopWhen?.(added))
      attempt.warn({ message: `the reply to turn ${turn.turn_number} is empty`, at: specs[0]?.at })
  }

  async #checkReply(turn: Turn, spec: TurnSpec): Promise<void> {
    const gate = await checkGate(spec.gate?.checks ?? [], turn, {
      captures: this.#captured,
      vars: this.setup.evalCase.vars,
    })
    if (!gate.passed) {
      Object.assign(turn, { status: 'failed', reason: gate.evidence } satisfies Partial<Turn>)
      if (spec.gate?.onFail === 'fail') this.conversation.failedGate = gate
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
    this.setup.cancel.throwIfAborted()
    this.conversation.error = asExecutionError(error, { at })
    return this.conversation.error
  }

  /** Makes one call, which in batch mode carries several of the case's turns. */
  async take(specs: TurnSpec[]): Promise<void> {
    const { turns } = this.conversation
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
        await this.#checkReply(turn, last)
      } catch (error) {
        const { message } = this.#endWith(error, specs[0]?.at)
        Object.assign(turn, { status: 'error', reason: message } satisfies Partial<Turn>)
      }
    }
    this.setup.onTurn(turn)
  }

  /** Lets the simulated user go on until it ends the conversation. */
  async continueAsSimulatedUser(at: Place): Promise<void> {
    const { maxTurns } = this.setup.evalCase
    try {
      while (!this.conversation.error) {
        const text = await this.#user.goOn()
        if (text === undefined) return
        if (this.conversation.turns.length >= maxTurns)
          throw new ExecutionError(
            `the simulated user had not ended the conversation at max_turns (${maxTurns})`,
          )
        await this.take([{ text, simulated: false, captures: [], at }])
      }
    } catch (error) {
      this.#endWith(error, at)
    }
  }
}

/** An error ends the conversation and is returned with it, since the turns before it are evidence. */
export async function converse(setup: ConversationSetup): Promise<Conversation> {
  const { attempt, evalCase, engine } = setup
  const session = await engine.open(attempt)
  try {
    const turns = new Turns(setup, session)
    const calls = engine.stateful ? evalCase.turns.map((spec) => [spec]) : [evalCase.turns]
    for (const specs of calls) await turns.take(specs)
    if (evalCase.scenario && isOpenEnded(evalCase)) await turns.continueAsSimulatedUser(evalCase.scenario.at)
    return turns.conversation
  } finally {
    await session.close()
  }
}
