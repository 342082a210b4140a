import { basename, dirname } from 'node:path'
import type { SuiteIdentity } from '../suite/types.js'
import { groupBy } from '../system/collections.js'
import { displayPath } from '../system/place.js'
import { count, printable } from '../system/text.js'
import { type Command, pickOptions } from './command.js'
import { errorsOf, printProblems, selectSuites } from './suites.js'

/** One line for each folder, so that a suite of many case files stays short. */
function listFilesRead({ file, suiteFiles, projectRoot }: SuiteIdentity): string[] {
  const others = [...suiteFiles].filter((each) => each !== file)
  const byFolder = groupBy(others, (each) => displayPath(projectRoot, dirname(each)) || '.')
  return [...byFolder].map(([folder, files]) => {
    const names = files.map((each) => basename(each))
    return printable(`  read ${folder}/${names.length > 1 ? ': ' : ''}${names.join(', ')}`)
  })
}

export const validate: Command = {
  usage: '[paths] [options]',
  summary: 'Check suites and all their cases. No agent is started.',
  options: pickOptions(
    'strict',
    'auto',
    'engineConfig',
    'judgeEngineConfig',
    'engine',
    'provider',
    'model',
    'engineKwarg',
    'apiKey',
    'include',
    'exclude',
    'includeCaseName',
    'excludeCaseName',
  ),
  async run(args) {
    for (const selection of (await selectSuites(args)).selections) {
      const { suite } = selection
      const errors = errorsOf(selection)
      printProblems(suite, 'warning', suite.warnings)
      printProblems(suite, 'error', errors)
      const file = printable(displayPath(suite.projectRoot, suite.file))
      const cell = suite.label === undefined ? '' : printable(` [${suite.label}]`)
      if (errors.length > 0) {
        console.log(`✗ ${file}${cell} has ${count(errors.length, 'problem')}`)
        process.exitCode = 1
        continue
      }
      const path = file === basename(file) ? '' : `: ${file}`
      console.log(`✓ ${basename(file)}${cell} is valid (loaded ${suite.cases.length} case(s))${path}`)
      for (const line of listFilesRead(suite)) console.log(line)
    }
  },
}
