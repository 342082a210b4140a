// One conversation with an agent's CLI: a process for each turn, which resumes the turn before.

import { createInterface } from 'node:readline'
import type { Environment } from '../../environment/types.js'
import type { Event } from '../../model/event.js'
import type { TranscriptEntry } from '../../model/recording.js'
import type { BuiltInEngineConfig } from '../../suite/engine/types.js'
import { asExecutionError, ExecutionError, endOf } from '../../system/errors.js'
import { isObject, parseExactJson } from '../../system/json.js'
import { LIMITS } from '../../system/limits.js'
import { type Command, type Exit, exitCodeOf } from '../../system/processes.js'
import { decode, oneLine, shorten } from '../../system/text.js'
import type { Attempt } from '../../workspace/attempt.js'
import { type AuthenticationGuard, namesBadKey } from '../authentication.js'
import { decodeCodex } from '../decoders/codex.js'
import { details } from '../decoders/events.js'
import { whyUnfinished } from '../decoders/finish.js'
import { decodeOpencode } from '../decoders/opencode.js'
import { decodeQwenCode, decodeStreamJson } from '../decoders/stream-json.js'
import { type Ending, entriesOf, fold } from '../fold.js'
import type { Server } from '../mcp/servers.js'
import { promptNamingFiles } from '../messages.js'
import { SessionSpend } from '../spend.js'
import type { Call, Session, SessionResult } from '../types.js'
import type { Cli, Launch } from './cli.js'

/** `turn` counts the session's calls from 1. The lines may stop before the turn's end. */
type Decoder = (lines: never[], call: { servers: string[]; turn: number; stderr: string }) => Event[]

const DECODERS: Record<string, Decoder> = {
  claude_code: decodeStreamJson,
  codex: decodeCodex,
  opencode: decodeOpencode,
  qodercli: decodeStreamJson,
  qwen_code: decodeQwenCode,
}

const LONGEST_CAUSE = 600

export interface Driver {
  cli: Cli
  config: BuiltInEngineConfig
  command: string
  logins: AuthenticationGuard
}

function parseLines(text: string): never[] {
  return text.split('\n').map(parseExactJson).filter(isObject) as never[]
}

/** Runs the process of one turn, and stops it early once its tool calls settle the case. */
async function runTurn(
  environment: Environment,
  command: Command,
  { signal, stopWhen }: Call,
  entriesOf: (lines: never[]) => TranscriptEntry[],
): Promise<{ exit: Exit; stopped: boolean }> {
  if (!stopWhen) return { exit: await environment.run(command, signal), stopped: false }
  const cli = await environment.connect(command, signal)
  signal.addEventListener('abort', cli.stop)
  const printed: Buffer[] = []
  cli.stdout.on('data', (data) => printed.push(data))
  const entries: TranscriptEntry[] = []
  let stopped = false
  try {
    if (signal.aborted) void cli.stop()
    for await (const line of createInterface({ input: cli.stdout })) {
      const added = stopped ? [] : entriesOf(parseLines(line))
      entries.push(...added)
      if (!added.some(({ tool_result }) => tool_result) || !stopWhen(entries)) continue
      stopped = true
      void cli.stop()
    }
    const exit = await cli.exited
    if (!signal.aborted) await environment.pull(signal)
    return { exit: { ...exit, stdout: Buffer.concat(printed) }, stopped }
  } finally {
    signal.removeEventListener('abort', cli.stop)
  }
}

export class CliSession implements Session {
  readonly #spend = new SessionSpend()
  #turn = 0
  #sessionId: string | undefined

  constructor(
    private readonly driver: Driver,
    private readonly attempt: Attempt,
    private readonly launch: Launch,
    private readonly servers: Server[],
  ) {}

