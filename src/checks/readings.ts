// A text in a check can have two readings: as it is written, and as it was probably meant. When a case passes by the
// first and would not by the second, the check cannot tell.
import { type Outcome, Unknown } from '../model/outcome.js'
import type { Conversed } from './subject.js'

export class TwoReadings extends Unknown {}

export function twoReadings(advice: string): Unknown {
  return new TwoReadings(`the check has two readings, and only one of them passes. ${advice}`)
}

/** `isFound` is the outcome of the text as it is written, and `findsMeant` looks for its other reading. */
export function byBothReadings(
  { readings }: Conversed,
  written: string,
  isFound: Outcome,
  findsMeant: (patterns: string[]) => boolean,
): Outcome {
  const reading = readings?.get(written)
  if (!reading || isFound !== reading.isWanted || findsMeant(reading.patterns) === isFound) return isFound
  return twoReadings(reading.advice)
}
