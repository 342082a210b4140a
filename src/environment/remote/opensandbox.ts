// `opensandbox`: a new remote sandbox for each attempt, on its makers' SDK.
import { randomUUID } from 'node:crypto'
import { posix } from 'node:path'
import { PassThrough, Readable, Writable } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import type { ConnectionConfigOptions, Sandbox } from '@alibaba-group/opensandbox'
import type { OpenSandboxIsolation } from '../../suite/isolation/types.js'
import type { Suite } from '../../suite/types.js'
import { unlessAborted } from '../../system/deadline.js'
import { ExecutionError, endOf, errorCode, messageOf } from '../../system/errors.js'
import { LIMITS } from '../../system/limits.js'
import { collectLog, collectResult } from '../../system/process-output.js'
import type { Connected, Exit } from '../../system/processes.js'
import { shellWord } from '../../system/text.js'
import type { Provider } from '../types.js'
import { SuiteView } from '../view.js'
import { type Machine, RemoteEnvironment, type Streams } from './environment.js'

type Sdk = typeof import('@alibaba-group/opensandbox')

/** A sandbox with no lifetime of its own is renewed for this long, so that a killed run's one still ends. */
const LEASE_SECONDS = 600

const temporaryFile = (): string => `/tmp/.evalcase-${randomUUID()}`

function describe(error: unknown): string {
  const cause = error instanceof Error && error.cause ? ` (${messageOf(error.cause)})` : ''
  return messageOf(error) + cause
}

class RemoteSandbox implements Machine {
  #created: Promise<Sandbox> | undefined
  readonly #renewal: NodeJS.Timeout | undefined

  constructor(
    private readonly create: () => Promise<Sandbox>,
    renews: boolean,
  ) {
    // A renewal that fails is tried again twice before the lease ends.
    const renew = (): unknown =>
      this.#created?.then((sandbox) => sandbox.renew(LEASE_SECONDS)).catch(() => {})
    if (renews) this.#renewal = setInterval(renew, (LEASE_SECONDS * 1000) / 4).unref()
  }

  async #use<T>(work: (sandbox: Sandbox) => Promise<T>, signal: AbortSignal): Promise<T> {
    this.#created ??= this.create()
    return unlessAborted(this.#created.then(work), signal).catch((error: unknown) => {
      signal.throwIfAborted()
      throw error instanceof ExecutionError
        ? error
        : new ExecutionError(`OpenSandbox failed: ${describe(error)}`)
    })
  }

  start(signal: AbortSignal): Promise<void> {
    return this.#use(async () => {}, signal)
  }

  /** The server sends output as lines of text, which would not be the command's bytes. So it goes to files. */
  async run(script: string, { stdin, maxStdoutBytes }: Streams, signal: AbortSignal): Promise<Exit> {
    const file = temporaryFile()
    const text = `sh -c ${shellWord(script)} <${stdin === undefined ? '/dev/null' : file} >${file}.out 2>${file}.err; exit $?`
    const code = await this.#use(async ({ files, commands }) => {
      if (stdin !== undefined) await files.writeFiles([{ path: file, data: stdin }])
      const { exitCode, error } = await commands.run(text, { workingDirectory: '/' }, undefined, signal)
      if (typeof exitCode === 'number') return exitCode
      throw new ExecutionError(
        `the OpenSandbox sandbox ended during a command${error ? `: ${error.value}` : ''}`,
      )
    }, signal).catch((error: unknown) => (signal.aborted ? null : Promise.reject(error)))

    let overflowed = false
    const overflow = (): void => {
      overflowed = true
    }
    const read = (name: string, limit?: number): Promise<Buffer> =>
      this.#use(
        async ({ files }) => {
          const stream = Readable.from(files.readBytesStream(name), { objectMode: false })
          const collected = limit ? collectResult(stream, limit, overflow) : collectLog(stream)
          await new Promise((resolve, reject) => stream.on('error', reject).on('close', resolve))
          return collected()
        },
        AbortSignal.timeout(LIMITS.downloadSeconds * 1000),
      ).catch((error: unknown) => (signal.aborted ? Buffer.alloc(0) : Promise.reject(error)))
    const [stdout, stderr] = await Promise.all([read(`${file}.out`, maxStdoutBytes), read(`${file}.err`)])
    return { code, signal: code === null ? 'SIGTERM' : null, stdout, stderr, overflowed }
  }

  connect(script: string, streams: Streams): Connected {
    if (streams.stdin === undefined) {
      const message =
        'OpenSandbox cannot keep the standard input of a command open, as transport: acp needs: use docker or sandbox'
      throw new ExecutionError(message, { kind: 'permanent' })
    }
    const stopping = new AbortController()
    const stdout = new PassThrough()
    const exited = this.run(script, { maxStdoutBytes: LIMITS.resultBytes, ...streams }, stopping.signal)
      .then((exit) => {
        stdout.write(exit.stdout)
        return { ...exit, stdout: Buffer.alloc(0) }
      })
      .finally(() => stdout.end())
    const stop = async (): Promise<void> => {
      stopping.abort()
      await exited.catch(() => {})
    }
    return { stdin: new Writable().end(), stdout, exited, stop, stderr: async () => (await exited).stderr }
  }

  async #tar(args: string, signal: AbortSignal): Promise<void> {
    const { code, stderr } = await this.run(`tar ${args}`, {}, signal)
    signal.throwIfAborted()
    if (code !== 0)
      throw new ExecutionError('tar failed in the sandbox', { excerpts: [endOf('stderr', stderr)] })
  }

  async unpack(archive: Readable, signal: AbortSignal): Promise<void> {
    const [path, data] = [temporaryFile(), await buffer(archive)]
    await this.#use(({ files }) => files.writeFiles([{ path, data }]), signal)
    await this.#tar(`-xpf ${path} -C / && rm ${path}`, signal)
  }

  async *pack(folder: string, signal: AbortSignal): AsyncIterable<Uint8Array> {
    const path = '/tmp/.evalcase-folder.tar'
    const { dir, base } = posix.parse(folder)
    // GNU tar exits with 1 when a file changes under it, as the log of a server in the background does.
    const allowed = `[ $? = 1 ] && tar --version | grep -q GNU`
    await this.#tar(`-cf ${path} -C ${shellWord(dir)} ${shellWord(`./${base}`)} || { ${allowed}; }`, signal)
    const chunks = await this.#use(
      async ({ files }) => files.readBytesStream(path)[Symbol.asyncIterator](),
      signal,
    )
    for (
      let next = await unlessAborted(chunks.next(), signal);
      !next.done;
      next = await unlessAborted(chunks.next(), signal)
    )
      yield next.value
  }

  async close(keep: boolean): Promise<string | undefined> {
    clearInterval(this.#renewal)
    // One that failed to start has been deleted by the SDK.
    const sandbox = await this.#created?.catch(() => undefined)
    if (!sandbox) return undefined
    try {
      if (keep) return `the sandbox ${sandbox.id} is kept until its lifetime ends`
      await sandbox
        .kill()
        .catch((error: { statusCode?: number }) => error.statusCode === 404 || Promise.reject(error))
      return undefined
    } finally {
      // It waits for the responses that are still open, which a kept sandbox may never end.
      void sandbox.close()
    }
  }
}

