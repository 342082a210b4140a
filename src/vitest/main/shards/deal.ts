// Dealing suites, or their cases, to shards. Every shard computes the same deal.
import { modelLabel } from '../../../agent/transports/templates.js'
import { suiteKey } from '../../../run/manifest.js'
import { isBroken } from '../../../suite/types.js'
import { relativePath } from '../../../system/place.js'
import { shortHash } from '../../../system/text.js'
import type { Entry } from '../eval-project.js'
import type { EvalModule } from '../module/eval-module.js'
import { withShard } from '../module/queries.js'
import { usesReporter } from '../reporting/terminal.js'
import { sourcesOf } from './part.js'

interface Shard {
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
    if (isBroken(module.suite) || module.suite.isolation?.refusal) {
      if (takesNext()) own.set(module, module)
      continue
    }
    const cases = module.cases.filter(takesNext)
    const whole = module.cases.map(({ id }) => id)
    if (cases.length > 0)
      own.set(module, { ...module, id: withShard(module.id, { index, count }), cases, whole })
  }
  return own
}

function deal(modules: EvalModule[], shard: Shard): Map<EvalModule, EvalModule> {
  return modules.length >= shard.count ? dealSuites(modules, shard) : dealCases(modules, shard)
}

function digestOfSelection(entries: Entry[]): string {
  const named = entries.map(({ evals, module: { suite, cases } }) => [
    evals.project.name,
    relativePath(suite.projectRoot, suite.file),
    suite.label,
    cases.map(({ id }) => id),
    !isBroken(suite) && [
      suite.engine.name,
      modelLabel(suite.engine.connection),
      suite.against?.value,
      suite.gate,
    ],
  ])
  return shortHash(JSON.stringify(named))
}

/** This shard's part of each module that it has one of. The entries must be in the same order on every machine. */
export async function takeShard(entries: Entry[], { index, count }: Shard): Promise<Entry[]> {
  const modules = entries.map(({ module }) => module)
  const shares = Array.from({ length: count }, (_, at) => {
    const dealt = deal(modules, { index: at + 1, count })
    return entries.flatMap(({ evals, module }) =>
      dealt.has(module) ? suiteKey(module.suite, evals.project.name) : [],
    )
  })
  const busy = shares.flatMap((suites, at) => (suites.length > 0 ? at + 1 : []))
  const selection = digestOfSelection(entries)
  const parts = deal(modules, { index, count })
  const own: Entry[] = []
  for (const entry of entries) {
    const part = parts.get(entry.module)
    if (!part) continue
    const { options, project } = entry.evals
    const sources = usesReporter(project.vitest, 'blob') ? await sourcesOf(part.suite, options) : {}
    // `--failed` may yet leave another shard with nothing.
    const others = options.failed ? { busy: [] } : { busy, shares: own.length === 0 ? shares : undefined }
    own.push({ ...entry, module: { ...part, dealt: { index, count, ...others, selection, sources } } })
  }
  return own
}
