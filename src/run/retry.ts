import { setTimeout as sleep } from 'node:timers/promises'
import type { RetryPolicy } from '../suite/types.js'
import { asExecutionError, type ExecutionError } from '../system/errors.js'

/** An agent is untrusted, and so is a `Retry-After` of a week. */
const LONGEST_WAIT_SECONDS = 1024

export function mayRetry(
  { maxRetries, on }: RetryPolicy,
  { kind }: ExecutionError,
  retries: number,
): boolean {
  return retries < maxRetries && kind !== 'permanent' && on.includes(kind)
}

/** 2, 4, 8 … seconds, spread out so that parallel attempts do not return together. */
export async function backOff(error: ExecutionError, retries: number, signal: AbortSignal): Promise<void> {
  const seconds = error.retryAfterSeconds ?? 2 ** (retries + 1) * (1 + Math.random() / 4)
  await sleep(Math.min(seconds, LONGEST_WAIT_SECONDS) * 1000, undefined, { signal })
}

export async function withRetries<T>(
  policy: RetryPolicy,
  signal: AbortSignal,
  work: () => Promise<T>,
  onRetry: (error: ExecutionError) => void,
): Promise<T> {
  for (let retries = 0; ; retries++) {
    try {
      return await work()
    } catch (thrown) {
      const error = asExecutionError(thrown)
      if (signal.aborted || !mayRetry(policy, error, retries)) throw error
      onRetry(error)
      await backOff(error, retries, signal)
    }
  }
}
