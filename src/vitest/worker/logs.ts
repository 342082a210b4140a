// Gives what the user's code prints to the test that called it. Vitest cannot tell concurrent tests apart.
import { AsyncLocalStorage } from 'node:async_hooks'
import { Console } from 'node:console'
import { Writable } from 'node:stream'

export type Log = (stream: 'stdout' | 'stderr', text: string) => void

const STREAMS = ['stdout', 'stderr'] as const
const current = new AsyncLocalStorage<Log>()

function diverting(stream: (typeof STREAMS)[number]): Writable {
  return new Writable({
    write(chunk, _encoding, done) {
      current.getStore()?.(stream, String(chunk))
      done()
    },
  })
}

/** Inside `withLogs`, `target`'s method gives way to `standIn`'s. */
function divert(target: object, standIn: object, method: string): void {
  const [original, diverted] = [Reflect.get(target, method), Reflect.get(standIn, method)]
  if (typeof original !== 'function' || typeof diverted !== 'function') return
  Reflect.set(target, method, (...args: unknown[]) =>
    current.getStore() ? diverted.apply(standIn, args) : original.apply(target, args),
  )
}

let isDiverting = false

function divertAll(): void {
  const streams = { stdout: diverting('stdout'), stderr: diverting('stderr') }
  const standIn = new Console(streams)
  for (const method of Object.keys(standIn)) divert(console, standIn, method)
  for (const name of STREAMS) divert(process[name], streams[name], 'write')
  isDiverting = true
}

export function withLogs<T>(log: Log, work: () => T): T {
  if (!isDiverting) divertAll()
  return current.run(log, work)
}
