// `sandbox`: commands run on this machine, each confined by the operating system.
import { existsSync, mkdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { isLoopback } from '../../suite/isolation/load.js'
import type { SandboxIsolation } from '../../suite/isolation/types.js'
import type { Suite } from '../../suite/types.js'
import { unlessAborted } from '../../system/deadline.js'
import { ExecutionError } from '../../system/errors.js'
import { findProgram } from '../../system/process-lookup.js'
import { type Command, type Connected, type Exit, ProcessScope } from '../../system/processes.js'
import { shellWord } from '../../system/text.js'
import { Launch, wordsOf } from '../launch.js'
import { foldersNamedIn } from '../paths.js'
import type { Environment, Opening, Provider } from '../types.js'
import { ReadRules } from './rules.js'
import { Runtime } from './runtime.js'

/** On Linux the runtime starts its relay to the proxy with the command, so wait until port 3128 (0C38) listens. */
const AWAIT_PROXY =
  "for try in 1 2 3 4 5 6 7 8 9; do grep -qs ':0C38 ' /proc/net/tcp && break; sleep 0.0$try$try; done"

function networkPrelude(hosts: string[]): string[] {
  if (hosts.length === 0) return []
  // Loopback inside is the sandbox's own, so a server on this machine is reached only through the proxy.
  const direct = hosts.some(isLoopback) ? '' : 'localhost,127.0.0.1,::1'
  const settings = `export NO_PROXY=${direct} no_proxy=${direct} NODE_USE_ENV_PROXY=1`
  return process.platform === 'linux' ? [AWAIT_PROXY, settings] : [settings]
}

class Sandbox implements Environment {
  readonly isolated = true
  readonly #processes = new ProcessScope()
  #own: { folder: string; home: string; temporary: string } | undefined

  constructor(
    private readonly runtime: Runtime,
    private readonly rules: ReadRules,
    private readonly isolation: SandboxIsolation,
    private readonly opening: Opening,
  ) {}

  get workspace(): string {
    return this.opening.folders.workspace
  }

  #ownFolders(): { folder: string; home: string; temporary: string } {
    if (this.#own) return this.#own
    const folder = this.opening.folders.makeHidden()
    this.#own = { folder, home: join(folder, 'home'), temporary: join(folder, 'tmp') }
    for (const path of [this.#own.home, this.#own.temporary]) mkdirSync(path)
    return this.#own
  }

  /** The command that confines `command`, and what to do when it has ended. */
  async #confine(
    command: Command,
    signal: AbortSignal,
  ): Promise<{ launch: Launch; outer: Command; settle(): void }> {
    const { folders, servers } = this.opening
    const { folder, home, temporary } = this.#ownFolders()
    const words = [...wordsOf(command), ...servers]
    const write = [this.workspace, home, temporary, ...foldersNamedIn(folders, words)].filter((path) =>
      existsSync(path),
    )
    const replaced = write.find((path) => realpathSync.native(path) !== path)
    if (replaced) throw new ExecutionError(`${replaced} was replaced by a link`)

    const launch = new Launch(command, this.isolation)
    const script = join(folder, launch.id)
    const prelude = [
      `export HOME=${shellWord(home)} TMPDIR=${shellWord(temporary)}`,
      ...networkPrelude(this.isolation.hosts),
    ]
    writeFileSync(script, launch.script(prelude), { mode: 0o600 })
    const read = [script, ...folders.shared.filter((path) => !write.includes(path))]
    const rules = this.rules.forCommand(words, findProgram(command.command, command.env), { read, write })
    const wrapper = await unlessAborted(this.runtime.wrap(`exec /bin/sh ${shellWord(script)}`, rules), signal)
    const settle = (): void => {
      this.runtime.noteExit()
      rmSync(script, { force: true })
      this.runtime.checkAlive()
    }
    return { launch, outer: { ...command, ...wrapper, cwd: '/' }, settle }
  }

  async run(command: Command, signal: AbortSignal): Promise<Exit> {
    const { launch, outer, settle } = await this.#confine(command, signal)
    return launch.exitOf(await this.#processes.run(outer, signal).finally(settle), signal.aborted)
  }

  async connect(command: Command, signal: AbortSignal): Promise<Connected> {
    const { launch, outer, settle } = await this.#confine(command, signal)
    return launch.wrap(this.#processes.connect(outer), async () => settle())
  }

  async pull(): Promise<void> {}

  close(): Promise<void> {
    return this.#processes.close()
  }
}

export async function sandboxProvider(suite: Suite, isolation: SandboxIsolation): Promise<Provider> {
  const runtime = Runtime.acquire(isolation.hosts, suite.hostEnv)
  try {
    const rules = await ReadRules.of(suite, isolation, await runtime.started)
    return {
      open: (opening) => new Sandbox(runtime, rules, isolation, opening),
      close: () => runtime.release(),
    }
  } catch (error) {
    await runtime.release()
    throw error
  }
}
