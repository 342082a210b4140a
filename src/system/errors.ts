import type { Place } from './place.js'

/** `error` and `timeout` can be retried; `permanent` would only fail the same way again. */
export type ErrorKind = 'error' | 'timeout' | 'permanent'

/** Output that explains an error. It is kept whole because cutting it before masking could split a secret. */
export interface Excerpt {
  label: string
  text: string
  keep: 'start' | 'end'
}

export interface ErrorDetails {
  kind?: ErrorKind
  at?: Place
  excerpts?: Excerpt[]
  retryAfterSeconds?: number
  /** The HTTP status that was answered. */
  status?: number
}

/** No verdict could be reached: the configuration, the set-up, the engine or a judge broke. */
export class ExecutionError extends Error {
  override name = 'ExecutionError'
  kind: ErrorKind
  at: Place | undefined
  excerpts: Excerpt[]
  retryAfterSeconds: number | undefined
  status: number | undefined

  constructor(message: string, details: ErrorDetails = {}) {
    super(message)
    this.kind = details.kind ?? 'error'
    this.at = details.at
    this.excerpts = details.excerpts ?? []
    this.retryAfterSeconds = details.retryAfterSeconds
    this.status = details.status
  }
}

/** A mistake in the arguments or options, shown as one line. */
export class UsageError extends Error {
  override name = 'UsageError'
}

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code
}

export function messageOf(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error)
  return ['ENOSPC', 'EDQUOT'].includes(errorCode(error) ?? '') ? `the disk is full (${message})` : message
}

/** Any thrown value as an `ExecutionError`. The details fill in what the error does not say itself. */
export function asExecutionError(error: unknown, details: ErrorDetails = {}): ExecutionError {
  if (!(error instanceof ExecutionError)) return new ExecutionError(messageOf(error), details)
  return new ExecutionError(error.message, {
    kind: error.kind,
    at: error.at ?? details.at,
    excerpts: [...error.excerpts, ...(details.excerpts ?? [])],
    retryAfterSeconds: error.retryAfterSeconds,
    status: error.status,
  })
}

/** Gives any thrown value as an `ExecutionError` whose message starts by saying what failed. */
export function failureOf(what: string, thrown: unknown, at?: Place): ExecutionError {
  const error = asExecutionError(thrown, { at })
  return new ExecutionError(`${what}: ${error.message}`, error)
}

export function endOf(label: string, text: string | Buffer | undefined): Excerpt {
  return { label, text: String(text ?? ''), keep: 'end' }
}

export function startOf(label: string, text: string | Buffer | undefined): Excerpt {
  return { label, text: String(text ?? ''), keep: 'start' }
}
