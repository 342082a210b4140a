// A check holds, does not hold, or cannot tell. The last is never a PASS, however the check is negated or combined.

export class Unknown {
  /** `why` says what could not be seen or read, and what to write or return so that it can be. */
  constructor(readonly why: string) {}
}

/** An `Unknown` is truthy, so compare an outcome with `true` or `false`, and combine outcomes with these functions. */
export type Outcome = boolean | Unknown

export function isUnknown(outcome: unknown): outcome is Unknown {
  return outcome instanceof Unknown
}

export function not(outcome: Outcome): Outcome {
  return isUnknown(outcome) ? outcome : !outcome
}

/** One part that does not hold decides, whatever is unknown about the others. */
export function every(parts: Outcome[]): Outcome {
  return !parts.includes(false) && (parts.find(isUnknown) ?? true)
}

export function some(parts: Outcome[]): Outcome {
  return not(every(parts.map(not)))
}
