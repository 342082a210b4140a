// What the CLI engines do once for a suite: find the program, check its settings, and stop after a bad key.
import { tmpdir } from 'node:os'
import { resolve } from 'node:path'
import { builtIn } from '../../suite/agent/names.js'
import type { BuiltInEngineConfig, Connection } from '../../suite/agent/types.js'
import type { Suite } from '../../suite/types.js'
import { startDeadline, within } from '../../system/deadline.js'
import { ExecutionError, endOf } from '../../system/errors.js'
import { canStart, exitCodeOf, ProcessScope } from '../../system/processes.js'
import { decode, quote } from '../../system/text.js'
import type { Attempt } from '../../workspace/attempt.js'
import { AuthenticationGuard } from '../authentication.js'
import type { Session } from '../types.js'
import { CliSession, type Driver } from './session.js'
import type { Cli, Kwargs } from './types.js'

const VERSION_LIMIT = { seconds: 60, key: 'the limit of the version check' }

export class CliDriver implements Driver {
  readonly command: string
  readonly kwargs: Kwargs = {}
  readonly connection: Connection
  readonly logins: AuthenticationGuard
  readonly #warnings: string[] = []
  #checked: Promise<void> | undefined

  constructor(
    readonly cli: Cli,
    readonly config: BuiltInEngineConfig,
    private readonly suite: Suite,
  ) {
    this.logins = new AuthenticationGuard(config.kind)
    this.#readKwargs()
    const named = this.kwargs.command || cli.program(this.kwargs).command
    this.command = named.includes('/') ? resolve(suite.skillRoot, named) : named
    this.connection = this.#ownConnection()
  }

  #refusal(message: string): ExecutionError {
    return new ExecutionError(message, { kind: 'permanent', at: this.config.at })
  }

  #readKwargs(): void {
    const known: Cli['kwargs'] = { command: null, ...this.cli.kwargs }
    for (const [key, value] of Object.entries(this.config.kwargs)) {
      const allowed = Object.hasOwn(known, key) ? known[key] : undefined
      if (allowed === undefined) {
        const names = Object.keys(known).join(', ')
        this.#warnings.push(`engine.kwargs.${key} is ignored: ${this.config.kind} takes ${names}`)
      } else if (allowed && !allowed.includes(value.toLowerCase())) {
        throw this.#refusal(`engine.kwargs.${key} must be ${allowed.join(' or ')}, but is ${quote(value)}`)
      } else this.kwargs[key] = allowed ? value.toLowerCase() : value
    }
  }

  /** Without an address, another provider's key would be sent to the CLI's vendor. */
  #ownConnection(): Connection {
    const { kind, connection } = this.config
    const { provider, apiKey, baseUrl } = connection
    const { vendor } = builtIn(kind)
    if (!apiKey || baseUrl || !vendor || !provider || provider.toLowerCase() === vendor) return connection
    this.#warnings.push(
      `${kind} is not given the key of ${provider}, which it would send to ${vendor}: set engine.model.base_url`,
    )
    return { ...connection, apiKey: undefined }
  }

  async #checkVersion(wanted: string): Promise<void> {
    const command = { command: this.command, args: ['--version'], cwd: tmpdir(), env: this.suite.env }
    const processes = new ProcessScope()
    const exit = await within(startDeadline(VERSION_LIMIT), new AbortController().signal, async (signal) => {
      const ended = await processes.run(command, signal)
      exitCodeOf(command, ended, signal)
      return ended
    }).finally(() => processes.close())
    const found = /\d+\.\d+[\w.+-]*/.exec(decode(exit.stdout))?.[0]
    if (found === wanted.replace(/^v/, '')) return
    const installed = found ? `is version ${found}` : 'did not print its version'
    const error = this.#refusal(
      `engine.version is ${wanted}, but ${this.command} ${installed}: install that version, or change engine.version`,
    )
    throw Object.assign(error, { excerpts: [endOf('stderr', exit.stderr)] })
  }

  async #check(): Promise<void> {
    const { command, config, kwargs } = this
    if (!canStart(command, this.suite.env)) {
      const where = command.includes('/') ? 'is not an executable file' : 'is not on PATH'
      throw this.#refusal(
        `the engine ${config.kind} needs ${command}, which ${where}. Install it with ${this.cli.program(kwargs).install}`,
      )
    }
    if (config.version) await this.#checkVersion(config.version)
  }

  async ready(): Promise<void> {
    this.#checked ??= this.#check()
    await this.#checked
    this.logins.check()
  }

  open(attempt: Attempt): Session {
    for (const message of this.#warnings) attempt.warn({ message, at: this.config.at })
    return new CliSession(this, attempt)
  }
}
