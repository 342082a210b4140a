// An engine's requests to its model API, tried again as the makers' SDKs do.

import { setTimeout as sleep } from 'node:timers/promises'
import { asExecutionError, ExecutionError } from '../../../system/errors.js'
import {
  ConnectionError,
  type HttpRequest,
  type HttpResponse,
  isSuccess,
  sendHttp,
  statusError,
} from '../../../system/http.js'
import { decodeBody } from '../../../system/http-body.js'
import { parseJsonOrUndefined } from '../../../system/json.js'
import { type AuthenticationGuard, namesBadKey } from '../../authentication.js'
import { errorText, fieldsOf } from '../../decoders/events.js'

/** The statuses below 500 that the makers' SDKs try again. */
const PASSING_STATUSES = [408, 409, 429]
/** A call with no time limit waits at most this long. */
const LONGEST_WAIT_SECONDS = 600

function apiError(name: string, response: HttpResponse): ExecutionError {
  const { status, headers } = response
  const { message, excerpts, retryAfterSeconds } = statusError(name, response)
  const milliseconds = Number.parseFloat(String(headers['retry-after-ms']))
  const passes = headers['x-should-retry']
    ? headers['x-should-retry'] === 'true'
    : status >= 500 || PASSING_STATUSES.includes(status)
  return new ExecutionError(message, {
    kind: passes ? 'error' : 'permanent',
    excerpts,
    status,
    retryAfterSeconds: milliseconds >= 0 ? milliseconds / 1000 : retryAfterSeconds,
  })
}

/** A 403 is also the answer to input that a filter flagged. */
function refusesKey(response: HttpResponse): boolean {
  if (response.status !== 403) return response.status === 401
  const { text } = decodeBody(response)
  return namesBadKey(errorText(fieldsOf(parseJsonOrUndefined(text)).error) ?? text)
}

/** A gateway that has already sent HTTP 200 gives the real status as the `code` of an error. */
function withRealStatus(response: HttpResponse): HttpResponse {
  if (!isSuccess(response) || !response.body.includes('"error"')) return response
  const { error } = fieldsOf(parseJsonOrUndefined(decodeBody(response).text))
  const status = Number(fieldsOf(error).code)
  return status >= 400 && status < 600 ? { ...response, status } : response
}

export class ApiRequests {
  /** The API has asked not to be called before this time. It holds for all of the engine's attempts. */
  #heldUntil = 0

  constructor(
    private readonly name: string,
    private readonly retries: number,
    private readonly logins: AuthenticationGuard,
  ) {}

  /** A wait that the call has no time for fails now, under its real cause. */
  async #awaitRelease(signal: AbortSignal, endsAt: number, cause: ExecutionError | undefined): Promise<void> {
    while (this.#heldUntil > performance.now()) {
      const wait = this.#heldUntil - performance.now()
      if (this.#heldUntil >= endsAt) {
        const asked = `asks for a wait of ${Math.ceil(wait / 1000)} s, which is more than the call has left`
        const message = cause
          ? `${cause.message}, and ${asked}`
          : `${this.name} was not called: its API ${asked}`
        throw new ExecutionError(message, { excerpts: cause?.excerpts, retryAfterSeconds: wait / 1000 })
      }
      await sleep(wait, undefined, { signal })
    }
  }

  async #sendOnce(request: HttpRequest): Promise<HttpResponse | ExecutionError> {
    this.logins.check()
    try {
      const response = withRealStatus(await sendHttp(request))
      this.logins.note(refusesKey(response))
      return isSuccess(response) ? response : apiError(this.name, response)
    } catch (error) {
      if (error instanceof ConnectionError) return error
      throw error
    }
  }

  /** Resolves to a success, with the time that it took without the waits and the tries before it. */
  async send(
    request: HttpRequest,
    seconds = LONGEST_WAIT_SECONDS,
  ): Promise<HttpResponse & { duration_ms: number }> {
    const { signal } = request
    const endsAt = performance.now() + seconds * 1000
    let failure: ExecutionError | undefined
    try {
      for (let retried = 0; ; retried++) {
        await this.#awaitRelease(signal, endsAt, failure)
        const startedAt = performance.now()
        const outcome = await this.#sendOnce(request)
        if (!(outcome instanceof ExecutionError))
          return { ...outcome, duration_ms: Math.round(performance.now() - startedAt) }
        failure = outcome
        if (failure.kind === 'permanent') throw failure
        const asked = failure.retryAfterSeconds
        if (asked !== undefined) this.#heldUntil = Math.max(this.#heldUntil, performance.now() + asked * 1000)
        if (retried >= this.retries) throw failure
        if (asked === undefined)
          await sleep(Math.min(500 * 2 ** retried, 8000) * (1 - Math.random() / 4), undefined, { signal })
      }
    } catch (error) {
      const wasWaiting = signal.aborted && !(error instanceof ExecutionError)
      throw wasWaiting ? asExecutionError(signal.reason, { excerpts: failure?.excerpts }) : error
    }
  }
}
