// One talk with an agent's CLI: a process for each turn, which resumes the turn before.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { TranscriptEntry, Usage } from '../../checks/recording.js'
import type { BuiltInEngineConfig, Connection } from '../../suite/agent/types.js'
import { asExecutionError, ExecutionError, endOf } from '../../system/errors.js'
import { isObject, parseJsonOrUndefined } from '../../system/json.js'
import { LIMITS } from '../../system/limits.js'
import { type Command, exitCodeOf } from '../../system/processes.js'
import { decode, oneLine, shorten } from '../../system/text.js'
import type { Attempt } from '../../workspace/attempt.js'
import type { AuthenticationGuard } from '../authentication.js'
import { prepareServers, type Server } from '../mcp/servers.js'
import type { Call, Session, SessionResult } from '../types.js'
import type { Cli, Kwargs, Launch, Stream } from './types.js'

const AUTHENTICATION_FAILURE =
  /\b401\b|authenticat|unauthorized|not logged in|no auth type|(invalid|incorrect|missing) (x-)?api[ _-]?key/i
const LONGEST_CAUSE = 600

export interface Driver {
  cli: Cli
  config: BuiltInEngineConfig
  command: string
  kwargs: Kwargs
  connection: Connection
  logins: AuthenticationGuard
}

function parseEvents(stdout: string): never[] {
  return stdout.split('\n').map(parseJsonOrUndefined).filter(isObject) as never[]
}

export class CliSession implements Session {
  readonly #servers: Server[]
  readonly #launch: Launch
  #turn = 0
  #sessionId: string | undefined
  #usedBefore: Usage = { input_tokens: 0, output_tokens: 0 }

  constructor(
    private readonly driver: Driver,
    private readonly attempt: Attempt,
  ) {
    const { cli, connection, kwargs } = driver
    const privateFile = (name: string, data: unknown): string => {
      const file = join(attempt.privateFolder(), name)
      writeFileSync(file, JSON.stringify(data), { mode: 0o600 })
      return file
    }
    this.#servers = prepareServers(attempt)
    this.#launch = cli.launch({ connection, kwargs, servers: this.#servers, env: attempt.env, privateFile })
  }

  #command(prompt: string): Command {
    const { attempt, driver } = this
    if (this.#turn > 1 && !this.#sessionId)
      throw new ExecutionError(`${driver.config.kind} gave no session id, so the talk cannot go on`)
    const args = this.#launch.args(this.#sessionId)
    if (args.some((arg) => attempt.masker.finds(arg))) {
      const message = `a secret would be on the command line of ${driver.config.kind}: keep keys out of URLs, model names, kwargs and MCP arguments`
      throw new ExecutionError(message, { kind: 'permanent', at: driver.config.at })
    }
    const added = Object.entries(this.#launch.env).filter(([, value]) => value !== undefined)
    return {
      command: driver.command,
      args,
      cwd: attempt.workspace,
      env: { ...attempt.env, ...(Object.fromEntries(added) as Record<string, string>) },
      stdin: prompt,
      maxStdoutBytes: LIMITS.resultBytes,
    }
  }

  /** Whatever the exit code, only a turn that reached its end without an error is graded. */
  #failure({ error, reply }: Stream, code: number, stderr: string): ExecutionError | undefined {
    const { cli, config, logins } = this.driver
    if (error === undefined && reply !== undefined) return void logins.note(false)
    const lastWords = stderr.trim().split('\n').at(-1) ?? ''
    const cause = shorten(oneLine(this.attempt.masker.text(error ?? lastWords)), LONGEST_CAUSE)
    const refused = AUTHENTICATION_FAILURE.test(cause) && !/\bMCP\b/.test(cause)
    logins.note(refused)
    const advice = refused ? 'Check the key, or log in to the CLI' : cli.advise?.(error ?? stderr)
    const what = error ? 'failed' : `ended with exit code ${code} before it finished its turn`
    const message = [`${config.kind} ${what}${cause && `: ${cause}`}`, advice].filter(Boolean).join('\n')
    const excerpts = error ? [] : [endOf('stderr', stderr)]
    return new ExecutionError(message, advice ? { kind: 'permanent', at: config.at } : { excerpts })
  }

  #lostServer({ lostServers = [] }: Stream): ExecutionError | undefined {
    const lost = this.attempt.mcpServers.find(({ name }) => lostServers.includes(name))
    if (!lost) return undefined
    const message = `${this.driver.config.kind} could not connect to the MCP server ${lost.name}`
    return new ExecutionError(message, { at: lost.at })
  }

  #lostSession({ sessionId }: Stream): ExecutionError | undefined {
    const { cli, config } = this.driver
    if (!cli.keepsSessionId || !this.#sessionId || sessionId === this.#sessionId) return undefined
    return new ExecutionError(
      `${config.kind} did not resume ${this.#sessionId}, so it forgot the turns before`,
    )
  }

  #usageOfTurn({ usage }: Stream): Usage {
    const before = this.#usedBefore
    if (this.driver.cli.cumulativeUsage) this.#usedBefore = usage
    // A total below the last one is from a version that counts each turn by itself.
    if (usage.input_tokens < before.input_tokens || usage.output_tokens < before.output_tokens) return usage
    return {
      input_tokens: usage.input_tokens - before.input_tokens,
      output_tokens: usage.output_tokens - before.output_tokens,
    }
  }

  async #run(prompt: string, signal: AbortSignal) {
    const command = this.#command(prompt)
    const exit = await this.attempt.environment.run(command, signal)
    const [stdout, stderr] = [decode(exit.stdout), decode(exit.stderr)]
    try {
      const code = exitCodeOf(command, exit, signal)
      const stream = this.driver.cli.read(parseEvents(stdout), {
        servers: this.#servers,
        turn: this.#turn,
        stderr,
      })
      return { code, stream, stdout, stderr }
    } catch (error) {
      // The end of a stream says what went wrong. Its start only lists the tools.
      throw Object.assign(asExecutionError(error), {
        excerpts: [endOf('stderr', stderr), endOf('stdout', stdout)],
      })
    }
  }

  async send({ messages, signal }: Call): Promise<SessionResult> {
    const { config, logins } = this.driver
    logins.check()
    this.#turn++
    const prompt = messages.map(({ content }) => content).join('\n\n')
    const { code, stream, stdout, stderr } = await this.#run(prompt, signal)
    const fault = this.#failure(stream, code, stderr) ?? this.#lostServer(stream) ?? this.#lostSession(stream)
    this.#sessionId = stream.sessionId
    if (stream.warning) this.attempt.warn({ message: stream.warning, at: config.at })
    const reply = stream.error === undefined ? stream.reply : undefined
    const transcript: TranscriptEntry[] = [{ role: 'user', content: prompt }, ...stream.entries]
    const facts = {
      exit_code: code,
      session_id: stream.sessionId,
      turns: stream.steps,
      ...this.#usageOfTurn(stream),
      transcript,
    }
    return {
      ...facts,
      reply,
      fault,
      stderr,
      archive: { engine: config.kind, final_message: reply, ...facts },
      artifacts: { files: [{ name: 'stream.jsonl', content: stdout }] },
      excerpts: [endOf('stderr', stderr)],
    }
  }

  async close(): Promise<void> {}
}
