// The lines that evalcase adds to the terminal, before and after Vitest's own.
import type { TestModule } from 'vitest/node'
import { countStatus } from '../../../results/case-result.js'
import { sum } from '../../../results/summary.js'
import { countAttempts } from '../../../run/manifest.js'
import { Redactor } from '../../../run/redact.js'
import { isBroken } from '../../../suite/types.js'
import { Masker } from '../../../system/mask.js'
import { formatProblem } from '../../../system/place.js'
import { count } from '../../../system/text.js'
import type { CaseMeta, SuiteMeta } from '../../meta.js'
import { type EvalModule, runningCases } from '../module/eval-module.js'
import { nameOfTest } from '../module/generate.js'
import { refusalOf } from '../module/refusal.js'

const MOST_NAMED = 10

export interface RunShape {
  workers: number
  concurrency?: number
  namePattern?: RegExp
  /** Vitest applies a tag filter only in the workers, so the plan is then an upper bound. */
  filtersTags: boolean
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
  { workers, concurrency, namePattern, filtersTags }: RunShape,
): string[] {
  const planned = modules.flatMap((module) => {
    const { suite } = module
    const cases = plannedCases(module, namePattern)
    if (isBroken(suite) || cases.length === 0) return []
    const attempts = sum(cases.map((each) => countAttempts(suite, each)))
    return [{ cases: cases.length, attempts, atOnce: Math.min(attempts, suite.parallelism) }]
  })
  if (planned.length === 0) return []
  const busiest = planned
    .map(({ atOnce }) => atOnce)
    .sort((a, b) => b - a)
    .slice(0, concurrency ?? workers)
  const attempts = `${filtersTags ? 'up to ' : ''}${count(sum(planned.map((each) => each.attempts)), 'attempt')}`
  const cases = `${count(sum(planned.map((each) => each.cases)), 'case')} in ${count(planned.length, 'suite')}`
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
    return suite.warnings.map(
      (warning) => `warning: ${formatProblem(suite.projectRoot, redactor.problem(warning))}`,
    )
  })
  return [...new Set(warnings), ...planLine(modules, shape)]
}

export function nameSome(names: string[]): string {
  const more = names.length - MOST_NAMED
  return names.slice(0, MOST_NAMED).join(', ') + (more > 0 ? ` and ${more} more` : '')
}

function describeCounts(cases: CaseMeta[], tokens: number, judgeTokens: number): string {
  const skipped = countStatus(cases, 'SKIP')
  const parts = [
    `${countStatus(cases, 'PASS')} passed`,
    `${countStatus(cases, 'FAIL')} failed`,
    count(countStatus(cases, 'ERROR'), 'error'),
    skipped > 0 && `${skipped} skipped`,
  ]
  return `${parts.filter(Boolean).join(', ')}; ${count(tokens, 'token')}${judgeTokens ? ` and ${count(judgeTokens, 'judge token')}` : ''}`
}

function describeReplayed({ id, trials: { replayed, total } }: CaseMeta): string {
  return replayed < total ? `${id} (${replayed} of ${total} trials)` : id
}

function suiteLines(suite: SuiteMeta, cases: CaseMeta[]): string[] {
  const { delta } = suite
  const flaky = cases.filter(({ trials: { passed, errors, total } }) => passed > 0 && passed + errors < total)
  const replayed = cases.filter((each) => each.replayed)
  const details = [
    flaky.length > 0 &&
      `flaky: ${nameSome(flaky.map(({ id, trials }) => `${id} ${trials.passed}/${trials.total}`))}`,
    replayed.length > 0 &&
      `replayed from recordings, with no agent call: ${nameSome(replayed.map(describeReplayed))}`,
    delta &&
      `against the baseline: share of checks passed ${delta.pass_rate}, time ${delta.time_seconds} s, tokens ${delta.tokens}`,
    suite.baseline,
    `results: ${suite.results}`,
  ]
  const headline = `${suite.name}: ${describeCounts(cases, suite.tokens, suite.judgeTokens)}; ${suite.seconds.toFixed(1)} s`
  return [
    ...suite.warnings.map((warning) => `warning: ${formatProblem('', warning)}`),
    [headline, ...details.filter(Boolean)].join('\n  '),
  ]
}

export function closingLines(modules: readonly TestModule[], refused: number): string[] {
  // By folder, since the merged parts of a suite are several modules with one result.
  const runs = new Map<string, { suite: SuiteMeta; cases: CaseMeta[] }>()
  for (const module of modules) {
    const suite = module.meta().evalcaseSuite
    if (!suite) continue
    const key = `${module.project.name}\0${suite.results}`
    const cases = [...module.children.allTests()].flatMap((test) => test.meta().evalcase ?? [])
    runs.set(key, { suite, cases: [...(runs.get(key)?.cases ?? []), ...cases] })
  }
  const all = [...runs.values()]
  const total = (pick: (suite: SuiteMeta) => number): number => sum(all.map(({ suite }) => pick(suite)))
  const overall = describeCounts(
    all.flatMap(({ cases }) => cases),
    total(({ tokens }) => tokens),
    total(({ judgeTokens }) => judgeTokens),
  )
  return [
    ...all.flatMap(({ suite, cases }) => suiteLines(suite, cases)),
    ...(all.length > 1 ? [`in all: ${overall}`] : []),
    ...(refused > 0 ? [`${count(refused, 'suite')} could not run`] : []),
  ]
}
