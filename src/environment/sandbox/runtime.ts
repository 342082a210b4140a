// The sandbox runtime for one list of hosts. Suites with the same list share it while any of them runs.

import { dirname, isAbsolute } from 'node:path'
import { createInterface } from 'node:readline'
import { getOrInsert } from '../../system/collections.js'
import { ExecutionError, endOf } from '../../system/errors.js'
import { hostScript } from '../../system/library.js'
import { hostVariables } from '../../system/process-link.js'
import { searchPath } from '../../system/process-lookup.js'
import { type Command, type Connected, ProcessScope } from '../../system/processes.js'
import { shellWord } from '../../system/text.js'

export interface FileRules {
  denyRead: string[]
  allowRead: string[]
  allowWrite: string[]
  denyWrite: string[]
}

/** evalcase and the process that holds the sandbox runtime talk in lines of JSON. */
export type Question = { id: number; command: string; filesystem: FileRules } | 'exited'

/** The first answer, with the id 0, says whether the runtime has started. */
export interface Answer {
  id: number
  /** The runtime's own folders, which a command must be able to read. */
  needs?: string[]
  lacks?: 'package' | 'interface' | 'programs' | 'support'
  wrapped?: string
  error?: string
}

const INSTALL = 'npm install --save-dev @anthropic-ai/sandbox-runtime@0.0.78'

const ADVICE = {
  package: `it needs a package beside evalcase: ${INSTALL}`,
  interface: `the installed @anthropic-ai/sandbox-runtime does not work as evalcase expects. One that does: ${INSTALL}`,
  programs: 'it needs bubblewrap, socat and ripgrep: apt-get install bubblewrap socat ripgrep',
  support: 'it would not confine commands fully on this machine',
}

const RULES_IGNORED = 42

const HOST = 'sandbox-host.js'

const running = new Map<string, Runtime>()

export class Runtime {
  /** The runtime's own folders. It rejects when no command can be confined here. */
  readonly started: Promise<string[]>
  readonly #processes = new ProcessScope()
  readonly #host: Connected
  readonly #waiting = new Map<number, { resolve(answer: Answer): void; reject(error: unknown): void }>()
  #death: unknown
  #lastId = 0
  #users = 0

  private constructor(
    private readonly key: string,
    hosts: string[],
    private readonly env: Record<string, string>,
  ) {
    this.#host = this.#processes.connect({
      command: process.execPath,
      args: [hostScript(HOST), ...hosts],
      cwd: '/',
      env,
    })
    createInterface({ input: this.#host.stdout })
      .on('line', (line) => this.#receive(JSON.parse(line)))
      .on('close', () => void this.#onEnd())
    this.started = this.#start()
  }

  /** Pair it with `release`. */
  static acquire(hosts: string[], userEnv: Record<string, string>): Runtime {
    // bwrap, socat and rg run outside the sandbox, so they must not come from the project's own packages.
    const path = searchPath(userEnv).filter(
      (folder) => isAbsolute(folder) && !folder.endsWith('node_modules/.bin'),
    )
    const proxies = Object.entries(userEnv).filter(([name]) => /^(https?|no)_proxy$/i.test(name))
    const { NODE_OPTIONS = '' } = hostVariables(process.env)
    const env = { ...Object.fromEntries(proxies), NODE_OPTIONS, PATH: path.join(':') }
    const key = JSON.stringify([hosts.toSorted(), env])
    const runtime = getOrInsert(running, key, () => new Runtime(key, hosts, env))
    runtime.#users++
    return runtime
  }

  #receive(answer: Answer): void {
    this.#waiting.get(answer.id)?.resolve(answer)
    this.#waiting.delete(answer.id)
  }

  async #onEnd(): Promise<void> {
    this.#retire()
    this.#death = await this.#host.exited.then(
      ({ stderr }) =>
        new ExecutionError("the sandbox's runtime ended", { excerpts: [endOf('stderr', stderr)] }),
      (error: unknown) => error,
    )
    for (const { reject } of this.#waiting.values()) reject(this.#death)
  }

  #retire(): void {
    if (running.get(this.key) === this) running.delete(this.key)
  }

  #answer(id: number): Promise<Answer> {
    this.checkAlive()
    return new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }))
  }

  #ask(question: Question): void {
    this.#host.stdin.write(`${JSON.stringify(question)}\n`)
  }

  async #start(): Promise<string[]> {
    const { needs = [], lacks, error } = await this.#answer(0)
    if (lacks) throw new ExecutionError(error ? `${ADVICE[lacks]} (${error})` : ADVICE[lacks])
    // The runtime is a preview, so a later version is trusted only once it has hidden a file on request.
    const probe = await this.wrap(`test ! -e ${shellWord(hostScript(HOST))} || exit ${RULES_IGNORED}`, {
      denyRead: [dirname(hostScript(HOST))],
      allowRead: [],
      allowWrite: [],
      denyWrite: [],
    })
    const { code, stderr } = await this.#processes.run({ ...probe, cwd: '/' }, new AbortController().signal)
    this.noteExit()
    if (code === 0) return needs
    if (code === RULES_IGNORED) throw new ExecutionError(ADVICE.interface)
    const message =
      'the system does not let it confine a command. On Linux it needs unprivileged user namespaces'
    throw new ExecutionError(message, { excerpts: [endOf('stderr', stderr)] })
  }

  /** A command that ran while the proxy was gone had no network, which may be why it ended as it did. */
  checkAlive(): void {
    if (this.#death) throw this.#death
  }

  /** The command that runs shell text under these rules. Call `noteExit` when it has ended. */
  async wrap(command: string, filesystem: FileRules): Promise<Pick<Command, 'command' | 'args' | 'env'>> {
    const id = ++this.#lastId
    const answered = this.#answer(id)
    this.#ask({ id, command, filesystem })
    const { wrapped, error } = await answered
    if (!wrapped) throw new ExecutionError(`the sandbox could not confine a command: ${error}`)
    return { command: '/bin/sh', args: ['-c', `exec ${wrapped}`], env: { PATH: this.env.PATH ?? '' } }
  }

  noteExit(): void {
    this.#ask('exited')
  }

  async release(): Promise<void> {
    if (--this.#users > 0) return
    this.#retire()
    await this.#processes.close()
  }
}
