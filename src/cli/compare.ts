import { existsSync, mkdirSync, realpathSync, statSync, writeFileSync } from 'node:fs'
import { basename, dirname, extname, resolve } from 'node:path'
import { comparisonMarkdown, comparisonText } from '../report/comparison-text.js'
import { comparisonHtml } from '../report/html/comparison.js'
import { ATTEMPT_FILE, toJsonFile } from '../results/attempt-record.js'
import { type Comparison, compareRuns, type LabelledRun } from '../results/comparison.js'
import { type ResultFile, readRun } from '../results/result-file.js'
import { RESULT_FILE, RUN_FILES } from '../results/run-folder.js'
import { UsageError } from '../system/errors.js'
import { oneLine, quote } from '../system/text.js'
import type { Command } from './command.js'

const FORMATS = new Map<string, (comparison: Comparison) => string>([
  ['text', comparisonText],
  ['json', toJsonFile],
  ['html', comparisonHtml],
  ['markdown', comparisonMarkdown],
])

const FORMAT_OF_EXTENSION = new Map([
  ['.json', 'json'],
  ['.html', 'html'],
  ['.md', 'markdown'],
])

type Values = Partial<Record<'format' | 'output' | 'maxTokenIncreasePercent' | 'baselineLabel', string>> & {
  failOnRegression?: boolean
  candidateLabel?: string[]
}

function percentOf(given: string): number {
  if (/^\d+(\.\d+)?%?$/.test(given)) return Number.parseFloat(given)
  throw new UsageError(`--max-token-increase-percent must be a number from 0 up, but is ${quote(given)}`)
}

/** A run goes by its iteration's name or its file's, and by its whole path where two would be alike. */
function labelled(runs: ResultFile[], given: (string | undefined)[]): LabelledRun[] {
  const names = runs.map(({ file }) =>
    basename(basename(file) === RESULT_FILE ? dirname(resolve(file)) : file),
  )
  const areDistinct = new Set(names).size === names.length
  return runs.map((run, index) => ({
    ...run,
    label: given[index] || (areDistinct && names[index]) || run.file,
  }))
}

function save(output: string, text: string, runs: ResultFile[]): void {
  const real = existsSync(output) ? realpathSync(output) : ''
  if (real && statSync(real).isDirectory())
    throw new UsageError(`--output ${output} is a folder, and must be a file`)
  const stored = [ATTEMPT_FILE, ...RUN_FILES.filter((name) => name.endsWith('.json'))]
  if (stored.includes(basename(real)) || runs.some(({ file }) => realpathSync(file) === real))
    throw new UsageError(`--output ${output} would overwrite the results of a run`)
  mkdirSync(dirname(output), { recursive: true })
  writeFileSync(output, text)
  console.log(`wrote ${output}`)
}

export const compare: Command = {
  usage: 'reference.json later.json ... [options]',
  summary: 'Say what changed between stored runs, and whether it stands out from noise.',
  options: {
    format: {
      kind: 'text',
      value: 'NAME',
      help: `${[...FORMATS.keys()].join(', ')} (by the extension of --output, or text)`,
    },
    output: { kind: 'text', value: 'FILE', help: 'write to this file in place of the terminal' },
    failOnRegression: { kind: 'flag', help: 'exit 1 when a case that passed now fails or breaks' },
    maxTokenIncreasePercent: {
      kind: 'text',
      value: 'N',
      help: 'exit 1 when tokens rose by more than N percent',
    },
    baselineLabel: { kind: 'text', value: 'TEXT', help: 'the name of the first run' },
    candidateLabel: { kind: 'list', value: 'TEXT', help: 'the name of the next later run' },
  },
  async run({ positionals, values }) {
    const {
      output,
      format = FORMAT_OF_EXTENSION.get(extname(output ?? '')) ?? 'text',
      failOnRegression,
      maxTokenIncreasePercent: limit,
      baselineLabel,
      candidateLabel = [],
    } = values as Values
    const render = FORMATS.get(format)
    if (!render)
      throw new UsageError(`--format must be ${[...FORMATS.keys()].join(' or ')}, but is ${quote(format)}`)
    if (positionals.length < 2)
      throw new UsageError('compare takes two or more result.json files, the reference first')
    if (candidateLabel.length >= positionals.length)
      throw new UsageError('there are more --candidate-label options than later runs')
    const gates = {
      failOnRegression,
      maxTokenIncreasePercent: limit === undefined ? undefined : percentOf(limit),
    }
    const runs = labelled(positionals.map(readRun), [baselineLabel, ...candidateLabel])
    const comparison = compareRuns(runs[0] as LabelledRun, runs.slice(1), gates)
    if (output === undefined) process.stdout.write(render(comparison))
    else save(output, render(comparison), runs)
    if (comparison.passed) return
    process.exitCode = 1
    if (output === undefined && format === 'text') return
    for (const { candidate, gates } of comparison.comparisons) {
      for (const { gate, detail } of gates.filter(({ passed }) => !passed))
        console.error(oneLine(`evalcase: ${candidate} fails ${gate}: ${detail}`))
    }
  },
}
