// Watch mode: from changed files to a rerun of just the cases that they touch.
import { existsSync } from 'node:fs'
import type { TestCase, Vitest } from 'vitest/node'
import { affectedCases, isNearSuite, watchedPaths } from '../../../suite/depends/affected.js'
import { SUITE_FILE } from '../../../suite/select/discovery.js'
import { isBroken } from '../../../suite/types.js'
import { isWithin } from '../../../system/confine.js'
import { messageOf } from '../../../system/errors.js'
import { displayPath } from '../../../system/place.js'
import type { EvalProject } from '../eval-project.js'
import { scheduleRerun } from '../internals.js'
import type { EvalModule } from '../module/eval-module.js'
import { nameSome } from '../reporting/summary.js'
import type { Entry } from '../select/narrow.js'
import type { Session } from '../session.js'
import { LoopGuard } from './loop-guard.js'
import { WatchedSuite } from './watched-suite.js'

/** An editor's save can be several events. */
const SETTLE_MS = 25

export class Watcher {
  readonly #suites = new Map<EvalProject, Map<string, WatchedSuite>>()
  readonly #watched = new Set<string>()
  readonly #guard: LoopGuard
  /** Each changed file, with whether it is new. */
  readonly #pending = new Map<string, boolean>()
  #timer: NodeJS.Timeout | undefined
  #queue: Promise<void> = Promise.resolve()
  /** The coming run is the watcher's own, and not one that the user asked for by a key or in the UI. */
  #causedByChange = false
  #ranNow = new Set<string>()
  #hasRun = false

  constructor(
    private readonly vitest: Vitest,
    private readonly session: Session,
  ) {
    this.#guard = new LoopGuard((file) => {
      const name = displayPath(vitest.config.root, file)
      session.terminal.say([
        `${name} changes during every run, so that no longer starts one. If the agent writes it, put it in the skill's exclude`,
      ])
    })
    const { watcher } = vitest.vite
    for (const event of ['add', 'change', 'unlink'])
      watcher.on(event, (file: string) => this.#note(file, event === 'add'))
    // An answer switches Vitest's own handling off, so only the eval files get one: unit tests may import the others.
    const testsToRun = (id: string): string[] | undefined =>
      session.projects.some(({ modules }) => modules.has(id)) ? [] : undefined
    vitest.config.watchTriggerPatterns = [
      ...(vitest.config.watchTriggerPatterns ?? []),
      { pattern: SUITE_FILE, testsToRun },
    ]
    vitest.onFilterWatchedSpecification(() => {
      this.#causedByChange = true
      return true
    })
    vitest.onClose(() => clearTimeout(this.#timer))
  }

  #note(file: string, isNew: boolean): void {
    const isOutput = this.session.projects.some(({ catalog }) => catalog.isOutput(file))
    if (isOutput) return
    this.#pending.set(file, this.#pending.get(file) ?? isNew)
    clearTimeout(this.#timer)
    this.#timer = setTimeout(() => {
      // A file that came and went was an editor's temporary one.
      const changed = [...this.#pending]
        .filter(([path, added]) => !added || existsSync(path))
        .map(([path]) => path)
      this.#pending.clear()
      this.#queue = this.#queue
        .then(() => this.#react(changed))
        .catch((error: unknown) => this.session.terminal.say([messageOf(error)]))
    }, SETTLE_MS)
  }

  #stateOf(evals: EvalProject, { id, suite }: EvalModule, isNew = false): WatchedSuite {
    const states = this.#suites.get(evals) ?? new Map<string, WatchedSuite>()
    const state = states.get(id) ?? new WatchedSuite(evals.options, isNew ? undefined : suite)
    this.#suites.set(evals, states.set(id, state))
    return state
  }

  /** Vite watches the root by itself. */
  #watchOutside(evals: EvalProject): void {
    const paths = [...evals.modules.values()].flatMap(({ suite }) => watchedPaths(suite, evals.options))
    for (const path of paths.filter(
      (each) => !this.#watched.has(each) && !isWithin(this.vitest.config.root, each),
    )) {
      this.#watched.add(path)
      this.vitest.vite.watcher.add(path)
    }
  }

  async #reload(evals: EvalProject, all: string[]): Promise<string[]> {
    const known = [...evals.modules.values()]
    const touches = ({ suite }: EvalModule, file: string): boolean =>
      affectedCases(suite, evals.options, [file]).size > 0
    const changed =
      all.length > 50
        ? all
        : all.filter((file) => !known.some((module) => touches(module, file)) || this.#guard.admits(file))
    const anyYaml = changed.some((file) => SUITE_FILE.test(file))
    const stale = known.filter(
      ({ suite }) =>
        changed.some((file) => isNearSuite(suite, file)) ||
        affectedCases(suite, evals.options, changed).size > 0 ||
        (anyYaml && isBroken(suite)),
    )
    if (stale.length === 0 && !anyYaml) return []
    for (const module of known) this.#stateOf(evals, module)
    evals.catalog.refresh([...stale.map(({ suite }) => suite.file), ...changed])
    const found = await evals.find(evals.filters)
    for (const { id } of known.filter(({ suite }) => !existsSync(suite.file))) {
      evals.modules.delete(id)
      this.#suites.get(evals)?.delete(id)
    }
    this.#watchOutside(evals)
    return found
      .filter((module) => this.#stateOf(evals, module, true).update(module, changed))
      .map(({ id }) => id)
  }

  async #react(changed: string[]): Promise<void> {
    const moduleIds: string[] = []
    for (const evals of this.session.projects) moduleIds.push(...(await this.#reload(evals, changed)))
    if (moduleIds.length === 0) return
    // This makes a new eval file known to Vitest.
    await this.vitest.globTestSpecifications(this.session.projects[0]?.filters)
    scheduleRerun(this.vitest, moduleIds, changed.findLast(existsSync) ?? (changed[0] as string))
  }

  async prepareRun(entries: Entry[]): Promise<void> {
    const causedByChange = this.#causedByChange
    this.#causedByChange = false
    await this.#queue
    for (const {
      evals,
      module: { id },
    } of entries) {
      const module = evals.modules.get(id)
      if (!module) continue
      const { only: _only, replayIds: _replayIds, ...whole } = module
      const touched = this.#stateOf(evals, module).takeTouched(whole)
      evals.modules.set(id, causedByChange && this.#hasRun ? touched : whole)
      this.vitest.invalidateFile(id.replace(/\?masked$/, ''))
    }
    for (const evals of this.session.projects) this.#watchOutside(evals)
    this.#ranNow = new Set()
    this.#hasRun = true
    this.#guard.startRun()
  }

  remember(test: TestCase): void {
    const meta = test.meta().evalcase
    const evals = this.session.projects.find(({ project }) => project === test.project)
    const state = evals && this.#suites.get(evals)?.get(test.module.moduleId)
    if (!meta || !state) return
    state.lastStatus.set(meta.id, meta.status)
    this.#ranNow.add(`${test.module.moduleId}\0${meta.id}`)
  }

  /** Vitest shows the cases that did not run as skipped, which must not hide that some of them are red. */
  endRun(): string[] {
    this.#guard.endRun()
    const red = [...this.#suites.values()].flatMap((states) =>
      [...states].flatMap(([moduleId, { lastStatus }]) =>
        [...lastStatus]
          .filter(
            ([id, status]) =>
              (status === 'FAIL' || status === 'ERROR') && !this.#ranNow.has(`${moduleId}\0${id}`),
          )
          .map(([id, status]) => `${id} (${status})`),
      ),
    )
    return red.length > 0 ? [`not run again, and still red: ${nameSome(red)}`] : []
  }
}
