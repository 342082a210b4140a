// Narrows the evals that the filters found: to what changed, then to this shard, then by earlier results.
import type { TestSpecification, Vitest } from 'vitest/node'
import { narrowByHistory } from '../../../run/history.js'
import { affectedCases, isNearSuite } from '../../../suite/depends/affected.js'
import { isBroken } from '../../../suite/types.js'
import { messageOf } from '../../../system/errors.js'
import type { EvalProject } from '../eval-project.js'
import type { EvalModule } from '../module/eval-module.js'
import { deal } from '../shards/deal.js'

export interface Entry {
  evals: EvalProject
  module: EvalModule
  specification: TestSpecification
}

function keepCases(entry: Entry, keep: (id: string) => boolean): Entry[] {
  const cases = entry.module.cases.filter(({ id }) => keep(id))
  return cases.length > 0 ? [{ ...entry, module: { ...entry.module, cases } }] : []
}

/** What is broken may be so because a file that it needs was deleted, so any change near it selects it. */
function toChanged(entry: Entry, changed: string[]): Entry[] {
  const { suite } = entry.module
  const affected = affectedCases(suite, entry.evals.options, changed)
  const near = changed.some((file) => isNearSuite(suite, file))
  if (isBroken(suite)) return near || affected.size > 0 ? [entry] : []
  const broken = new Set(suite.cases.filter(isBroken).map(({ id }) => id))
  return keepCases(entry, (id) => affected.has(id) || (near && broken.has(id)))
}

function toHistory(entry: Entry): Entry[] {
  const { evals, module } = entry
  const { suite } = module
  if (isBroken(suite)) return [entry]
  try {
    const history = narrowByHistory(suite, evals.project.name, evals.output(suite.file), evals.options)
    if (history?.notice) evals.catalog.notices.add(history.notice)
    return history ? keepCases(entry, (id) => history.ids.has(id)) : [entry]
  } catch (error) {
    return [{ ...entry, module: { ...module, obstacle: messageOf(error) } }]
  }
}

export function narrow({ config }: Vitest, found: Entry[]): TestSpecification[] {
  const { related, shard } = config
  const sortKey = ({ evals, module }: Entry): string => `${evals.project.name}\0${module.id}`
  let entries = found.toSorted((a, b) => (sortKey(a) < sortKey(b) ? -1 : 1))
  if (related) entries = entries.flatMap((entry) => toChanged(entry, related))
  if (shard) {
    const parts = deal(
      entries.map(({ module }) => module),
      shard,
    )
    entries = entries.flatMap((entry) =>
      parts.has(entry.module) ? [{ ...entry, module: parts.get(entry.module) as EvalModule }] : [],
    )
  }
  entries = entries.flatMap(toHistory)
  // There were evals, so a run that is left with none has not mistaken its filters.
  if (shard || entries.length === 0) config.passWithNoTests = true
  return entries.map(({ evals, module, specification }) => {
    evals.modules.set(module.id, module)
    return module.id === specification.moduleId ? specification : evals.project.createSpecification(module.id)
  })
}
