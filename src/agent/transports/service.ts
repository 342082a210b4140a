// The user's HTTP agent, kept running for the length of a suite.
import { once } from 'node:events'
import { type AddressInfo, createServer } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Service } from '../../suite/engine/custom/types.js'
import type { CustomEngineConfig } from '../../suite/engine/types.js'
import type { Suite } from '../../suite/types.js'
import { startDeadline, within } from '../../system/deadline.js'
import { asExecutionError, ExecutionError, endOf, messageOf } from '../../system/errors.js'
import { ConnectionError, sendHttp } from '../../system/http.js'
import { LIMITS } from '../../system/limits.js'
import {
  type Command,
  describeStartError,
  type Exit,
  type Started,
  startProcess,
} from '../../system/processes.js'
import { Renderer, suiteValues } from './templates.js'

const POLL_MS = 25
const PROBE_LIMIT = { seconds: 5, key: 'the limit of a readiness probe' }
/** A dying service drops its connections a moment before its exit is seen. */
const EXIT_NOTICE_MS = 2000

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address() as AddressInfo
  await once(server.close(), 'close')
  return port
}

/** Why the service is not ready, or nothing when it is. */
async function probe(url: string, { hostEnv: env }: Suite, cancel: AbortSignal): Promise<string | undefined> {
  try {
    const { status } = await within(startDeadline(PROBE_LIMIT), cancel, (signal) =>
      sendHttp({ method: 'GET', url, env, signal, maxBytes: LIMITS.resultBytes }),
    )
    return status < 500 ? undefined : `HTTP ${status}`
  } catch (error) {
    cancel.throwIfAborted()
    return messageOf(error)
  }
}

export class ServiceRunner {
  port: number | undefined
  readonly #closing = new AbortController()
  #process: Started | undefined
  #starting: Promise<void> | undefined
  #death: ExecutionError | undefined

  constructor(
    private readonly service: Service,
    private readonly config: CustomEngineConfig,
    private readonly suite: Suite,
  ) {}

  #error(message: string, exit?: Exit): ExecutionError {
    const excerpts = [endOf('service stderr', exit?.stderr), endOf('service stdout', exit?.stdout)]
    return new ExecutionError(message, { kind: 'permanent', at: this.service.command.at, excerpts })
  }

  #launch(command: Command): Started {
    const started = startProcess(command)
    started.exited.then(
      (exit) => {
        const ending = `the service ended with ${exit.signal ?? `exit code ${exit.code}`}`
        this.#death = this.#error(
          exit.startError ? describeStartError(command, exit.startError) : ending,
          exit,
        )
      },
      (error: unknown) => {
        this.#death = this.#error(messageOf(error))
      },
    )
    return started
  }

  async #start(): Promise<void> {
    const { service, config, suite } = this
    this.port = await freePort()
    const render = new Renderer(config, suiteValues(config, suite, this.port))
    const url = render.visible(service.readyUrl)
    let unready = await probe(url, suite, this.#closing.signal)
    if (!unready) {
      throw this.#error(
        `something already answers at ${url}, and would be evaluated in place of the service. Stop it, or use \${service_port}`,
      )
    }
    const started = this.#launch({
      command: render.visible(service.command),
      args: service.args.map((arg) => render.visible(arg)),
      cwd: suite.skillRoot,
      env: { ...suite.env, PORT: String(this.port), ...render.entries(config.env), PWD: suite.skillRoot },
    })
    this.#process = started
    try {
      await within(startDeadline(service.timeLimit), this.#closing.signal, async (signal) => {
        while (!this.#death && unready) {
          await sleep(POLL_MS)
          unready = await probe(url, suite, signal)
        }
      })
    } catch (error) {
      await started.stop()
      const message = `the service did not get ready at ${url}: ${messageOf(error)}. Last try: ${unready}`
      throw this.#error(message, await started.exited)
    }
  }

  async ready(): Promise<void> {
    this.#starting ??= this.#start()
    await this.#starting
    if (this.#death) throw this.#death
  }

  /** The service's own end, if that is why a call failed, or else the error with what the service has logged. */
  async explain(error: unknown): Promise<unknown> {
    if (error instanceof ConnectionError) {
      await Promise.race([this.#process?.exited, sleep(EXIT_NOTICE_MS, undefined, { ref: false })]).catch(
        () => {},
      )
    }
    const stderr = await this.#process?.stderr().catch(() => undefined)
    return this.#death ?? asExecutionError(error, { excerpts: [endOf('service stderr', stderr)] })
  }

  async stop(): Promise<void> {
    this.#closing.abort()
    await this.#starting?.catch(() => {})
    await this.#process?.stop()
  }
}
