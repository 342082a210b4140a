import { ExecutionError } from './errors.js'
import type { Place } from './place.js'

/** A limit as the user set it. `seconds` is infinite when there is none. */
export interface TimeLimit {
  seconds: number
  key: string
  at?: Place
}

export interface Deadline {
  limit: TimeLimit
  endsAt: number
}

/** `setTimeout` fires at once when given more. */
const LONGEST_TIMER_MS = 2 ** 31 - 1

export function startDeadline(limit: TimeLimit): Deadline {
  return { limit, endsAt: performance.now() + limit.seconds * 1000 }
}

/** Whichever ends first: the deadline, or one of the limits counted from now. */
export function tighten(deadline: Deadline, ...limits: (TimeLimit | undefined)[]): Deadline {
  return limits
    .flatMap((limit) => (limit ? [startDeadline(limit)] : []))
    .reduce((first, next) => (next.endsAt < first.endsAt ? next : first), deadline)
}

/** Whole seconds left, or undefined when there is no limit. */
export function secondsLeft({ endsAt }: Deadline): number | undefined {
  return Number.isFinite(endsAt) ? Math.max(1, Math.ceil((endsAt - performance.now()) / 1000)) : undefined
}

/** Runs `work` with a signal that aborts when `cancel` does, or at the deadline with a timeout error. */
export async function within<T>(
  { limit, endsAt }: Deadline,
  cancel: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  cancel.throwIfAborted()
  const controller = new AbortController()
  const forward = (): void => controller.abort(cancel.reason)
  const expire = (): void =>
    controller.abort(
      new ExecutionError(`timed out after ${limit.seconds} s (${limit.key})`, {
        kind: 'timeout',
        at: limit.at,
      }),
    )
  const left = endsAt - performance.now()
  const timer = left < LONGEST_TIMER_MS ? setTimeout(expire, Math.max(0, left)) : undefined
  cancel.addEventListener('abort', forward)
  try {
    return await work(controller.signal)
  } finally {
    clearTimeout(timer)
    cancel.removeEventListener('abort', forward)
  }
}

/** Stops waiting for a library that hears its signal late, or only in part of its work. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason)
    if (signal.aborted) abort()
    signal.addEventListener('abort', abort)
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort))
  })
}
