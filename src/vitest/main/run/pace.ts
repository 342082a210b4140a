// How --concurrency keeps its slots busy although Vitest starts only a few workers at a time.
import { availableParallelism } from 'node:os'
import type { Vitest } from 'vitest/node'
import { callsUsersCode } from '../../../run/functions.js'
import { isBroken } from '../../../suite/types.js'
import type { Entry } from '../eval-project.js'

/** Workers that only collect reports. A few, so that the last suites do not each wait for one to start. */
const COLLECTORS = 4

/** The lowest, where projects differ. */
export function concurrencyOf(entries: Entry[]): number | undefined {
  return entries.map(({ evals }) => evals.options.concurrency).sort((a = Infinity, b = Infinity) => a - b)[0]
}

export function workerCount({ config }: Vitest): number {
  return (
    config.maxWorkers ?? Math.max(1, config.watch ? availableParallelism() >> 1 : availableParallelism() - 1)
  )
}

/** Only a worker knows which tests a filter leaves, and only it runs setup files and the user's code. */
export function canRunAhead({ evals, module: { suite }, specification }: Entry): boolean {
  const { vitest, config } = evals.project
  const { testIds, testLines, testNamePattern, testTagsFilter } = specification
  const filters = [testIds, testLines, testNamePattern, testTagsFilter, vitest.getGlobalTestNamePattern()]
  return (
    !filters.some(Boolean) &&
    !vitest.config.tagsFilter?.length &&
    config.setupFiles.length === 0 &&
    !isBroken(suite) &&
    !callsUsersCode(suite)
  )
}

export function workersFor(vitest: Vitest, concurrency: number, suitesInWorkers: number): number {
  return Math.max(workerCount(vitest), Math.min(concurrency, suitesInWorkers + COLLECTORS))
}

/** The order in which Vitest will hand the modules to workers. */
export async function inVitestsOrder(vitest: Vitest, entries: Entry[]): Promise<Entry[]> {
  const bySpecification = new Map(entries.map((entry) => [entry.specification, entry]))
  const sorted = await new vitest.config.sequence.sequencer(vitest).sort([...bySpecification.keys()])
  return sorted.flatMap((specification) => bySpecification.get(specification) ?? [])
}
