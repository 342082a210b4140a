// The evals of one Vitest project: its options, and the modules that its filters select.
import { resolve } from 'node:path'
import type { TestProject, TestSpecification } from 'vitest/node'
import type { Options } from '../../options/options.js'
import { mergeOptions } from '../../options/parse.js'
import type { OutputLocation } from '../../results/store/run-folder.js'
import { loadRequest, outputLocation } from '../../run/plan.js'
import { Catalog } from '../../suite/select/catalog.js'
import { isBroken } from '../../suite/types.js'
import { shortHash } from '../../system/text.js'
import { declareTags, type EvalModule, moduleIdOf } from './module/eval-module.js'
import { commandLine } from './standalone/command-line.js'
import { userEnvironment } from './user-env.js'

/** What Vitest's reporters and caches write, which no suite depends on. */
function vitestOutputs({ vitest: { config }, config: { attachmentsDir } }: TestProject): string[] {
  const ofReporters = config.reporters.flatMap((entry) =>
    Array.isArray(entry)
      ? [(entry[1] as { outputFile?: string })?.outputFile, entry[0] === 'html' ? 'html' : undefined]
      : [],
  )
  const named =
    typeof config.outputFile === 'string' ? [config.outputFile] : Object.values(config.outputFile ?? {})
  const coverage = config.coverage.enabled ? config.coverage.reportsDirectory : undefined
  return [...named, ...ofReporters, coverage, attachmentsDir, '.vitest', '.vitest-reports']
    .filter((path) => path !== undefined)
    .map((path) => resolve(config.root, path))
}

/** A module as Vitest is about to run it. */
export interface Entry {
  evals: EvalProject
  module: EvalModule
  specification: TestSpecification
}

export class EvalProject {
  readonly catalog: Catalog
  readonly options: Options
  /** They are kept by module id. */
  readonly modules = new Map<string, EvalModule>()
  /** The modules as the run in progress has them, whatever has been saved since it began. */
  readonly running = new Map<string, EvalModule>()
  readonly #filesWithSharedName = new Set<string>()
  /** The file filters that Vitest last asked with. */
  filters: string[] = []
  /** Whether the name options left no case of the suites that were found. */
  namesSelectNothing = false

  constructor(
    readonly project: TestProject,
    config: Options,
  ) {
    const { root, env: testEnv, exclude } = project.config
    const env = userEnvironment(testEnv)
    const options = mergeOptions(config, env, commandLine()?.flags ?? {})
    options.exclude = [...(options.exclude ?? []), ...exclude]
    this.catalog = new Catalog(loadRequest(root, options, env, vitestOutputs(project)))
    this.options = this.catalog.request.options
  }

  find(filters: string[]): Promise<EvalModule[]> {
    this.filters = filters
    return this.load(filters)
  }

  async load(filters: string[]): Promise<EvalModule[]> {
    const selections = await this.catalog.select(filters)
    this.namesSelectNothing = false
    if (selections.length === 0) return []
    // Imported here, so that a project with no suite does not load the matchers.
    const [{ traceImports }, { filesWithSharedName }] = await Promise.all([
      import('./select/imports.js'),
      import('./select/names.js'),
    ])
    const found: EvalModule[] = []
    for (const selection of selections) {
      const { suite } = selection
      const cases = this.catalog.casesOf(selection)
      const id = moduleIdOf(this.project.vitest, suite)
      if (isBroken(suite)) found.push({ id, suite, cases })
      else if (cases.length > 0) found.push({ id, suite: await traceImports(this.project, suite), cases })
    }
    const suites = selections.map(({ suite }) => suite)
    const place = { project: this.project.name, output: this.output(''), isEverySuite: filters.length === 0 }
    for (const file of await filesWithSharedName(this.catalog, suites, place))
      this.#filesWithSharedName.add(file)
    this.namesSelectNothing = suites.some(({ cases }) => cases.length > 0) && found.length === 0
    for (const module of found) this.modules.set(module.id, module)
    declareTags(
      this.project,
      found.flatMap(({ cases }) => cases),
    )
    return found
  }

  endRun(): void {
    this.running.clear()
    // Only the first run of watch mode finishes an earlier one.
    this.options.resume = false
  }

  output(evalFile: string): OutputLocation {
    const location = outputLocation(this.catalog.request, commandLine()?.namesOneEvalFile(evalFile))
    return { ...location, nameIsShared: this.#filesWithSharedName.has(evalFile) }
  }

  /** What a module's worker calls it. */
  moduleKey({ id }: EvalModule): string {
    return shortHash(`${this.project.name}\0${id}`)
  }
}
