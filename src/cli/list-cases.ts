import type { BrokenCase, Case } from '../suite/case/types.js'
import { isBroken } from '../suite/types.js'
import { Masker } from '../system/mask.js'
import { displayPath } from '../system/place.js'
import { count, oneLine } from '../system/text.js'
import { type Command, pickOptions } from './command.js'
import { errorsOf, printProblems, selectSuites } from './suites.js'

function stateOf(evalCase: Case | BrokenCase): string | undefined {
  if (isBroken(evalCase)) return '(broken)'
  if (evalCase.skip) return '(skipped)'
  return evalCase.knownFailure && '(known failure)'
}

export const listCases: Command = {
  usage: '[paths] [options]',
  summary: 'List the cases of suites.',
  options: pickOptions(
    'includeCaseName',
    'excludeCaseName',
    'sample',
    'seed',
    'auto',
    'include',
    'exclude',
    'engineConfig',
    'judgeEngineConfig',
  ),
  async run(args) {
    const { catalog, selections } = await selectSuites(args)
    for (const selection of selections) {
      const { suite } = selection
      const cases = catalog.casesOf(selection)
      const masker = new Masker(suite.secrets)
      const width = cases.reduce((widest, { id }) => Math.max(widest, id.length), 0)
      console.log(
        oneLine(
          `${suite.name} (${displayPath(suite.projectRoot, suite.file)}): ${count(cases.length, 'case')}`,
        ),
      )
      for (const each of cases) {
        const notes = [
          masker.text(each.title),
          each.tags.length > 0 && `[${each.tags.join(', ')}]`,
          stateOf(each),
        ]
        console.log(
          `  ${oneLine(each.id).padEnd(width)}  ${oneLine(notes.filter(Boolean).join(' '))}`.trimEnd(),
        )
      }
      const errors = errorsOf(selection)
      printProblems(suite, 'error', errors)
      if (errors.length > 0) process.exitCode = 1
    }
  },
}
