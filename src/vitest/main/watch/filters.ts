// Vitest would show the cases that a name pattern or a click in its UI leaves out as skipped, and so lose their verdicts.

import type { Entry } from '../eval-project.js'
import { positionOf, replaceFilters } from '../internals.js'
import type { EvalModule } from '../module/eval-module.js'
import { plannedCases } from '../reporting/opening.js'

const EVERY_NAME = /^/

/** Takes those filters off the specification, and gives the cases that they select. Undefined when it has none. */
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