async function loadSdk(): Promise<Sdk> {
  return import('@alibaba-group/opensandbox').catch((error: unknown) => {
    if (!/MODULE_NOT_FOUND/.test(errorCode(error) ?? '')) throw error
    throw new ExecutionError(
      'it needs a package beside evalcase: npm install --save-dev @alibaba-group/opensandbox@0.1',
    )
  })
}

export async function openSandboxProvider(suite: Suite, isolation: OpenSandboxIsolation): Promise<Provider> {
  const {
    image,
    entrypoint = ['tail', '-F', '/dev/null'],
    hosts,
    metadata,
    extensions,
    seconds,
    baseUrl,
  } = isolation
  const sdk = await loadSdk()
  const connectionConfig: ConnectionConfigOptions = {
    domain: baseUrl,
    apiKey: suite.hostEnv.OPENSANDBOX_API_KEY ?? '',
    requestTimeoutSeconds: seconds.request,
    useServerProxy: isolation.usesServerProxy,
    disableMetrics: true,
  }
  const manager = sdk.SandboxManager.create({ connectionConfig })
  try {
    await manager.listSandboxInfos({ pageSize: 1 })
  } catch (error) {
    const advice = 'Check the address and OPENSANDBOX_API_KEY'
    throw new ExecutionError(`the server at ${baseUrl} cannot be used: ${describe(error)}. ${advice}`)
  } finally {
    await manager.close()
  }
  const create = (): Promise<Sandbox> =>
    sdk.Sandbox.create({
      ...{ connectionConfig, image, entrypoint, metadata, extensions, env: suite.declaredEnv },
      networkPolicy: hosts && {
        defaultAction: 'deny',
        egress: hosts.map((target) => ({ action: 'allow', target })),
      },
      timeoutSeconds: seconds.lifetime ?? LEASE_SECONDS,
      readyTimeoutSeconds: seconds.ready,
    })
  const view = new SuiteView(isolation, suite.skillRoot)
  return {
    open: (opening) =>
      new RemoteEnvironment(new RemoteSandbox(create, !seconds.lifetime), suite, isolation, view, opening),
    close: async () => {},
  }
}
