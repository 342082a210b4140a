// The lines that evalcase adds to the terminal, before and after Vitest's own.
import type { TestModule } from 'vitest/node'
import { unsupportedFormats } from '../report/formats.js'
import { countStatus } from '../results/case-result.js'
import { sum } from '../results/summary.js'
import { countAttempts } from '../run/manifest.js'
import { Redactor } from '../run/redact.js'
import { isBroken } from '../suite/types.js'
import { formatProblem } from '../system/place.js'
import { count } from '../system/text.js'
import type { EvalModule } from './eval-project.js'

export function openingLines(modules: EvalModule[], workers: number): string[] {
  const warnings = modules.flatMap(({ suite }) => {
    const redactor = new Redactor(suite)
    const formats = isBroken(suite) ? [] : unsupportedFormats(suite.formats)
    const unbuilt = formats.map((format) => ({ message: `the report format ${format} is not supported yet` }))
    return [...suite.warnings, ...unbuilt].map((warning) =>
      formatProblem(suite.projectRoot, redactor.problem(warning)),
    )
  })
  const planned = modules.flatMap(({ suite, cases }) =>
    isBroken(suite) || suite.sandbox
      ? []
      : [
          {
            cases: cases.length,
            attempts: sum(cases.map((each) => countAttempts(suite, each))),
            parallelism: suite.parallelism,
          },
        ],
  )
  const busiest = planned
    .map(({ attempts, parallelism }) => Math.min(attempts, parallelism))
    .sort((a, b) => b - a)
  const plan = `${count(sum(planned.map(({ attempts }) => attempts)), 'attempt')} planned for ${count(sum(planned.map(({ cases }) => cases)), 'case')} in ${count(planned.length, 'suite')}, at most ${sum(busiest.slice(0, workers))} at once`
  return [...new Set(warnings.map((warning) => `warning: ${warning}`)), ...(planned.length > 0 ? [plan] : [])]
}

export function closingLines(modules: readonly TestModule[]): string[] {
  return modules.flatMap((module) => {
    const suite = module.meta().evalcaseSuite
    if (!suite) return []
    const cases = [...module.children.allTests()].flatMap((test) => test.meta().evalcase ?? [])
    const counts = `${countStatus(cases, 'PASS')} passed, ${countStatus(cases, 'FAIL')} failed, ${count(countStatus(cases, 'ERROR'), 'error')}`
    return [
      ...suite.warnings.map((warning) => `warning: ${formatProblem('', warning)}`),
      `${suite.name}: ${counts}, ${count(suite.tokens, 'token')}. Results: ${suite.results}`,
    ]
  })
}
