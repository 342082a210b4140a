// Watch mode, in the order that a save passes through it: reload, mark the cases, rerun, remember the reports.
import { existsSync } from 'node:fs'
import type { Vitest } from 'vitest/node'
import { affectedCases, isNearSuite, watchedPaths } from '../../../suite/depends/affected.js'
import { SUITE_FILE } from '../../../suite/select/discovery.js'
import { isBroken } from '../../../suite/types.js'
import { getOrInsert } from '../../../system/collections.js'
import { isWithin } from '../../../system/confine.js'
import { messageOf } from '../../../system/errors.js'
import { setMatcher } from '../../../system/globs.js'
import { displayPath } from '../../../system/place.js'
import { nameSome } from '../../../system/text.js'
import type { CaseReport } from '../../protocol.js'
import type { Entry, EvalProject } from '../eval-project.js'
import type { EvalModule } from '../module/eval-module.js'
import { withoutQueries } from '../module/queries.js'
import type { Terminal } from '../reporting/terminal.js'
import { Reruns, takeFilters } from './reruns.js'
import { LoopGuard, onSaves, TIMINGS, type Timing } from './saves.js'
import { WatchedSuite } from './watched-suite.js'

interface Surroundings {
  projects: EvalProject[]
  terminal: Terminal
}

/** What a user has to know before wondering why a save started a run. */
function guessNotice(entries: Entry[]): string[] {
  const names = entries.flatMap(({ module: { suite } }) =>
    !isBroken(suite) && suite.agentFiles.some(({ guessed }) => guessed) ? [suite.name] : [],
  )
  if (names.length === 0) return []
  return [
    `${nameSome(names)}: any file of the skill root that git does not ignore counts as part of the agent, but for code that a module does not import. List globs under watch in the eval file to narrow that`,
  ]
}

async function mayConcern(
  { options }: EvalProject,
  { suite }: EvalModule,
  saved: string[],
): Promise<boolean> {
  if (saved.some((file) => isNearSuite(suite, file))) return true
  const sources = isBroken(suite)
    ? [(file: string) => SUITE_FILE.test(file)]
    : suite.caseSources.map(setMatcher)
  return sources.some((holds) => saved.some(holds)) || (await affectedCases(suite, options, saved)).size > 0
}

/** Reads again the suites that some saved files may concern. One is `gone` when its file or its matrix cell is. */
async function reload(evals: EvalProject, saved: string[]): Promise<Record<'loaded' | 'gone', EvalModule[]>> {
  const known = [...evals.modules.values()]
  const concerned = new Set<string>()
  for (const module of known) if (await mayConcern(evals, module, saved)) concerned.add(module.suite.file)
  if (concerned.size === 0 && !saved.some((file) => SUITE_FILE.test(file))) return { loaded: [], gone: [] }
  evals.catalog.refresh([...concerned, ...saved])
  const found = await evals.find(evals.filters)
  // A suite that a file filter hides for now must not come back as it was.
  const hidden = [...concerned].filter(
    (file) => existsSync(file) && !found.some(({ suite }) => suite.file === file),
  )
  if (hidden.length > 0) found.push(...(await evals.load(hidden)))
  const [knownIds, foundIds] = [new Set(known.map(({ id }) => id)), new Set(found.map(({ id }) => id))]
  return {
    loaded: found.filter(({ id, suite }) => concerned.has(suite.file) || !knownIds.has(id)),
    gone: known.filter(({ id, suite }) => concerned.has(suite.file) && !foundIds.has(id)),
  }
}

export class Watcher {
  /** They are kept by module key. */
  readonly #suites = new Map<string, WatchedSuite>()
  readonly #guard = new LoopGuard()
  readonly #reruns: Reruns
  readonly #watchedOutside = new Set<string>()
  /** Saves are dealt with one after another, and a run waits for them. */
  #queue: Promise<void> = Promise.resolve()

  constructor(
    private readonly vitest: Vitest,
    private readonly coordinator: Surroundings,
  ) {
    const { projects } = coordinator
    this.#reruns = new Reruns(vitest, projects)
    const isOutput = (file: string): boolean => projects.some(({ catalog }) => catalog.isOutput(file))
    onSaves(vitest, isOutput, (files) => this.#enqueue(files))
  }

  #stateOf(evals: EvalProject, module: EvalModule, isNew = false): WatchedSuite {
    const key = evals.moduleKey(module)
    return getOrInsert(
      this.#suites,
      key,
      () => new WatchedSuite(evals.options, isNew ? undefined : module.suite),
    )
  }

