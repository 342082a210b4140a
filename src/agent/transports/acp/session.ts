// One conversation with an agent that speaks the Agent Client Protocol: one process and one session for all its turns.

import { setTimeout as sleep } from 'node:timers/promises'
import { type ClientConnection, RequestError } from '@agentclientprotocol/sdk'
import type { PromptResponse } from '@agentclientprotocol/sdk/unstable'
import { asExecutionError, ExecutionError, endOf, messageOf } from '../../../system/errors.js'
import { type Command, type Connected, exitCodeOf } from '../../../system/processes.js'
import { decode } from '../../../system/text.js'
import type { Attempt } from '../../../workspace/attempt.js'
import { AcpDecoder } from '../../decoders/acp.js'
import { details } from '../../decoders/events.js'
import { whyUnfinished } from '../../decoders/finish.js'
import { entriesOf, fold } from '../../fold.js'
import { prepareServers, type Server } from '../../mcp/servers.js'
import { promptNamingFiles } from '../../messages.js'
import { SessionSpend } from '../../spend.js'
import type { Call, Session, SessionResult } from '../../types.js'
import { link, startSession } from './link.js'

/** An agent has this long to end its turn after a cancel, or to exit after it closed its output. */
const GRACE_MS = 2000
const AUTHENTICATION_REQUIRED = -32000

interface Running {
  command: Command
  process: Connected
  connection: ClientConnection
  sessionId?: string
}

function soon<T>(pending: Promise<T>): Promise<T | undefined> {
  return Promise.race([pending.catch(() => undefined), sleep(GRACE_MS, undefined, { ref: false })])
}

function whyStopped({ stopReason }: PromptResponse): string | undefined {
  if (stopReason === 'end_turn') return undefined
  const why = whyUnfinished(stopReason)
  return `the agent's stop reason is ${stopReason}, not end_turn${why ? `: ${why}` : ''}`
}

export class AcpSession implements Session {
  readonly #servers: Server[]
  readonly #decoder: AcpDecoder
  readonly #spend = new SessionSpend()
  #running: Running | undefined
  #printed: Buffer[] = []
  /** It is set while the agent answers a prompt. What it says at other times is no reply. */
  #speaker: string | undefined
  #onToolCall = (): void => {}

  constructor(
    private readonly attempt: Attempt,
    private readonly commandFor: (call: Call) => Command,
  ) {
    this.#servers = prepareServers(attempt)
    this.#decoder = new AcpDecoder(this.#servers.map(({ name }) => name))
  }

  async #start(call: Call): Promise<Running> {
    const command = this.commandFor(call)
    const process = await this.attempt.environment.connect(command, call.signal)
    const connection = link(process, {
      onOutput: (data) => this.#printed.push(data),
      onPermission: ({ sessionId, toolCall }) => this.#decoder.addCall(sessionId, toolCall, true),
      onUpdate: (notification) => {
        this.#decoder.add(notification, this.#speaker)
        if ('toolCallId' in notification.update) this.#onToolCall()
      },
    })
    return { command, process, connection }
  }

  async #prompt(running: Running, text: string): Promise<PromptResponse> {
    running.sessionId ??= await startSession(
      running.connection,
      this.attempt.environment.workspace,
      this.#servers,
    )
    const { sessionId, connection } = running
    this.#speaker = sessionId
    const response = await connection.agent.request('session/prompt', {
      sessionId,
      prompt: [{ type: 'text', text }],
    })
    if (response?.stopReason) return response
    throw new ExecutionError('the agent ended its turn with no stopReason, so its answer may not be whole')
  }

  /** The signal or `stopWhen` cancels the turn, which counts as its end. Gives undefined if the agent ignores that. */
  async #converse(
    running: Running,
    text: string,
    { signal, stopWhen }: Call,
  ): Promise<PromptResponse | undefined> {
    let interrupt = (): void => {}
    const interrupted = new Promise<undefined>((resolve) => {
      interrupt = () => resolve(undefined)
    })
    this.#onToolCall = () => stopWhen?.(entriesOf(this.#decoder.events())) && interrupt()
    signal.addEventListener('abort', interrupt)
    try {
      signal.throwIfAborted()
      const answering = this.#prompt(running, text)
      const response = await Promise.race([answering, interrupted])
      if (response || !running.sessionId) return response
      const cancelling = running.connection.agent.notify('session/cancel', { sessionId: running.sessionId })
      const cancelled = await soon(cancelling.then(() => answering))
      return cancelled && { ...cancelled, stopReason: 'end_turn' }
    } finally {
      this.#speaker = undefined
      signal.removeEventListener('abort', interrupt)
    }
  }

  async #explain({ command, process, connection }: Running, error: unknown): Promise<ExecutionError> {
    if (error instanceof ExecutionError) return error
    if (error instanceof RequestError) {
      const details = error.data === undefined ? '' : ` ${JSON.stringify(error.data)}`
      const kind = error.code === AUTHENTICATION_REQUIRED ? 'permanent' : 'error'
      return new ExecutionError(`the agent answered with an error: ${error.message}${details}`, { kind })
    }
    const exit = connection.signal.aborted ? await soon(process.exited) : undefined
    if (!exit) return new ExecutionError(`the agent broke the protocol: ${messageOf(error)}`)
    try {
      const code = exitCodeOf(command, exit, new AbortController().signal)
      return new ExecutionError(`the agent ended with exit code ${code} before it finished its turn`)
    } catch (cause) {
      return new ExecutionError(messageOf(cause))
    }
  }

  async send(call: Call): Promise<SessionResult> {
    const { signal, messages } = call
    this.#running ??= await this.#start(call)
    const running = this.#running
    const prompt = promptNamingFiles(messages, this.attempt.workspace)
    const outcome = await this.#converse(running, prompt, call).catch((error) =>
      this.#explain(running, error),
    )
    const stderr = decode(await running.process.stderr())
    const stdout = decode(Buffer.concat(this.#printed.splice(0)))
    if (!outcome || outcome instanceof ExecutionError || signal.aborted) await this.close()
    const excerpts = [endOf('stderr', stderr), endOf('stdout', stdout)]
    if (signal.aborted) throw asExecutionError(signal.reason, { excerpts })
    await this.attempt.environment.pull(signal)

    const [failure, response] = outcome instanceof ExecutionError ? [outcome] : [undefined, outcome]
    const unfinished = response && whyStopped(response)
    const events = [
      ...this.#decoder.take(response?.usage),
      details({ listsCalls: true, session_id: running.sessionId }),
    ]
    const result = fold(events, {
      messages: [{ role: 'user', content: prompt }],
      warn: (message) => this.attempt.warn({ message }),
      excerpts,
      session: this.#spend,
      faultOf() {
        if (failure) return asExecutionError(failure, { excerpts })
        return unfinished ? new ExecutionError(unfinished) : undefined
      },
    })
    const files = [{ name: 'stream.jsonl', content: stdout }, ...(result.artifacts?.files ?? [])]
    return { ...result, stderr, artifacts: { files } }
  }

  async close(): Promise<void> {
    await this.#running?.process.stop()
    this.#running?.connection.close()
  }
}
