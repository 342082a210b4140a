// Makes Python functions look like a module's, by asking a process that runs python/runner.py.
import { createRequire } from 'node:module'
import { createInterface } from 'node:readline'
import { setImmediate } from 'node:timers'
import { setTimeout as sleep } from 'node:timers/promises'
import { getOrInsert } from '../../system/collections.js'
import { messageOf } from '../../system/errors.js'
import type { JobName, JobOwner, Memory, PythonSettings } from '../../system/jobs.js'
import { plainPart } from '../../system/json.js'
import type { Place } from '../../system/place.js'
import { type Connected, describeStartError, type Exit, ProcessScope } from '../../system/processes.js'
import { DescribedError } from '../../system/stack.js'
import { decode, shorten } from '../../system/text.js'
import type { MainCalls } from '../protocol.js'
import type { Log } from './supervise.js'

// Not the global ones, which a project's setup files may fake.

/** How long the event loop may leave an abort unconfirmed. A blocked one would cost every later case its whole limit. */
const STUCK_MS = 5000

const NO_ASSERTION =
  'it returned None and has no assert, so it could never fail. Assert something, or return True or False'

interface Answer {
  id: number
  thrown?: { name: string; message: string; traceback: string; at: Place | null }
  /** The parts of its argument that the function read, each as the keys that lead to it. */
  read: (string | number)[][]
  /** The attempt's state, as far as JSON can hold it. */
  state: Record<string, string>
  json?: string
  spans?: never[]
  hasAssertion?: boolean
  hasCleanUp?: boolean
  /** An import gives all that can be called, and the part of it that the file itself defines. */
  callable: string[]
  own: string[]
}

interface Printed {
  attempt: number | null
  stream: 'stdout' | 'stderr'
  text: string
}

interface Opened {
  entry: string
  opened: string
  wasWritten: boolean
}

/** One job's use of Python. */
interface Caller extends JobOwner {
  role: JobName
  memory: Memory
  signal: AbortSignal
  log: Log
}

/** Reads in JavaScript what was read in Python, so that an argument which watches its reader works for both. */
function read(argument: object, keys: (string | number)[]): void {
  let value: unknown = argument
  for (const key of [...keys, 'length']) value = (value as Record<string, unknown> | undefined)?.[key]
}

function throwIfThrown({ thrown }: Answer): void {
  if (!thrown) return
  const { name, message, traceback, at } = thrown
  throw new DescribedError(name, message, traceback, at ?? undefined)
}

class Runner {
  /** Why the process has ended. */
  ended: DescribedError | undefined
  /** Settles when every abort so far has been confirmed, or has ended the process. */
  aborting: Promise<unknown> = Promise.resolve()
  readonly #processes = new ProcessScope()
  readonly #process: Connected
  readonly #waiting = new Map<number, { resolve(answer: Answer): void; reject(error: unknown): void }>()
  readonly #unsent: string[] = []
  readonly #imports = new Map<string, Promise<Answer>>()
  /** Each attempt has where its text goes, and its state as both sides last had it. */
  readonly #attempts = new Map<number, { log: Log; state: Record<string, string> }>()
  #lastId = 0

