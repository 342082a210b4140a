import { ExecutionError } from '../system/errors.js'

const MOST_IN_A_ROW = 3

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
