// All that watch mode remembers of one suite: each case's last report, and whether a save has made it stale.
import type { Options } from '../../../options/options.js'
import type { CaseIdentity } from '../../../suite/case/types.js'
import { type Edits, editsOf, type Touch } from '../../../suite/depends/affected.js'
import { type BrokenSuite, isBroken, type Suite, type SuiteIdentity } from '../../../suite/types.js'
import type { CaseReport } from '../../protocol.js'
import { noVerdict } from '../../test-error.js'
import type { EvalModule } from '../module/eval-module.js'
import type { Timing } from './saves.js'

export interface Save {
  /** The file to name, from the project root. */
  file: string
  timing: Timing
}

interface Staleness extends Save {
  touch: Touch
  /** A run has begun since, so the case's next report will be of the suite as it is now. */
  hasRunBegun: boolean
}

const problemsOf = (suite: Suite | BrokenSuite): string => JSON.stringify(isBroken(suite) ? suite.errors : [])

/** A remote agent can change unseen, unless the suite says which files it is made of. */
function mayReplay({ engine, hasWatchGlobs }: Suite, { replay }: Options): boolean {
  return replay !== false && (engine.kind !== 'custom' || engine.transport.kind !== 'http' || hasWatchGlobs)
}

/** A case that the user's own filter keeps from running is skipped. One that watch mode gave up on is red. */
function asStale(suite: SuiteIdentity, { at }: CaseIdentity, save: Save, last?: CaseReport): CaseReport {
  const { annotations = [], meta, error } = last ?? {}
  const was = meta ? `. It was ${meta.status} before that` : ''
  if (save.timing !== 'held') {
    const message = `stale: ${save.file} has changed since this case ran${was}`
    if (!error) return { annotations, skip: message }
    return { meta, error, annotations: [{ type: 'stale', message }, ...annotations] }
  }
  const message = [
    `stale: ${save.file} changes during every run, so that no longer starts one${was}.`,
    "Save it again, or press r. If the agent writes it, leave it out by .gitignore, the skill's exclude or watch.",
    ...(error ? [error.message] : []),
  ].join('\n')
  return {
    annotations,
    meta: meta && { ...meta, status: 'ERROR' },
    error: noVerdict(suite.projectRoot, { message, at }),
  }
}

export class WatchedSuite {
  readonly #reports = new Map<string, CaseReport>()
  /** A case leaves only with a new report, so no filter, cancelled run or rerun of another case can lose a save. */
  readonly #stale = new Map<string, Staleness>()
  readonly #ranNow = new Set<string>()
  /** The last version that loaded, which is what a mended one is compared with. */
  #lastWhole: Suite | undefined
  #problems: string | undefined

  constructor(
    private readonly options: Options,
    suite?: Suite | BrokenSuite,
  ) {
    if (suite) this.#adopt(suite)
  }

  #adopt(suite: Suite | BrokenSuite): void {
    this.#problems = problemsOf(suite)
    if (!isBroken(suite)) this.#lastWhole = suite
  }

  compareWith(suite: Suite | BrokenSuite, saved: string[]): Promise<Edits> {
    return editsOf(this.#lastWhole, suite, this.options, saved)
  }

  /**
   * Takes the module as it loads after a save. The result is true when Vitest has to run it, if only to show what is
   * stale.
   */
  update({ suite, cases }: EvalModule, { touched, removed }: Edits, save: Save): boolean {
    const loadsDifferently = this.#problems !== problemsOf(suite)
    this.#adopt(suite)
    for (const [id, touch] of touched) {
      const known = this.#stale.get(id)
      const waiting = known && !known.hasRunBegun && known.timing !== 'held' ? known : undefined
      const cause = waiting && save.timing !== 'between' ? waiting : save
      this.#stale.set(id, { ...cause, touch: known?.touch === 'agent' ? 'agent' : touch, hasRunBegun: false })
    }
    for (const id of removed) {
      this.#reports.delete(id)
      this.#stale.delete(id)
    }
    return loadsDifferently || removed.length > 0 || cases.some(({ id }) => touched.has(id))
  }

  /** When Vitest has no module for the suite, so that whatever loads next is shown. */
  vanish(): void {
    this.#problems = undefined
  }

  /** Gives the timing of each save that waits for a run which has not begun. */
  newTimings(): Timing[] {
    return [...this.#stale.values()].flatMap(({ hasRunBegun, timing }) =>
      hasRunBegun || timing === 'held' ? [] : [timing],
    )
  }

  #earlierReports({ suite, cases }: EvalModule): Map<string, CaseReport> {
    const reports = new Map(this.#reports)
    for (const evalCase of cases) {
      const stale = this.#stale.get(evalCase.id)
      if (stale) reports.set(evalCase.id, asStale(suite, evalCase, stale, reports.get(evalCase.id)))
    }
    return reports
  }

  /**
   * A run that saves caused has only the stale cases, from their recordings where that is sound. `selected` are those
   * that the user's filter leaves.
   */
  prepare(loaded: EvalModule, causedBySave: boolean, selected?: Set<string>): EvalModule {
    const { only, replayIds, ...whole } = loaded
    if (isBroken(whole.suite)) return whole
    for (const stale of this.#stale.values()) stale.hasRunBegun = true
    const module = { ...whole, earlier: this.#earlierReports(whole) }
    if (!causedBySave) return { ...module, only: selected }
    const due = [...this.#stale].filter(
      ([id, { timing }]) => timing !== 'held' && (selected?.has(id) ?? true),
    )
    const replayable = mayReplay(whole.suite, this.options)
      ? due.filter(([, { touch }]) => touch !== 'agent')
      : []
    return {
      ...module,
      only: new Set(due.map(([id]) => id)),
      replayIds: new Set(replayable.map(([id]) => id)),
    }
  }

  remember(id: string, report: CaseReport): void {
    this.#reports.set(id, report)
    this.#ranNow.add(id)
    if (this.#stale.get(id)?.hasRunBegun) this.#stale.delete(id)
  }

  /** The cases that the run has left red from before, and those that it has left stale with no run to come. */
  endRun(): { red: string[]; stale: string[] } {
    const red = [...this.#reports]
      .filter(([id, { error }]) => error && !this.#ranNow.has(id) && !this.#stale.has(id))
      .map(([id, { meta }]) => `${id} (${meta?.status})`)
    this.#ranNow.clear()
    return { red, stale: [...this.#stale].filter(([, { hasRunBegun }]) => hasRunBegun).map(([id]) => id) }
  }
}
