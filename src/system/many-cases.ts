// What pays only in a run of many cases.
import { setFlagsFromString } from 'node:v8'

export const MANY_CASES = 200

let loaded = 0

/**
 * Most of the code runs once for each case. V8 would spend a third of the run's processor time on optimising it, and
 * never win that back. Once there are many cases it is told to wait longer and compile less. A hot loop is still optimised.
 */
export function countCase(): void {
  if (++loaded !== MANY_CASES) return
  setFlagsFromString('--no-turbo-inlining')
  // Later versions have no such flag, and have a cheaper compiler that comes first.
  if (process.versions.v8.startsWith('11.')) setFlagsFromString('--interrupt-budget=1000000')
}
