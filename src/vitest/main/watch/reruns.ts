// Asks Vitest's own watcher for reruns, so that the unit tests and the evals which one save touches run together.
import { resolve } from 'node:path'
import type { TestSpecification, Vitest } from 'vitest/node'
import type { Entry, EvalProject } from '../eval-project.js'
import { positionOf, replaceFilters } from '../internals.js'
import type { EvalModule } from '../module/eval-module.js'
import { plannedCases } from '../reporting/opening.js'

export class Reruns {
  #requested: string[] | undefined
  /** What Vitest's watcher is about to run, as opposed to a run that the user asks for by a key or in the UI. */
  readonly #announced = new Set<TestSpecification>()

  constructor(
    private readonly vitest: Vitest,
    projects: EvalProject[],
  ) {
    const isEvalFile = (file: string): boolean =>
      projects.some(({ modules }) => [...modules.values()].some(({ suite }) => suite.file === file))
    // Any answer switches Vitest's own handling of a file off, and unit tests may import all but the eval files.
    const testsToRun = (file: string): string[] | undefined =>
      this.#requested ?? (isEvalFile(resolve(file)) ? [] : undefined)
    const { config } = vitest
    config.watchTriggerPatterns = [...(config.watchTriggerPatterns ?? []), { pattern: /./, testsToRun }]
    vitest.onFilterWatchedSpecification((specification) => {
      if (projects.some(({ modules }) => modules.has(specification.moduleId)))
        this.#announced.add(specification)
      return true
    })
  }

  request(moduleIds: string[], savedFile: string): void {
    const coming = new Set([...this.#announced].map(({ moduleId }) => moduleId))
    this.#requested = moduleIds.filter((id) => !coming.has(id))
    this.vitest.watcher.onFileChange(savedFile)
    this.#requested = undefined
  }

  /** Vitest would go on showing the last results of a module that is gone. */
  forget(moduleId: string): void {
    for (const each of this.#announced) if (each.moduleId === moduleId) this.#announced.delete(each)
    this.vitest.watcher.onFileDelete(moduleId)
  }

  /** Whether a save caused this run of the module. */
  take(specification: TestSpecification): boolean {
    return this.#announced.delete(specification)
  }
}

const EVERY_NAME = /^/

/**
 * Vitest would show the cases that a name pattern or a click in its UI leaves out as skipped, and so lose their
 * verdicts. This takes such filters off the specification, and gives the cases that they select, if there were any.
 */
export function takeFilters({ specification }: Entry, module: EvalModule): Set<string> | undefined {
  const { testIds, testNamePattern, project } = specification
  const own = testNamePattern === EVERY_NAME ? undefined : testNamePattern
  const pattern = own ?? project.vitest.getGlobalTestNamePattern()
  if (!pattern && !testIds?.length) return undefined
  replaceFilters(specification, EVERY_NAME)
  const positions = new Set(testIds?.map((id) => positionOf({ id })))
  const cases = module.cases.filter((_, position) => positions.size === 0 || positions.has(position))
  return new Set(plannedCases({ ...module, cases, only: undefined }, pattern).map(({ id }) => id))
}
