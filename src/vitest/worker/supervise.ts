// Gives what the user's code prints, the files that it opens and its calls of `process.exit` to the job that called it.
// Vitest cannot tell concurrent tests apart.
import { AsyncLocalStorage } from 'node:async_hooks'
import { Console } from 'node:console'
import { Writable } from 'node:stream'
import { describeThrown } from '../../system/stack.js'
import { hearFiles, type NoteFile } from './files.js'

export type Log = (stream: 'stdout' | 'stderr', text: string) => void

const STREAMS = ['stdout', 'stderr'] as const
const current = new AsyncLocalStorage<{ log: Log; noteFile?: NoteFile; fail(error: Error): void }>()

function diverting(stream: (typeof STREAMS)[number]): Writable {
  return new Writable({
    write(chunk, _encoding, done) {
      current.getStore()?.log(stream, String(chunk))
      done()
    },
  })
}

/** Inside `supervised`, `target`'s method gives way to `standIn`'s. */
function divert(target: object, standIn: object, method: string): void {
  const [original, diverted] = [Reflect.get(target, method), Reflect.get(standIn, method)]
  if (typeof original !== 'function' || typeof diverted !== 'function') return
  Reflect.set(target, method, (...args: unknown[]) =>
    current.getStore() ? diverted.apply(standIn, args) : original.apply(target, args),
  )
}

function failJob(what: string, error: Error): void {
  current.getStore()?.fail(new Error(`${what} ${describeThrown(error).stack.split('\n')[0]}`.trim()))
}

/** The job fails even if its code catches this, or calls it from a timer. */
function exit(code?: unknown): never {
  const error = new Error(`process.exit(${code ?? ''}) was called`)
  failJob(error.message, error)
  throw error
}

let isDiverting = false

function divertAll(): void {
  const streams = { stdout: diverting('stdout'), stderr: diverting('stderr') }
  const standIn = new Console(streams)
  for (const method of Object.keys(standIn)) divert(console, standIn, method)
  for (const name of STREAMS) divert(process[name], streams[name], 'write')
  divert(process, { exit }, 'exit')
  // After a throw in a callback, the job would wait for its time limit.
  process.on('uncaughtExceptionMonitor', (error) => failJob(`${error} was thrown, and not caught,`, error))
  hearFiles(() => current.getStore()?.noteFile)
  isDiverting = true
}

export function supervised<T>(log: Log, work: () => Promise<T>, noteFile?: NoteFile): Promise<T> {
  if (!isDiverting) divertAll()
  return new Promise((resolve, fail) => void current.run({ log, noteFile, fail }, work).then(resolve, fail))
}
