// An attempt in a container. Nothing is mounted: files are copied in before a command and out after it.
import { basename, dirname, join } from 'node:path'
import type { Readable } from 'node:stream'
import { claimAgainst } from '../../suite/isolation/bounds.js'
import type { DockerIsolation, OpenSandboxIsolation } from '../../suite/isolation/types.js'
import type { Suite } from '../../suite/types.js'
import { getOrInsert } from '../../system/collections.js'
import { isWithin } from '../../system/confine.js'
import { startDeadline, within } from '../../system/deadline.js'
import { asExecutionError, ExecutionError, endOf, messageOf } from '../../system/errors.js'
import { realPath } from '../../system/files.js'
import { mapValues } from '../../system/json.js'
import type { Command, Connected, Exit } from '../../system/processes.js'
import { Semaphore } from '../../system/semaphore.js'
import { shellWord } from '../../system/text.js'
import { Launch, wordsOf } from '../launch.js'
import { foldersNamedIn } from '../paths.js'
import type { Environment, Opening } from '../types.js'
import type { SuiteView } from '../view.js'
import { type Entry, Mirror, type Owner, packEntries } from './mirror.js'

export type Streams = Pick<Command, 'stdin' | 'maxStdoutBytes'>

/** One container. A signal or `stop` ends only the wait for a script: ending it inside is the caller's job. */
export interface Machine {
  start(signal: AbortSignal): Promise<void>
  /** Runs shell text. It holds no secret, since it may stand on a command line. */
  run(script: string, streams: Streams, signal: AbortSignal): Promise<Exit>
  connect(script: string, streams: Streams): Connected
  /** Unpacks a tar archive at `/`. */
  unpack(archive: Readable, signal: AbortSignal): Promise<void>
  /** A tar archive of the folder, under its own name. The stream fails when there is no such folder. */
  pack(folder: string, signal: AbortSignal): AsyncIterable<Uint8Array>
  /** It is also called for a machine that failed to start. For one that is kept, it gives a note for the user. */
  close(keep: boolean): Promise<string | undefined>
}

const AFTERMATH = { seconds: 120, key: 'the limit for ending a command and fetching its files' }
const LAUNCHES = '/tmp/.evalcase'
const MARK = 'EVALCASE_COMMAND'

/** Ends a command, its process group, and all that inherited its mark. */
function killScript(id: string): string {
  return `pid=$(cat ${LAUNCHES}/${id}.pid 2>/dev/null); rm -f ${LAUNCHES}/${id}
for signal in TERM KILL; do
  marked=$(grep -ls ${MARK}=${id} /proc/[0-9]*/environ | cut -d/ -f3)
  found=
  for target in \${pid:+-$pid $pid} $marked; do kill -$signal $target 2>/dev/null && found=1; done
  [ -z "$found" ] || [ $signal = KILL ] || sleep 1
done`
}

/** Work that must be done although the attempt's own time is up. */
function afterwards<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  return within(startDeadline(AFTERMATH), new AbortController().signal, work)
}

export class RemoteEnvironment implements Environment {
  readonly isolated = true
  readonly workspace: string
  readonly #mirrors = new Map<string, Mirror>()
  /** The local folders that commands may have changed. */
  readonly #written = new Set<string>()
  readonly #syncing = new Semaphore(1)
  #started: Promise<Owner> | undefined

  constructor(
    private readonly machine: Machine,
    private readonly suite: Suite,
    private readonly isolation: DockerIsolation | OpenSandboxIsolation,
    private readonly view: SuiteView,
    private readonly opening: Opening,
  ) {
    this.workspace = isolation.mount
  }

