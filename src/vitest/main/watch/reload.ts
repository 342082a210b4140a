// Reads again the suites that some saved files may concern.
import { existsSync } from 'node:fs'
import { affectedCases, isNearSuite } from '../../../suite/depends/affected.js'
import { SUITE_FILE } from '../../../suite/select/discovery.js'
import { isBroken } from '../../../suite/types.js'
import { setMatcher } from '../../../system/globs.js'
import type { EvalProject } from '../eval-project.js'
import type { EvalModule } from '../module/eval-module.js'

export interface Reloaded {
  loaded: EvalModule[]
  /** Their file was deleted, or is now other modules, as when a matrix is edited. */
  gone: EvalModule[]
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

export async function reload(evals: EvalProject, saved: string[]): Promise<Reloaded> {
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
