import { existsSync, mkdirSync, realpathSync, statSync, writeFileSync } from 'node:fs'
import { basename, dirname, extname, resolve } from 'node:path'
import { comparisonMarkdown, comparisonText } from '../report/comparison-text.js'
import { compareSources, type LabelledSource } from '../results/compare/compare.js'
import { suiteName } from '../results/compare/sample.js'
import type { Comparison } from '../results/compare/types.js'
import { isFolderOfRuns, readNewestTwo, readSource, type Source } from '../results/repository/source.js'
import { ATTEMPT_FILE } from '../results/store/attempt-record.js'
import { RESULT_FILE, RUN_FILES } from '../results/store/run-folder.js'
import { UsageError } from '../system/errors.js'
import { toJsonFile } from '../system/json-file.js'
import { oneLine, quote } from '../system/text.js'
import type { Command } from './command.js'
import { usualOutputFolder } from './suites.js'

/** `target` is the folder that the output goes to. */
const FORMATS = new Map<string, (comparison: Comparison, target: string) => string | Promise<string>>([
  ['text', comparisonText],
  ['json', toJsonFile],
  [
    'html',
    async (comparison, target) =>
      (await import('../report/html/comparison.js')).comparisonHtml(comparison, { target }),
  ],
  ['markdown', comparisonMarkdown],
])

const FORMAT_OF_EXTENSION = new Map([
  ['.json', 'json'],
  ['.html', 'html'],
  ['.md', 'markdown'],
])

type Values = Partial<Record<'format' | 'output' | 'maxTokenIncreasePercent' | 'baselineLabel', string>> & {
  failOnRegression?: boolean
  failOnDecline?: boolean
  candidateLabel?: string[]
}

type NamedSource = Source & { name?: string }

function percentOf(given: string): number {
  if (/^\d+(\.\d+)?%?$/.test(given)) return Number.parseFloat(given)
  throw new UsageError(`--max-token-increase-percent must be a number from 0 up, but is ${quote(given)}`)
}

async function readSources(paths: string[]): Promise<NamedSource[]> {
  if (paths.length > 1) return paths.map(readSource)
  const [path] = paths
  if (path !== undefined && !isFolderOfRuns(path))
    throw new UsageError(
      'compare takes two or more runs, the reference first, or a folder whose newest two it compares',
    )
  const [earlier, later] = readNewestTwo(path ?? (await usualOutputFolder()))
  return [
    { ...earlier, name: 'the run before' },
    { ...later, name: 'the newest run' },
  ]
}

/** A run goes by its iteration's name or its file's, and by its whole path where two would be alike. */
function labelled(sources: NamedSource[], given: (string | undefined)[]): LabelledSource[] {
  const names = sources.map(({ path, name = path, single }) => {
    if (!single) return name
    return basename(basename(single.file) === RESULT_FILE ? dirname(resolve(single.file)) : single.file)
  })
  const areDistinct = new Set(names).size === names.length
  return sources.map((source, index) => ({
    ...source,
    label: given[index] || (areDistinct && names[index]) || source.single?.file || source.path,
  }))
}

function failuresOf({ comparisons, overall = [] }: Comparison): string[] {
  return [
    ...overall.flatMap(({ problems }) =>
      problems.map(({ suite, run, problem }) => `${suiteName(suite)} in ${run}: ${problem}`),
    ),
    ...[...comparisons, ...overall].flatMap(({ candidate, gates }) =>
      gates.flatMap(({ gate, passed, detail }) => (passed ? [] : `${candidate} fails ${gate}: ${detail}`)),
    ),
  ]
}

function save(output: string, text: string, sources: Source[]): void {
  const real = existsSync(output) ? realpathSync(output) : ''
  if (real && statSync(real).isDirectory())
    throw new UsageError(`--output ${output} is a folder, and must be a file`)
  const stored = [ATTEMPT_FILE, ...RUN_FILES.filter((name) => name.endsWith('.json'))]
  if (stored.includes(basename(real)) || sources.some(({ path }) => realpathSync(path) === real))
    throw new UsageError(`--output ${output} would overwrite the results of a run`)
  mkdirSync(dirname(output), { recursive: true })
  writeFileSync(output, text)
  console.log(`wrote ${output}`)
}

export const compare: Command = {
  usage: '[reference later ...] [options]',
  summary:
    'Say what moved between stored runs, by default the newest two, and whether it stands out from chance.',
  options: {
    format: {
      kind: 'text',
      value: 'NAME',
      help: `write ${[...FORMATS.keys()].join(', ')} (default: by the extension of --output, or else text)`,
    },
    output: { kind: 'text', value: 'FILE', help: 'write to this file in place of the terminal' },
    failOnDecline: { kind: 'flag', help: 'exit 1 on a decline: a fall that stands out from chance' },
    failOnRegression: {
      kind: 'flag',
      help: 'exit 1 on a decline, or when a case that passed is now red',
    },
    maxTokenIncreasePercent: {
      kind: 'text',
      value: 'N',
      help: 'exit 1 when tokens rose by more than N percent',
    },
    baselineLabel: { kind: 'text', value: 'TEXT', help: 'call the first run by this name' },
    candidateLabel: { kind: 'list', value: 'TEXT', help: 'call the next later run by this name' },
  },
  async run({ positionals, values }) {
    const {
      output,
      format = FORMAT_OF_EXTENSION.get(extname(output ?? '')) ?? 'text',
      failOnRegression,
      failOnDecline,
      maxTokenIncreasePercent: limit,
      baselineLabel,
      candidateLabel = [],
    } = values as Values
    const render = FORMATS.get(format)
    if (!render)
      throw new UsageError(`--format must be ${[...FORMATS.keys()].join(' or ')}, but is ${quote(format)}`)
    if (candidateLabel.length >= Math.max(2, positionals.length))
      throw new UsageError('there are more --candidate-label options than later runs')
    const gates = {
      failOnRegression,
      failOnDecline,
      maxTokenIncreasePercent: limit === undefined ? undefined : percentOf(limit),
    }
    const sources = labelled(await readSources(positionals), [baselineLabel, ...candidateLabel])
    const comparison = compareSources(sources[0] as LabelledSource, sources.slice(1), gates)
    const text = await render(comparison, resolve(dirname(output ?? '.')))
    if (output === undefined) process.stdout.write(text)
    else save(output, text, sources)
    if (comparison.passed) return
    process.exitCode = 1
    if (output === undefined && format === 'text') return
    for (const failure of failuresOf(comparison)) console.error(oneLine(`evalcase: ${failure}`))
  },
}
