// Where evalcase's own lines go.
import type { Vitest } from 'vitest/node'
import { printable } from '../../../system/text.js'
import { extendLiveSummary } from '../internals.js'
import type { Progress } from './progress.js'

export function usesReporter({ config }: Vitest, ...names: string[]): boolean {
  return config.reporters.some((entry) => Array.isArray(entry) && names.includes(entry[0]))
}

/** A shard whose blob report will be merged with the others'. */
export function awaitsMerge(vitest: Vitest): boolean {
  return Boolean(vitest.config.shard) && usesReporter(vitest, 'blob')
}

/** Marks the reporters through which evalcase hears of a run. */
export const OWN_REPORTER = Symbol.for('evalcase.reporter')

export function usersReporters({ config }: Vitest): Vitest['config']['reporters'] {
  return config.reporters.filter((entry) => !(OWN_REPORTER in entry))
}

export class Terminal {
  #progress: Progress | undefined
  #isLive: boolean | undefined

  constructor(private readonly vitest: Vitest) {}

  /** With no reporter that is for people, standard output may be JSON or XML, so the lines go to standard error. */
  say(lines: string[]): void {
    if (lines.length === 0) return
    const forPeople = usesReporter(this.vitest, 'default', 'verbose', 'tree', 'dot', 'agent', 'minimal')
    this.vitest.logger[forPeople ? 'log' : 'error'](
      lines.map((line) => printable(`evalcase: ${line}`)).join('\n'),
    )
  }

  showProgress(progress: Progress): void {
    this.#progress = progress
    this.#isLive ??= extendLiveSummary(this.vitest, () => {
      const [left, ...cases] = this.#progress?.lines() ?? []
      return left ? ['', ` evalcase: ${left}`, ...cases.map((line) => `   ${line}`)] : []
    })
    if (!this.#isLive) progress.report((line) => this.say([line]))
  }
}
