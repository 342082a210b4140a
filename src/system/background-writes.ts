// Writes and removes files off the main thread, which has all the rest of a run to do.
import { mkdir, rename, rm, writeFile } from 'node:fs/promises'
import { dirname, sep } from 'node:path'
import { Worker } from 'node:worker_threads'
import { hostScript } from './library.js'
import { removeTree } from './scratch.js'
import { type FileWrite, writeFiles } from './write-file.js'

/** Starting the thread costs about as much as this many writes, so a small run goes without it. */
const WRITES_BEFORE_THREAD = 300
const LONG_PIECE = 2 ** 16
const MOST_WAITING = 128

/** Some files to write, or a small folder to remove. */
export type Task = FileWrite[] | string

/** What the thread answers for each task: nothing, or why it could not be done. */
export type WriteFailure = { message: string; code?: string } | undefined

interface Order {
  task: Task
  resolve(): void
  reject(error: unknown): void
}

/** It writes small files, for which Node's own asynchronous calls cost the main thread more than the writing does. */
class WriterThread {
  readonly #worker = new Worker(hostScript('writer-thread.js'), { execArgv: [], env: {} })
  readonly #unsent: Order[] = []
  readonly #unanswered: Order[] = []
  #broken: unknown

  constructor() {
    this.#worker.on('message', (failures: WriteFailure[]) => {
      for (const failure of failures) {
        const order = this.#unanswered.shift()
        if (failure) order?.reject(Object.assign(new Error(failure.message), failure))
        else order?.resolve()
      }
      if (this.#unanswered.length === 0) this.#worker.unref()
    })
    this.#worker.on('error', (error) => {
      this.#broken = error
      for (const { reject } of [...this.#unanswered.splice(0), ...this.#unsent.splice(0)]) reject(error)
    })
  }

  /** The orders of one turn of the event loop go together, since each message wakes the thread. */
  #send(): void {
    const orders = this.#unsent.splice(0)
    this.#unanswered.push(...orders)
    this.#worker.ref()
    this.#worker.postMessage(orders.map(({ task }) => task))
  }

  ask(task: Task): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.#broken) reject(this.#broken)
      else if (this.#unsent.push({ task, resolve, reject }) === 1) setImmediate(() => this.#send())
    })
  }
}

/** Writes long files, which would be copied on their way to the thread. */
async function writeLong(files: FileWrite[]): Promise<void> {
  for (const { file, pieces, isAtomic } of files) {
    const target = isAtomic ? `${file}.partial` : file
    await mkdir(dirname(file), { recursive: true })
    await writeFile(target, pieces).catch(async (error: unknown) => {
      await rm(target, { force: true })
      throw error
    })
    if (isAtomic) await rename(target, file)
  }
}

let writes = 0
let thread: WriterThread | undefined
const waiting = new Set<Promise<unknown>>()

/** Does what `writeFiles` does. */
export async function writeInBackground(files: FileWrite[]): Promise<void> {
  const isLong = files.some(({ pieces }) => pieces.some(({ length }) => length >= LONG_PIECE))
  if (!isLong && ++writes <= WRITES_BEFORE_THREAD) return writeFiles(files)
  if (!isLong) thread ??= new WriterThread()
  const written = isLong || !thread ? writeLong(files) : thread.ask(files)
  waiting.add(written)
  try {
    await written
  } finally {
    waiting.delete(written)
  }
}

/** Does what `removeTree` does. The thread takes only a small folder, since results would wait behind a large one. */
export function removeInBackground(folder: string): Promise<void> {
  return thread?.ask(folder).catch(() => removeTree(folder)) ?? removeTree(folder)
}

/** This has the last write of each file. A write that failed stays until `writtenIn` has reported it. */
const begun = new Map<string, Promise<void>>()

/** Begins to write a file, after any earlier write of the same one. */
export function beginWrite(write: FileWrite): void {
  const next = (): Promise<void> => writeInBackground([write])
  const writing = begun.get(write.file)?.then(next) ?? next()
  begun.set(write.file, writing)
  writing.then(
    () => begun.get(write.file) === writing && begun.delete(write.file),
    () => {},
  )
}

/** Waits for all the writes that were begun under the folder, and then throws the first failure. */
export async function writtenIn(folder: string): Promise<void> {
  const inside = folder + sep
  const files = [...begun.keys()].filter((file) => file.startsWith(inside))
  const results = await Promise.allSettled(files.map((file) => begun.get(file)))
  for (const file of files) begun.delete(file)
  for (const result of results) if (result.status === 'rejected') throw result.reason
}

/** Waits while the disk is far behind, so that what is yet to be written cannot fill the memory. */
export async function roomToWrite(): Promise<void> {
  while (waiting.size > MOST_WAITING) await Promise.allSettled([...waiting])
}
