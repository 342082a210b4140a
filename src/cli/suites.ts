// Loading suites for the commands that start nothing.

import { Redactor } from '../run/redact.js'
import type { Catalog, Selection } from '../suite/select/catalog.js'
import { isBroken, type SuiteIdentity } from '../suite/types.js'
import { UsageError } from '../system/errors.js'
import { formatProblem, type Problem } from '../system/place.js'
import { printable } from '../system/text.js'
import { catalogFor } from './catalog.js'
import { type Arguments, existingPaths } from './command.js'

export async function selectSuites(args: Arguments): Promise<{ catalog: Catalog; selections: Selection[] }> {
  const catalog = await catalogFor(args)
  const selections = await catalog.select(existingPaths(args))
  for (const notice of catalog.notices) console.error(printable(`note: ${notice}`))
  if (selections.length === 0)
    throw new UsageError('no eval file found: looked for eval.yaml and *.eval.yaml')
  return { catalog, selections }
}

export function errorsOf({ suite }: Selection): Problem[] {
  return [suite, ...suite.cases].flatMap((each) => (isBroken(each) ? each.errors : []))
}

export function printProblems(suite: SuiteIdentity, kind: 'error' | 'warning', problems: Problem[]): void {
  const redactor = new Redactor(suite)
  const lines = problems.map((problem) => formatProblem(suite.projectRoot, redactor.loadProblem(problem)))
  for (const line of new Set(lines)) console.error(printable(`${kind}: ${line}`))
}