  #command(prompt: string): Command {
    const { attempt, driver, launch } = this
    if (this.#turn > 1 && !this.#sessionId)
      throw new ExecutionError(`${driver.config.kind} gave no session id, so the conversation cannot go on`)
    const args = launch.args(this.#sessionId)
    if (args.some((arg) => attempt.masker.finds(arg))) {
      const message = `a secret would be on the command line of ${driver.config.kind}: keep keys out of URLs, model names, kwargs and MCP arguments`
      throw new ExecutionError(message, { kind: 'permanent', at: driver.config.at })
    }
    const env = { ...attempt.env }
    for (const name of launch.unset ?? []) delete env[name]
    for (const [name, value] of Object.entries(launch.env)) if (value !== undefined) env[name] = value
    return {
      command: driver.command,
      args,
      cwd: attempt.workspace,
      env,
      stdin: prompt,
      maxStdoutBytes: LIMITS.resultBytes,
    }
  }

  /** Whatever the exit code, only a turn that reached its end without an error is graded. */
  #failure({ error, end }: Ending, code: number, stderr: string): ExecutionError | undefined {
    const { cli, config, logins } = this.driver
    if (error === undefined && end) {
      logins.note(false)
      const unfinished = whyUnfinished(end.reason)
      return unfinished ? new ExecutionError(`${config.kind} did not finish: ${unfinished}`) : undefined
    }
    const lastWords = stderr.trim().split('\n').at(-1) ?? ''
    const cause = shorten(oneLine(this.attempt.masker.text(error ?? lastWords)), LONGEST_CAUSE)
    const refused = namesBadKey(cause) && !/\bMCP\b/.test(cause)
    logins.note(refused)
    const advice = refused ? 'Check the key, or log in to the CLI' : cli.advise?.(error ?? stderr)
    const what = error ? 'failed' : `ended with exit code ${code} before it finished its turn`
    const message = [`${config.kind} ${what}${cause && `: ${cause}`}`, advice].filter(Boolean).join('\n')
    const excerpts = error ? [] : [endOf('stderr', stderr)]
    return new ExecutionError(message, advice ? { kind: 'permanent', at: config.at } : { excerpts })
  }

  #lostServer({ lostServers = [] }: Ending): ExecutionError | undefined {
    const lost = this.attempt.mcpServers.find(({ name }) => lostServers.includes(name))
    if (!lost) return undefined
    const message = `${this.driver.config.kind} could not connect to the MCP server ${lost.name}`
    return new ExecutionError(message, { at: lost.at })
  }

  #lostSession({ session_id }: Ending): ExecutionError | undefined {
    const { cli, config } = this.driver
    if (!cli.keepsSessionId || !this.#sessionId || session_id === this.#sessionId) return undefined
    return new ExecutionError(
      `${config.kind} did not resume ${this.#sessionId}, so it forgot the turns before`,
    )
  }

  #decode(lines: never[], stderr = ''): Event[] {
    const decoder = DECODERS[this.driver.config.kind] as Decoder
    return decoder(lines, { servers: this.servers.map(({ name }) => name), turn: this.#turn, stderr })
  }

  async #run(prompt: string, call: Call) {
    const command = this.#command(prompt)
    const { exit, stopped } = await runTurn(this.attempt.environment, command, call, (lines) =>
      entriesOf(this.#decode(lines)),
    )
    const [stdout, stderr] = [decode(exit.stdout), decode(exit.stderr)]
    try {
      const code = stopped ? 0 : exitCodeOf(command, exit, call.signal)
      return { code, stopped, events: this.#decode(parseLines(stdout), stderr), stdout, stderr }
    } catch (error) {
      // The end of a stream says what went wrong. Its start only lists the tools.
      const { message, kind, at } = asExecutionError(error)
      throw new ExecutionError(message, {
        kind,
        at,
        excerpts: [endOf('stderr', stderr), endOf('stdout', stdout)],
      })
    }
  }

  async send(call: Call): Promise<SessionResult> {
    const { config, logins } = this.driver
    logins.check()
    this.#turn++
    const prompt = promptNamingFiles(call.messages, this.attempt.workspace)
    const { code, stopped, events, stdout, stderr } = await this.#run(prompt, call)
    const result = fold([...events, details({ listsCalls: true })], {
      messages: [{ role: 'user', content: prompt }],
      warn: (message) => this.attempt.warn({ message, at: config.at }),
      excerpts: [endOf('stderr', stderr)],
      session: this.#spend,
      // How a CLI ends once it is stopped says nothing about the agent.
      faultOf: (ending) =>
        (stopped ? undefined : this.#failure(ending, code, stderr)) ??
        this.#lostServer(ending) ??
        this.#lostSession(ending),
    })
    this.#sessionId = result.session_id
    return {
      ...result,
      exit_code: code,
      omitsCalls: result.omitsCalls && !stopped,
      stderr,
      archive: {
        engine: config.kind,
        stopped_early: stopped || undefined,
        ...result.archive,
        exit_code: code,
      },
      artifacts: { files: [{ name: 'stream.jsonl', content: stdout }] },
    }
  }

  async close(): Promise<void> {}
}