  async #shell(script: string, signal: AbortSignal): Promise<string> {
    const { code, stdout, stderr } = await this.machine.run(script, {}, signal)
    signal.throwIfAborted()
    if (code === 0) return stdout.toString()
    const message = `the ${this.isolation.type} container has ended, or cannot run sh`
    throw new ExecutionError(message, { excerpts: [endOf('stderr', stderr), endOf('stdout', stdout)] })
  }

  /** Other folders keep their paths inside. One below the workspace would come back as the agent's own work. */
  #checkApart(folders: string[]): void {
    const clash = folders.find((folder) => isWithin(this.workspace, folder))
    if (!clash) return
    const message = `${clash} would lie in the container's workspace: set environment.workspace_mount to another path than ${this.workspace}`
    throw new ExecutionError(message, { kind: 'permanent', at: this.isolation.at })
  }

  async #start(signal: AbortSignal): Promise<Owner> {
    const local = this.opening.folders.workspace
    this.#checkApart([local, LAUNCHES])
    await this.machine.start(signal)
    const [uid = 0, gid = 0] = (await this.#shell('id -u && id -g', signal)).trim().split(/\s+/).map(Number)
    const owner = { uid, gid }
    // Files such as the agent's input name the local workspace, so a link makes that path valid inside.
    const link: Entry = { name: local, type: 'symlink', linkname: this.workspace }
    await this.machine.unpack(
      packEntries([{ name: LAUNCHES, type: 'directory', mode: 0o700 }, link], owner),
      signal,
    )
    return owner
  }

  #mirror(local: string): Mirror {
    const inside = local === this.opening.folders.workspace ? this.workspace : local
    return getOrInsert(this.#mirrors, local, () => new Mirror(local, inside))
  }

  /** The suite's own folders that a command names. `node_modules` is left out, since it is built for this machine. */
  #suiteMirrors(words: string[]): Mirror[] {
    const { skillRoot, file } = this.suite
    const script = this.view.scriptIn(words)
    const isNamed = (folder: string): boolean => words.some((word) => word.includes(folder))
    const folders = [skillRoot, dirname(file)].filter(isNamed).concat(script ? dirname(script) : [])
    this.#checkApart(folders)
    const hidden = this.view.hiddenFrom(words)
    const leavesOut = (path: string): boolean =>
      basename(path) === 'node_modules' ||
      hidden.includes(path) ||
      claimAgainst(this.isolation.bounds, path) !== undefined
    const outermost = [...new Set(folders)].filter(
      (folder) => !folders.some((other) => other !== folder && isWithin(other, folder)),
    )
    return outermost.map((folder) => {
      const key = join(folder, `\0${hidden.join()}`)
      return getOrInsert(this.#mirrors, key, () => new Mirror(realPath(folder), folder, leavesOut))
    })
  }

  async #send(signal: AbortSignal, more: Mirror[] = [], extra: Entry[] = []): Promise<void> {
    this.#started ??= this.#start(signal)
    const owner = await this.#started
    const { workspace, shared } = this.opening.folders
    const mirrors = [...[workspace, ...shared].map((folder) => this.#mirror(folder)), ...more]
    const changes = await Promise.all(mirrors.map((mirror) => mirror.takeChanges()))
    const removed = changes.flatMap((each) => each.removed)
    while (removed.length > 0)
      await this.#shell(`rm -rf ${removed.splice(0, 200).map(shellWord).join(' ')}`, signal)
    const entries = [...changes.flatMap((each) => each.entries), ...extra]
    if (entries.length > 0) await this.machine.unpack(packEntries(entries, owner), signal)
  }

  async #fetch(mirror: Mirror, signal: AbortSignal): Promise<void> {
    try {
      await mirror.receive(this.machine.pack(mirror.inside, signal))
    } catch (error) {
      signal.throwIfAborted()
      if (await this.#shell(`[ ! -d ${shellWord(mirror.inside)} ] || echo there`, signal))
        throw asExecutionError(error)
      await mirror.receive(undefined)
    }
  }

  pull(signal: AbortSignal): Promise<void> {
    return this.#syncing.run(async () => {
      if (!this.#started) return
      await this.#send(signal)
      for (const folder of this.#written) await this.#fetch(this.#mirror(folder), signal)
    })
  }

  async #prepare(command: Command, signal: AbortSignal): Promise<{ launch: Launch; script: string }> {
    signal.throwIfAborted()
    const { folders, servers } = this.opening
    const inside = (text: string): string =>
      text === process.execPath ? 'node' : text.replaceAll(folders.workspace, () => this.workspace)
    const launch = new Launch(
      {
        command: inside(command.command),
        args: command.args.map(inside),
        cwd: inside(command.cwd),
        env: mapValues(command.env, inside),
      },
      this.isolation,
    )
    const words = [...wordsOf(command), ...servers]
    for (const folder of [folders.workspace, ...foldersNamedIn(folders, words)]) this.#written.add(folder)
    const name = `${LAUNCHES}/${launch.id}`
    // The script removes itself, since it holds keys and the container may be kept.
    const content = launch.script([`rm -f ${name}`, `echo $$ >${name}.pid`, `export ${MARK}=${launch.id}`])
    await this.#syncing.run(() =>
      this.#send(signal, this.#suiteMirrors(words), [{ name, content, mode: 0o600 }]),
    )
    return { launch, script: `exec sh ${name}` }
  }

  /** A failure is passed over: the container is removed soon after, which ends the command too. */
  async #kill({ id }: Launch): Promise<void> {
    await afterwards((signal) => this.#shell(killScript(id), signal)).catch(() => {})
  }

  /** Docker reports a container's death as the command's exit code, so after a failure it is asked to run another. */
  async #checkAlive({ code }: Exit): Promise<void> {
    if (code !== 0) await afterwards((signal) => this.#shell(':', signal))
  }

  async run(command: Command, signal: AbortSignal): Promise<Exit> {
    const { launch, script } = await this.#prepare(command, signal)
    const exit = await this.machine.run(script, command, signal)
    const isCancelled = signal.aborted && asExecutionError(signal.reason).kind !== 'timeout'
    if (signal.aborted || exit.overflowed) await this.#kill(launch)
    else await this.#checkAlive(exit)
    // What a command wrote before its time was up is evidence, so it is fetched under a new limit.
    if (!signal.aborted) await this.pull(signal)
    else if (!isCancelled) await afterwards((later) => this.pull(later))
    return launch.exitOf(exit, signal.aborted)
  }

  async connect(command: Command, signal: AbortSignal): Promise<Connected> {
    const { launch, script } = await this.#prepare(command, signal)
    const outer = this.machine.connect(script, command)
    let stopping: Promise<void> | undefined
    let hasExited = false
    const stop = (): Promise<void> =>
      (stopping ??= hasExited ? outer.stop() : this.#kill(launch).then(outer.stop))
    const settle = async (exit: Exit): Promise<void> => {
      hasExited = true
      if (exit.overflowed) await this.#kill(launch)
      else if (!stopping) await this.#checkAlive(exit)
    }
    return launch.wrap(outer, settle, stop)
  }

  async close(): Promise<void> {
    if (!this.#started) return
    const { keep = false, warn } = this.opening
    const message = await this.machine
      .close(keep)
      .catch((error: unknown) => `the ${this.isolation.type} container was not removed: ${messageOf(error)}`)
    if (message) warn({ message })
  }
}
