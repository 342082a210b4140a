// What watch mode remembers of one suite between runs.

import type { Options } from '../../../options/options.js'
import type { Status } from '../../../results/attempt-record.js'
import { affectedCases, type Touch } from '../../../suite/depends/affected.js'
import { type BrokenSuite, isBroken, type Suite } from '../../../suite/types.js'
import type { EvalModule } from '../module/eval-module.js'

const errorsOf = (loaded: object): string =>
  JSON.stringify(isBroken(loaded) ? (loaded as { errors: unknown }).errors : [])

/** A remote agent can change unseen, unless the suite says which files it is made of. */
function mayReplay(suite: Suite | BrokenSuite, { replay }: Options): boolean {
  if (isBroken(suite) || replay === false) return false
  const { engine, hasWatchGlobs } = suite
  return engine.kind !== 'custom' || engine.transport.kind !== 'http' || hasWatchGlobs
}

export class WatchedSuite {
  readonly lastStatus = new Map<string, Status>()
  /** The cases that changes have touched since they last started. */
  readonly #touched = new Map<string, Touch>()
  /** The last version that loaded, which is what a mended one is compared with. */
  #lastWhole: Suite | undefined
  #current: Suite | BrokenSuite | undefined

  constructor(
    private readonly options: Options,
    suite?: Suite | BrokenSuite,
  ) {
    if (suite) this.#adopt(suite)
  }

  #adopt(suite: Suite | BrokenSuite): void {
    this.#current = suite
    if (!isBroken(suite)) this.#lastWhole = suite
  }

  #touch(id: string, touch: Touch): void {
    if (this.#touched.get(id) !== 'agent') this.#touched.set(id, touch)
  }

  /** Takes the suite as it loads after a change. True when its module has to run again. */
  update({ suite, cases }: EvalModule, changed: string[]): boolean {
    const before = new Map(this.#lastWhole?.cases.map((each) => [each.id, errorsOf(each)]))
    const touchedNow = new Set<string>()
    // The old version too, since a file that was just deleted is no dependency of the new one.
    for (const version of new Set([this.#lastWhole ?? suite, suite])) {
      for (const [id, touch] of affectedCases(version, this.options, changed)) {
        this.#touch(id, touch)
        touchedNow.add(id)
      }
    }
    const loadsDifferently = !this.#current || errorsOf(this.#current) !== errorsOf(suite)
    this.#adopt(suite)
    if (isBroken(suite)) return loadsDifferently || touchedNow.size > 0 || changed.includes(suite.file)
    for (const each of suite.cases) {
      if (before.get(each.id) !== errorsOf(each)) {
        this.#touch(each.id, 'definition')
        touchedNow.add(each.id)
      }
      before.delete(each.id)
    }
    for (const removed of before.keys()) this.lastStatus.delete(removed)
    return loadsDifferently || before.size > 0 || cases.some(({ id }) => touchedNow.has(id))
  }

  /** The module for a run that changes caused: only the touched cases, from their recordings where that is sound. */
  takeTouched(module: EvalModule): EvalModule {
    if (isBroken(module.suite)) return module
    const touched = [...this.#touched]
    this.#touched.clear()
    const replayable = mayReplay(module.suite, this.options)
      ? touched.filter(([, touch]) => touch === 'definition')
      : []
    return {
      ...module,
      only: new Set(touched.map(([id]) => id)),
      replayIds: new Set(replayable.map(([id]) => id)),
    }
  }
}
