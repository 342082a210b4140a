// Reads the options and the suites of the current folder, for the commands that start no Vitest.

import { resolve } from 'node:path'
import type { Options } from '../options/options.js'
import { mergeOptions } from '../options/parse.js'
import { DEFAULT_OUTPUT } from '../results/store/run-folder.js'
import { readOptionsFile } from '../run/options-file.js'
import { loadRequest } from '../run/plan.js'
import { Redactor } from '../run/redact.js'
import { Catalog, type Selection } from '../suite/select/catalog.js'
import { isBroken, type SuiteIdentity } from '../suite/types.js'
import { UsageError } from '../system/errors.js'
import { displayPath, formatProblem, type Problem } from '../system/place.js'
import { printable } from '../system/text.js'
import { type Arguments, existingPaths, flagsOf } from './command.js'

/** The options that a command has in the current folder, where no Vitest config is read. */
async function optionsFor(args: Arguments): Promise<Options> {
  const flags = flagsOf(args)
  return mergeOptions(
    await readOptionsFile(process.cwd(), mergeOptions({}, process.env, flags)),
    process.env,
    flags,
  )
}

export async function catalogFor(args: Arguments): Promise<Catalog> {
  return new Catalog(
    loadRequest(process.cwd(), await optionsFor(args), { ...process.env } as Record<string, string>),
  )
}

/** Where `evalcase run` with no flags stores its results. */
export async function usualOutputFolder(): Promise<string> {
  const { outputDir = DEFAULT_OUTPUT } = await optionsFor({ positionals: [], values: {}, rest: [] })
  return displayPath(process.cwd(), resolve(outputDir)) || '.'
}

export async function selectSuites(args: Arguments): Promise<{ catalog: Catalog; selections: Selection[] }> {
  const catalog = await catalogFor(args)
  const selections = await catalog.select(existingPaths(args))
  for (const notice of catalog.notices) console.error(printable(`note: ${notice}`))
  if (selections.length === 0)
    throw new UsageError(
      `no eval file found: looked for eval.yaml and *.eval.yaml${catalog.request.options.auto ? ", and for evals in other tools' formats" : ''}`,
    )
  return { catalog, selections }
}

export function errorsOf({ suite }: Selection): Problem[] {
  return [suite, ...suite.cases].flatMap((each) => (isBroken(each) ? each.errors : []))
}

export function printProblems(suite: SuiteIdentity, kind: 'error' | 'warning', problems: Problem[]): void {
  const redactor = new Redactor(suite)
  const lines = problems.map((problem) => formatProblem(suite.projectRoot, redactor.loadProblem(problem)))
  for (const line of new Set(lines)) console.error(printable(`${kind}: ${line}`))
}
