// How --concurrency keeps its slots busy although Vitest starts only a few workers at a time.
import { availableParallelism } from 'node:os'
import type { TestSpecification, Vitest } from 'vitest/node'
import { callsUsersCode } from '../../../run/users-code.js'
import type { ModuleRun } from './module-run.js'

/** Workers that only collect reports. A few, so that the last suites do not each wait for one to start. */
const COLLECTORS = 4

export function workerCount({ config }: Vitest): number {
  return (
    config.maxWorkers ?? Math.max(1, config.watch ? availableParallelism() >> 1 : availableParallelism() - 1)
  )
}

/** Only a worker knows which tests a filter leaves, and only it runs setup files and the user's code. */
export function canRunAhead({ evals, suite }: ModuleRun, specification: TestSpecification): boolean {
  const { vitest, config } = evals.project
  const { testIds, testLines, testNamePattern, testTagsFilter } = specification
  const filters = [testIds, testLines, testNamePattern, testTagsFilter, vitest.getGlobalTestNamePattern()]
  return (
    !filters.some(Boolean) &&
    !vitest.config.tagsFilter?.length &&
    config.setupFiles.length === 0 &&
    !callsUsersCode(suite)
  )
}

export function workersFor(vitest: Vitest, concurrency: number, suitesInWorkers: number): number {
  return Math.max(workerCount(vitest), Math.min(concurrency, suitesInWorkers + COLLECTORS))
}

/** The order in which Vitest will hand the modules to workers. */
export function inVitestsOrder(
  vitest: Vitest,
  specifications: TestSpecification[],
): Promise<TestSpecification[]> {
  return Promise.resolve(new vitest.config.sequence.sequencer(vitest).sort(specifications))
}
