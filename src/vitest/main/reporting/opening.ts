// The first lines of a run: the warnings found at load, and the plan.

import { describeAttempts, rangeOfAttempts } from '../../../run/manifest.js'
import { Redactor } from '../../../run/redact.js'
import { isBroken } from '../../../suite/types.js'
import { sum } from '../../../system/collections.js'
import { Masker } from '../../../system/mask.js'
import { count, launcher, nameSome } from '../../../system/text.js'
import { type EvalModule, runningCases } from '../module/eval-module.js'
import { nameOfTest } from '../module/generate.js'
import { refusalOf } from '../module/refusal.js'
import { warningLines } from './brevity.js'

export interface RunShape {
  workers: number
  concurrency?: number
  namePattern?: RegExp
  /** Vitest applies a tag filter only in the workers, so the plan is then an upper bound. */
  filtersTags: boolean
  /** So it is when stored attempts may stand in for new ones. */
  reusesAttempts: boolean
}

export function plannedCases(module: EvalModule, namePattern?: RegExp): EvalModule['cases'] {
  const { suite } = module
  if (refusalOf(module)) return []
  const masker = new Masker(suite.secrets)
  const matches = (name: string): boolean =>
    [' ', ' > '].some((joint) => namePattern?.test(suite.name + joint + name))
  return runningCases(module).filter((each) => !namePattern || matches(nameOfTest(each, masker)))
}

function planLine(
  modules: EvalModule[],
  { workers, concurrency, namePattern, filtersTags, reusesAttempts }: RunShape,
): string[] {
  const planned = modules.flatMap((module) => {
    const { suite } = module
    const cases = plannedCases(module, namePattern)
    if (isBroken(suite) || cases.length === 0) return []
    const attempts = cases.map((each) => rangeOfAttempts(suite, each))
    const most = sum(attempts.map(([, most]) => most))
    return [{ cases: cases.length, attempts, atOnce: Math.min(most, suite.parallelism) }]
  })
  if (planned.length === 0) return []
  const busiest = planned
    .map(({ atOnce }) => atOnce)
    .sort((a, b) => b - a)
    .slice(0, concurrency ?? workers)
  const attempts = `${filtersTags || reusesAttempts ? 'up to ' : ''}${describeAttempts(planned.flatMap((each) => each.attempts))}`
  const cases = `${count(sum(planned.map((each) => each.cases)), 'case')} in ${count(planned.length, 'suite')}`
  if (sum(busiest) === 0) return [`the agent will not be called for ${cases}`]
  const reason = concurrency
    ? `--concurrency ${concurrency}`
    : `${count(busiest.length, 'worker')} × parallelism ${busiest[0]}`
  return [
    `${attempts} planned for ${cases}, at most ${Math.min(sum(busiest), concurrency ?? Infinity)} at once (${reason})`,
  ]
}

export function openingLines(modules: EvalModule[], shape: RunShape): string[] {
  const warnings = modules.flatMap(({ suite }) => {
    const redactor = new Redactor(suite)
    return suite.warnings.map((warning) => ({ root: suite.projectRoot, warning: redactor.problem(warning) }))
  })
  // A built-in engine is there to follow a skill, and answers all the same when SKILL.md is in the wrong place.
  const bare = modules.flatMap(({ suite }) =>
    !isBroken(suite) && suite.engine.kind !== 'custom' && suite.skills.length === 0 ? [suite.name] : [],
  )
  const notice = `no skill is installed for ${nameSome(bare)}: put SKILL.md above the eval file, or name it under skills`
  return [
    ...warningLines(warnings, `${launcher()}evalcase validate lists them all`),
    ...(bare.length > 0 ? [notice] : []),
    ...planLine(modules, shape),
  ]
}
