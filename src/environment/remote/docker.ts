// `docker`: a new container for each attempt, through the `docker` command, whose engine may be anywhere.
import { randomBytes } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import type { DockerIsolation } from '../../suite/isolation/types.js'
import type { Suite } from '../../suite/types.js'
import { startDeadline, within } from '../../system/deadline.js'
import { ExecutionError, endOf } from '../../system/errors.js'
import { LIMITS } from '../../system/limits.js'
import {
  type Command,
  type Connected,
  canStart,
  type Exit,
  exitCodeOf,
  leaveLastCommand,
  ProcessScope,
} from '../../system/processes.js'
import { isAbandoned, RUN_PREFIX } from '../../system/scratch.js'
import type { Folders, Provider } from '../types.js'
import { SuiteView } from '../view.js'
import { type Machine, RemoteEnvironment, type Streams } from './environment.js'

const ANSWER_LIMIT = { seconds: 120, key: "the limit for the Docker engine's answer" }
const PULL_LIMIT = { seconds: 1800, key: 'the limit for pulling an image' }
/** This label is on the containers that must not outlive their run. */
const TEMPORARY = 'evalcase.temporary'

class Docker {
  protected readonly processes = new ProcessScope()

  constructor(private readonly env: Record<string, string>) {}

  protected command(args: string[], { stdin, maxStdoutBytes }: Streams = {}): Command {
    return { command: 'docker', args, cwd: '/', env: this.env, stdin, maxStdoutBytes }
  }

  protected check(args: string[], exit: Exit, signal: AbortSignal): void {
    if (exitCodeOf(this.command(args), exit, signal) === 0) return
    throw new ExecutionError(`docker ${args[0]} failed`, { excerpts: [endOf('stderr', exit.stderr)] })
  }

  async call(args: string[], cancel = new AbortController().signal, limit = ANSWER_LIMIT): Promise<string> {
    return within(startDeadline(limit), cancel, async (signal) => {
      const exit = await this.processes.run(this.command(args), signal)
      this.check(args, exit, signal)
      return exit.stdout.toString()
    })
  }

  release(): Promise<void> {
    return this.processes.close()
  }
}

class Container extends Docker implements Machine {
  readonly #name = `${RUN_PREFIX}${randomBytes(6).toString('hex')}`
  #forgetLastCommand: (() => void) | undefined

  constructor(
    private readonly suite: Suite,
    private readonly isolation: DockerIsolation,
    private readonly folders: Folders,
    private readonly keep: boolean,
  ) {
    super(suite.hostEnv)
  }

  /** `environment.env` for the entry point. A file keeps it off the command line, but Docker reads only lines under 64 KiB. */
  #variables(): string[] {
    const lines = Object.entries(this.suite.declaredEnv)
      .map((entry) => entry.join('='))
      .filter((line) => /^\w+=.{0,60000}$/.test(line))
    if (lines.length === 0) return []
    const file = join(this.folders.makeHidden(), 'variables')
    writeFileSync(file, lines.join('\n'), { mode: 0o600 })
    return ['--env-file', file]
  }

  #ending(): string[] {
    return this.keep ? ['kill', this.#name] : ['rm', '--force', '--volumes', this.#name]
  }

  async start(signal: AbortSignal): Promise<void> {
    const { image, entrypoint: [program, ...args] = ['sleep', 'infinity'], hosts } = this.isolation
    this.#forgetLastCommand = leaveLastCommand(this.command(this.#ending()))
    // Not cut short by the signal: the engine could finish making a container after it was told to remove it.
    await this.call([
      ...['create', '--name', this.#name, `--entrypoint=${program}`, ...this.#variables()],
      ...(this.keep ? [] : ['--label', TEMPORARY]),
      ...(hosts ? ['--network', 'none'] : []),
      ...[image, ...args],
    ])
    await this.call(['start', this.#name], signal)
  }

  run(script: string, streams: Streams, signal: AbortSignal): Promise<Exit> {
    const input = streams.stdin === undefined ? [] : ['--interactive']
    return this.processes.run(
      this.command(['exec', ...input, this.#name, 'sh', '-c', script], streams),
      signal,
    )
  }

  connect(script: string, streams: Streams): Connected {
    return this.processes.connect(
      this.command(['exec', '--interactive', this.#name, 'sh', '-c', script], streams),
    )
  }

  async unpack(archive: Readable, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted()
    const { stdin, exited, stop } = this.processes.connect(this.command(['cp', '-', `${this.#name}:/`]))
    signal.addEventListener('abort', stop)
    const [exit] = await Promise.all([exited, pipeline(archive, stdin)]).finally(() =>
      signal.removeEventListener('abort', stop),
    )
    this.check(['cp'], exit, signal)
  }

  async *pack(folder: string, signal: AbortSignal): AsyncIterable<Uint8Array> {
    signal.throwIfAborted()
    // The headers of an archive come on top of its files.
    const command = this.command(['cp', `${this.#name}:${folder}`, '-'], {
      maxStdoutBytes: 2 * LIMITS.mirrorBytes,
    })
    const { stdout, exited, stop } = this.processes.connect(command)
    signal.addEventListener('abort', stop)
    try {
      yield* stdout
      this.check(['cp'], await exited, signal)
    } finally {
      signal.removeEventListener('abort', stop)
      await stop()
    }
  }

  async close(): Promise<string | undefined> {
    try {
      await this.call(this.#ending()).catch((error: unknown) => {
        // It was never made, or has ended by itself.
        const said = error instanceof ExecutionError ? error.excerpts[0]?.text : ''
        if (!/no such container|is not running/i.test(said ?? '')) throw error
      })
      this.#forgetLastCommand?.()
      return this.keep ? `the container ${this.#name} is stopped and kept` : undefined
    } finally {
      await this.release()
    }
  }
}

async function prepareEngine(docker: Docker, image: string): Promise<void> {
  const listed = await docker
    .call(['ps', '--all', '--filter', `label=${TEMPORARY}`, '--format', '{{.Names}}'])
    .catch(({ excerpts }: ExecutionError) => {
      const message = 'no Docker engine answers: start one, or point DOCKER_HOST at one'
      throw new ExecutionError(message, { excerpts })
    })
  // Left by a run whose every process was killed at once. Another run may be removing them too.
  const abandoned = listed.split('\n').filter(isAbandoned)
  if (abandoned.length > 0) await docker.call(['rm', '--force', '--volumes', ...abandoned]).catch(() => {})
  await docker
    .call(['image', 'inspect', '--format', '{{.Id}}', image])
    .catch(() => docker.call(['pull', image], undefined, PULL_LIMIT))
}

export async function dockerProvider(suite: Suite, isolation: DockerIsolation): Promise<Provider> {
  if (!canStart('docker', suite.hostEnv))
    throw new ExecutionError('it needs the docker command, which is not on PATH: install Docker')
  const docker = new Docker(suite.hostEnv)
  await prepareEngine(docker, isolation.image).finally(() => docker.release())
  const view = new SuiteView(isolation, suite.skillRoot)
  return {
    open(opening) {
      const container = new Container(suite, isolation, opening.folders, opening.keep ?? false)
      return new RemoteEnvironment(container, suite, isolation, view, opening)
    },
    close: async () => {},
  }
}
