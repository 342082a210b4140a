import { ExecutionError } from '../system/errors.js'

const MOST_IN_A_ROW = 3

const BAD_KEY =
  /\b401\b|authenticat|unauthorized|not logged in|no auth type|(invalid|incorrect|missing|expired|revoked) (x-)?(api[ _-]?key|token)|api[ _-]?key (is )?(not valid|invalid|expired)/i

/** Whether an error's message says that the key or the login was refused. */
export function namesBadKey(message: string): boolean {
  return BAD_KEY.test(message)
}

/** Stops an engine's calls once it is clear that its key or login is refused. */
export class AuthenticationGuard {
  #inARow = 0

  constructor(private readonly engineName: string) {}

  note(refused: boolean): void {
    // A call that was already under way does not undo the stop.
    if (this.#inARow < MOST_IN_A_ROW) this.#inARow = refused ? this.#inARow + 1 : 0
  }

  check(): void {
    if (this.#inARow < MOST_IN_A_ROW) return
    const message = `${this.engineName} was not called, after ${MOST_IN_A_ROW} authentication errors in a row: check its key or login`
    throw new ExecutionError(message, { kind: 'permanent' })
  }
}