  constructor(
    private readonly settings: PythonSettings,
    logOfSuite: Log,
    noteFile: MainCalls['noteFile'],
  ) {
    // With PYTHONOPTIMIZE, every assert would hold. With -B, no __pycache__ is left among a skill's files.
    const { PYTHONOPTIMIZE, ...env } = settings.env
    const args = ['-B', createRequire(import.meta.url).resolve('#python-runner')]
    const command = { command: settings.command, args, cwd: settings.cwd, env }
    this.#process = this.#processes.connect(command)
    const lines = createInterface({ input: this.#process.stdout })
    lines.on('line', (line) => {
      // A wrapper script around the interpreter may print a line of its own.
      const message: Answer | Printed | Opened = line.startsWith('{"')
        ? JSON.parse(line)
        : { stream: 'stdout', text: line }
      if ('id' in message) this.#waiting.get(message.id)?.resolve(message)
      else if ('opened' in message) noteFile(message.entry, message.opened, message.wasWritten)
      else (this.#attempts.get(message.attempt ?? 0)?.log ?? logOfSuite)(message.stream, message.text)
    })
    const causeOf = ({ startError, signal, code, stderr }: Exit): string =>
      startError
        ? `${describeStartError(command, startError)}. Set python in the eval file to an interpreter`
        : `Python ended with ${signal ?? `exit code ${code}`}\n${shorten(decode(stderr), 2000, 'end')}`.trim()
    lines.once(
      'close',
      () => void this.#process.exited.then(causeOf, messageOf).then((cause) => this.stop(cause)),
    )
  }

  /** The requests of one turn of the event loop go together, since each write wakes two processes. */
  #send(request: object): void {
    if (this.#unsent.push(JSON.stringify(request)) > 1) return
    setImmediate(() => this.#process.stdin.write(`[${this.#unsent.splice(0).join()}]\n`))
  }

  #ask(request: object, id = ++this.#lastId): Promise<Answer> {
    return new Promise<Answer>((resolve, reject) => {
      if (this.ended) throw this.ended
      this.#waiting.set(id, { resolve, reject })
      this.#send({ ...request, id })
    }).finally(() => this.#waiting.delete(id))
  }

  async #abort(call: number): Promise<void> {
    const confirmed = this.#ask({ type: 'abort', call }).catch(() => {})
    if ((await Promise.race([confirmed, sleep(STUCK_MS, 'stuck', { ref: false })])) === 'stuck')
      await this.stop('Python was ended, since a function kept it blocked past its time limit')
  }

  #sharedWith({ attempt, log }: Caller): { state: Record<string, string> } {
    return getOrInsert(this.#attempts, attempt, () => ({ log, state: {} }))
  }

  /** Only what differs crosses, so that each side keeps its own objects. */
  async #call(caller: Caller, request: object): Promise<Answer> {
    const { attempt, signal, memory, isReplay } = caller
    const shared = this.#sharedWith(caller)
    const before = isReplay ? {} : plainPart(memory.state)
    const id = ++this.#lastId
    const abort = (): void => {
      this.aborting = Promise.all([this.aborting, this.#abort(id)]).then(() => {})
    }
    signal.addEventListener('abort', abort)
    const answer = await this.#ask(
      { ...request, type: 'call', attempt, ...changes(shared.state, before) },
      id,
    ).finally(() => signal.removeEventListener('abort', abort))
    if (isReplay) return answer
    const { changed, removed } = changes(before, answer.state)
    Object.assign(memory.state, changed)
    for (const name of removed) delete memory.state[name]
    shared.state = plainPart(memory.state)
    return answer
  }

  #standIn(
    caller: Caller,
    path: string,
    name: string,
  ): (argument: object, fields: object, onSpans?: (spans: never[]) => void) => Promise<unknown> {
    return async (argument, fields, onSpans) => {
      const answer = await this.#call(caller, {
        role: caller.role,
        path,
        export: name,
        fields,
        traces: Boolean(onSpans),
      })
      onSpans?.(answer.spans ?? [])
      for (const keys of answer.read) read(argument, keys)
      throwIfThrown(answer)
      if (answer.hasAssertion === false) throw new DescribedError('', NO_ASSERTION)
      if (answer.hasCleanUp)
        return async (signal: AbortSignal) =>
          throwIfThrown(await this.#call({ ...caller, signal }, { role: 'clean_up' }))
      return answer.hasAssertion ?? (answer.json && JSON.parse(answer.json))
    }
  }

  /** A function that the file only imports can be called too, but is not listed. */
  async load(caller: Caller, path: string, env: Record<string, string>): Promise<Record<string, unknown>> {
    this.#sharedWith(caller)
    const request = { type: 'load', attempt: caller.attempt, path, roots: this.settings.roots, env }
    const answer = await getOrInsert(this.#imports, path, () => this.#ask(request))
    throwIfThrown(answer)
    const standIns = {}
    for (const name of answer.callable) {
      const value = this.#standIn(caller, path, name)
      Object.defineProperty(standIns, name, { value, enumerable: answer.own.includes(name) })
    }
    return standIns
  }

  forget(attempt: number): void {
    if (this.#attempts.delete(attempt)) this.#send({ type: 'end', attempt })
  }

  stop(cause: string): Promise<void> {
    this.ended ??= new DescribedError('Error', cause)
    for (const { reject } of this.#waiting.values()) reject(this.ended)
    return this.#processes.close()
  }
}

function changes(
  before: Record<string, string>,
  after: Record<string, string>,
): { changed: Record<string, unknown>; removed: string[] } {
  const isSame = (name: string, json: string): boolean =>
    json === before[name] || JSON.stringify(JSON.parse(json)) === before[name]
  const changed = Object.entries(after).filter(([name, json]) => !isSame(name, json))
  return {
    changed: Object.fromEntries(changed.map(([name, json]) => [name, JSON.parse(json)])),
    removed: Object.keys(before).filter((name) => !Object.hasOwn(after, name)),
  }
}

/** The Python processes of one suite: one for each arm that has its own code, and a new one after a crash. */
export class Python {
  readonly #bySuite = new Map<string, Runner>()
  /** An attempt stays with its process even when that has ended, since a new one would not have its state. */
  readonly #byAttempt = new Map<number, Map<string, Runner>>()

  constructor(
    private readonly logOfSuite: Log,
    private readonly noteFile: MainCalls['noteFile'],
  ) {}

  async load(
    caller: Caller,
    settings: PythonSettings,
    path: string,
    env: Record<string, string>,
  ): Promise<Record<string, unknown>> {
    const { suiteFile } = settings
    // An attempt of the baseline has two: its agent's, and that of today's checks.
    const own = getOrInsert(this.#byAttempt, caller.attempt, () => new Map())
    if (!own.has(suiteFile)) await this.#bySuite.get(suiteFile)?.aborting
    let runner = own.get(suiteFile) ?? this.#bySuite.get(suiteFile)
    if (!runner || (runner.ended && !own.has(suiteFile))) {
      runner = new Runner(settings, this.logOfSuite, this.noteFile)
      this.#bySuite.set(suiteFile, runner)
    }
    own.set(suiteFile, runner)
    return runner.load(caller, path, env)
  }

  forget(attempt: number): void {
    for (const runner of this.#byAttempt.get(attempt)?.values() ?? []) runner.forget(attempt)
    this.#byAttempt.delete(attempt)
  }

  async close(): Promise<void> {
    await Promise.all([...this.#bySuite.values()].map((runner) => runner.stop('the suite has ended')))
  }
}
