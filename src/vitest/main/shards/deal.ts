// Dealing suites, or their cases, to shards. Every shard computes the same deal.
import { isBroken } from '../../../suite/types.js'
import type { EvalModule } from '../module/eval-module.js'

export interface Shard {
  index: number
  count: number
}

/** The largest suite first, each to the shard that has the fewest cases so far. */
function dealSuites(modules: EvalModule[], { index, count }: Shard): Map<EvalModule, EvalModule> {
  const loads = Array<number>(count).fill(0)
  const own = new Map<EvalModule, EvalModule>()
  for (const module of modules.toSorted((a, b) => b.cases.length - a.cases.length)) {
    const lightest = loads.indexOf(Math.min(...loads))
    loads[lightest] = Number(loads[lightest]) + Math.max(1, module.cases.length)
    if (lightest === index - 1) own.set(module, module)
  }
  return own
}

/** A part has an id of its own, since merging keeps one module of each id. */
function dealCases(modules: EvalModule[], { index, count }: Shard): Map<EvalModule, EvalModule> {
  let dealt = 0
  const takesNext = (): boolean => dealt++ % count === index - 1
  const own = new Map<EvalModule, EvalModule>()
  for (const module of modules) {
    if (isBroken(module.suite) || module.suite.sandbox) {
      if (takesNext()) own.set(module, module)
      continue
    }
    const cases = module.cases.filter(takesNext)
    const whole = module.cases.map(({ id }) => id)
    if (cases.length > 0)
      own.set(module, { ...module, id: `${module.id}?shard=${index}-${count}`, cases, whole })
  }
  return own
}

/** This shard's part of each module that it has one of. The modules must be in the same order on every machine. */
export function deal(modules: EvalModule[], shard: Shard): Map<EvalModule, EvalModule> {
  return modules.length >= shard.count ? dealSuites(modules, shard) : dealCases(modules, shard)
}