  #enqueue(files: string[]): void {
    const timings = files.map((file) => this.#guard.timingOf(file))
    for (const timing of TIMINGS) {
      const saved = files.filter((_, index) => timings[index] === timing)
      if (saved.length === 0) continue
      this.#queue = this.#queue
        .then(() => this.#react(saved, timing))
        .catch((error: unknown) => this.coordinator.terminal.say([messageOf(error)]))
    }
  }

  async #react(saved: string[], timing: Timing): Promise<void> {
    const moduleIds: string[] = []
    for (const evals of this.coordinator.projects) moduleIds.push(...(await this.#mark(evals, saved, timing)))
    if (moduleIds.length === 0) return
    // This makes a new eval file known to Vitest.
    await this.vitest.globTestSpecifications(this.coordinator.projects[0]?.filters)
    this.#reruns.request(moduleIds, saved.findLast(existsSync) ?? (saved[0] as string))
  }

  /** Marks the cases that the saved files touch as stale. Gives the modules to run again. */
  async #mark(evals: EvalProject, saved: string[], timing: Timing): Promise<string[]> {
    for (const module of evals.modules.values()) this.#stateOf(evals, module)
    const { loaded, gone } = await reload(evals, saved)
    for (const module of gone) this.#drop(evals, module)
    this.#watchOutside(evals, loaded)
    const compared = await Promise.all(
      loaded.map(async (module) => {
        const state = this.#stateOf(evals, module, true)
        return { module, state, edits: await state.compareWith(module.suite, saved) }
      }),
    )
    const explained = compared.filter(
      ({ edits, state }) => edits.touched.size + edits.removed.length + state.newTimings().length > 0,
    )
    const explainedFiles = new Set(
      [...explained.map(({ module }) => module), ...gone].map(({ suite }) => suite.file),
    )
    const save = { file: displayPath(evals.project.config.root, saved[0] as string), timing }
    return compared.flatMap(({ module, state, edits }) => {
      // A save that changes nothing is a request to run what is written in the file.
      if (!explainedFiles.has(module.suite.file) && !isBroken(module.suite))
        for (const id of edits.resaved) edits.touched.set(id, 'definition')
      return state.update(module, edits, save) ? [module.id] : []
    })
  }

  #drop(evals: EvalProject, module: EvalModule): void {
    if (existsSync(module.suite.file)) this.#stateOf(evals, module).vanish()
    else this.#suites.delete(evals.moduleKey(module))
    evals.modules.delete(module.id)
    this.#reruns.forget(module.id)
  }

  /** Vite watches the root by itself. */
  #watchOutside({ options }: EvalProject, modules: EvalModule[]): void {
    for (const path of modules.flatMap(({ suite }) => watchedPaths(suite, options))) {
      if (this.#watchedOutside.has(path) || isWithin(this.vitest.config.root, path)) continue
      this.#watchedOutside.add(path)
      this.vitest.vite.watcher.add(path)
    }
  }

  /** Puts in each module which of its cases run, and what the others show. */
  async prepareRun(entries: Entry[]): Promise<void> {
    await this.#queue
    if (this.#suites.size === 0) this.coordinator.terminal.say(guessNotice(entries))
    let [isUsers, callsAgents] = [false, false]
    for (const entry of entries) {
      const { evals, specification } = entry
      const causedBySave = this.#reruns.take(specification)
      const module = evals.modules.get(specification.moduleId)
      if (!module) continue
      const state = this.#stateOf(evals, module)
      isUsers ||= !causedBySave || state.newTimings().includes('between')
      const prepared = state.prepare(module, causedBySave, takeFilters(entry, module))
      callsAgents ||= prepared.only?.size !== 0
      evals.modules.set(module.id, prepared)
      this.vitest.invalidateFile(withoutQueries(module.id))
      this.#watchOutside(evals, [module])
    }
    if (callsAgents) this.#guard.startRun(!isUsers)
  }

  keepReport(evals: EvalProject, module: EvalModule, caseId: string, report: CaseReport): void {
    // Without it the case did not run, as when a budget was spent.
    if (report.meta) this.#stateOf(evals, module).remember(caseId, report)
  }

  /** Vitest's summary covers only the modules that ran, which must not hide what is red or stale in others. */
  endRun(): string[] {
    this.#guard.endRun()
    // The run has shown which files the functions read.
    for (const evals of this.coordinator.projects) this.#watchOutside(evals, [...evals.modules.values()])
    const left = [...this.#suites.values()].map((state) => state.endRun())
    const [red, stale] = [left.flatMap((each) => each.red), left.flatMap((each) => each.stale)]
    return [
      ...(red.length > 0 ? [`not run again, and still red: ${nameSome(red)}`] : []),
      ...(stale.length > 0 ? [`stale, and not run since the last change: ${nameSome(stale)}`] : []),
    ]
  }
}
