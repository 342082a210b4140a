// What the CLI engines do once for a suite: find the program, check its settings, and stop after a bad key.
import { existsSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { mayStart } from '../../environment/programs.js'
import { builtIn, exactVersion } from '../../suite/engine/names.js'
import { type Program, programOf } from '../../suite/engine/reach.js'
import type { BuiltInEngineConfig, Connection } from '../../suite/engine/types.js'
import type { Suite } from '../../suite/types.js'
import { startDeadline, within } from '../../system/deadline.js'
import { asExecutionError, ExecutionError, endOf } from '../../system/errors.js'
import { nearestAbove } from '../../system/files.js'
import { parseJsonOrUndefined } from '../../system/json.js'
import { LIMITS } from '../../system/limits.js'
import { type Exit, exitCodeOf } from '../../system/processes.js'
import { nearest } from '../../system/spelling.js'
import { decode, quote } from '../../system/text.js'
import type { Attempt } from '../../workspace/attempt.js'
import { AuthenticationGuard } from '../authentication.js'
import { prepareServers } from '../mcp/servers.js'
import type { Role, Session } from '../types.js'
import type { Cli, Kwargs } from './cli.js'
import { StandInHome } from './home.js'
import { CliSession, type Driver } from './session.js'

const QUESTION_LIMIT = { seconds: 60, key: 'the limit of a question to the CLI' }

/** Asks a CLI about itself. It runs outside the workspace, so that no case's files change the answer. */
function ask(attempt: Attempt, program: string, args: string[], env?: Record<string, string>): Promise<Exit> {
  const command = {
    command: program,
    args,
    cwd: attempt.privateFolder(),
    env: { ...attempt.env, ...env },
    maxStdoutBytes: LIMITS.resultBytes,
  }
  return within(startDeadline(QUESTION_LIMIT), new AbortController().signal, async (signal) => {
    const exit = await attempt.environment.run(command, signal)
    exitCodeOf(command, exit, signal)
    return exit
  })
}

async function checkVersion({ command, config }: Driver, attempt: Attempt, wanted: string): Promise<void> {
  const exit = await ask(attempt, command, ['--version'])
  const found = /\d+\.\d+[\w.+-]*/.exec(decode(exit.stdout))?.[0]
  if (found === wanted) return
  const installed = found ? `is version ${found}` : 'did not print its version'
  throw new ExecutionError(
    `engine.version is ${config.version}, but ${command} ${installed}: install that version, or change engine.version`,
    { kind: 'permanent', at: config.at, excerpts: [endOf('stderr', exit.stderr)] },
  )
}

/** The MCP servers of the user's own settings. What the CLI prints may hold their keys, so it is never shown. */
async function listUserServers({ cli, command, config }: Driver, attempt: Attempt): Promise<string[]> {
  const listing = cli.serverListing
  if (
    attempt.environment.isolated ||
    !listing?.settings(attempt.env).some((path) => path && existsSync(path))
  )
    return []
  const exit = await ask(attempt, command, listing.args, listing.env)
  const names = listing.read(parseJsonOrUndefined(decode(exit.stdout)))
  if (names) return names
  const message = `${[command, ...listing.args].join(' ')} did not list your own MCP servers, so the agent may have them too. Without environment.agent_home: user they are kept out`
  attempt.warn({ message, at: config.at })
  return []
}

export class CliDriver implements Driver {
  readonly command: string
  readonly logins: AuthenticationGuard
  readonly #npmPackage: string | undefined
  readonly #kwargs: Kwargs = {}
  readonly #connection: Connection
  readonly #warnings: string[] = []
  #userServers: Promise<string[]> | undefined
  #refused: ExecutionError | undefined

  constructor(
    readonly cli: Cli,
    readonly config: BuiltInEngineConfig,
    private readonly suite: Suite,
  ) {
    const { command, npmPackage } = programOf(config, suite.skillRoot) as Program
    this.command = command
    this.#npmPackage = npmPackage
    this.logins = new AuthenticationGuard(config.kind)
    this.#readKwargs()
    this.#connection = this.#ownConnection()
  }

  /** A home of the attempt's own has none of them. */
  get #hidesUserSettings(): boolean {
    return !this.suite.hasOwnHome && !this.suite.sharesUserSettings
  }

  #refusal(message: string): ExecutionError {
    return new ExecutionError(message, { kind: 'permanent', at: this.config.at })
  }

  #readKwargs(): void {
    const known: Cli['kwargs'] = { command: null, ...this.cli.kwargs }
    for (const [key, value] of Object.entries(this.config.kwargs)) {
      const allowed = Object.hasOwn(known, key) ? known[key] : undefined
      if (allowed === undefined) {
        // A misspelt permission_mode would leave the CLI free to do anything.
        const meant = nearest(key, Object.keys(known))
        if (meant) throw this.#refusal(`engine.kwargs.${key} is not known. Did you mean ${meant}?`)
        const names = Object.keys(known).join(', ')
        this.#warnings.push(`engine.kwargs.${key} is ignored: ${this.config.kind} takes ${names}`)
      } else if (allowed && !allowed.includes(value.toLowerCase())) {
        throw this.#refusal(`engine.kwargs.${key} must be ${allowed.join(' or ')}, but is ${quote(value)}`)
      } else this.#kwargs[key] = allowed ? value.toLowerCase() : value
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

  #checkProgram(): void {
    const { command, config } = this
    if (mayStart(this.suite, command)) return
    const where = command.includes('/') ? 'is not an executable file' : 'is not on PATH'
    const install = this.#npmPackage ? `. Install it with npm install -g ${this.#npmPackage}` : ''
    throw this.#refusal(`the engine ${config.kind} needs ${command}, which ${where}${install}`)
  }

  /** The run has looked for a temporary folder with none of these above it, and there may be none. */
  #checkFoldersAbove(workspace: string): void {
    const found = nearestAbove(dirname(workspace), this.cli.readsAbove ?? [])
    if (!found) return
    const remedy =
      'Set TMPDIR (TEMP on Windows) to another folder, or accept it with environment.agent_home: user'
    throw this.#refusal(
      `${this.config.kind} would also read ${found}, which lies above the workspace. ${remedy}`,
    )
  }

  ready(): void {
    if (this.#refused) throw this.#refused
    this.logins.check()
    // A set-up step may still install it.
    if (this.suite.setupSteps.length === 0) this.#checkProgram()
  }

  /** Asked in the first attempt's environment. Another asks again only if that one broke down. */
  async #inspect(attempt: Attempt): Promise<string[]> {
    try {
      const wanted = exactVersion(this.config.version)
      if (wanted) await checkVersion(this, attempt, wanted)
      return this.#hidesUserSettings ? [] : await listUserServers(this, attempt)
    } catch (thrown) {
      const error = asExecutionError(thrown, { at: this.config.at })
      if (error.kind === 'permanent') this.#refused = error
      else this.#userServers = undefined
      throw error
    }
  }

  async open(attempt: Attempt, role: Role = 'agent'): Promise<Session> {
    const warn = (message: string): void => attempt.warn({ message, at: this.config.at })
    for (const message of this.#warnings) warn(message)
    this.#checkProgram()
    if (!this.suite.isolation && !this.suite.sharesUserSettings) this.#checkFoldersAbove(attempt.workspace)
    this.#userServers ??= this.#inspect(attempt)
    const userServers = await this.#userServers
    const servers = prepareServers(attempt)
    const launch = this.cli.launch({
      connection: this.#connection,
      kwargs: this.#kwargs,
      servers,
      claudeCode: role === 'agent' ? attempt.claudeCode : undefined,
      userServers,
      isolated: attempt.environment.isolated,
      hidesUserSettings: this.#hidesUserSettings,
      workspace: attempt.workspace,
      env: attempt.env,
      warn,
      privateFile(name, data) {
        const file = join(attempt.privateFolder(), name)
        writeFileSync(file, JSON.stringify(data), { mode: 0o600 })
        return file
      },
    })
    if (!this.#hidesUserSettings || !this.cli.standIn) return new CliSession(this, attempt, launch, servers)
    const home = new StandInHome(attempt.privateFolder(), attempt.env)
    const own = this.cli.standIn(home, { env: attempt.env, connection: this.#connection })
    const env = { ...home.variables(), ...own, ...launch.env }
    const session = new CliSession(this, attempt, { ...launch, env }, servers)
    return {
      send: (call) => session.send(call).finally(() => home.returnLogins()),
      close: () => session.close(),
    }
  }
}
