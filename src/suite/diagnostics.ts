import { uniqueBy } from '../system/collections.js'
import type { Place, Problem } from '../system/place.js'

export type Reporter = Pick<Diagnostics, 'error' | 'warn'>

/** Turns errors into warnings, for a part of a file that may be only a note. */
export function lenient(reporter: Reporter): Reporter {
  return {
    error: (at, message) => reporter.warn(at, `${message}. It is ignored`),
    warn: (at, message) => reporter.warn(at, message),
  }
}

/** Collects the problems of a file, so that all of them are reported at once. */
export class Diagnostics {
  readonly errors: Problem[] = []
  readonly warnings: Problem[] = []

  /** With `strict`, warnings are errors. */
  constructor(private readonly strict = false) {}

  error(at: Place | undefined, message: string): void {
    this.errors.push({ message, at })
  }

  warn(at: Place | undefined, message: string): void {
    if (this.strict) this.error(at, `${message} (an error because of --strict)`)
    else this.warnings.push({ message, at })
  }

  /** What `load` returns, or undefined if it reported an error. */
  unlessFaulty<T>(load: () => T): T | undefined {
    const before = this.errors.length
    const loaded = load()
    return this.errors.length === before ? loaded : undefined
  }

  /** Lists each problem once, by file and line. */
  static ordered(problems: Problem[]): Problem[] {
    const files = [...new Set(problems.map(({ at }) => at?.file))]
    const rank = new Map(files.map((file, index) => [file, index]))
    return uniqueBy(problems, JSON.stringify).sort(
      ({ at: a }, { at: b }) =>
        Number(rank.get(a?.file)) - Number(rank.get(b?.file)) ||
        (a?.line ?? 0) - (b?.line ?? 0) ||
        (a?.column ?? 0) - (b?.column ?? 0),
    )
  }
}
