// The evals of one Vitest project: its options, and the modules that its filters select.
import { resolve } from 'node:path'
import type { TestProject } from 'vitest/node'
import type { Options } from '../../options/options.js'
import { mergeOptions } from '../../options/parse.js'
import type { OutputLocation } from '../../results/run-folder.js'
import { loadRequest, outputLocation } from '../../run/request.js'
import { Catalog } from '../../suite/select/catalog.js'
import { isBroken } from '../../suite/types.js'
import { shortHash } from '../../system/text.js'
import type { EvalModule } from './module/eval-module.js'
import { moduleIdOf } from './module/id.js'
import { declareTags } from './module/tags.js'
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

export class EvalProject {
  readonly catalog: Catalog
  readonly options: Options
  /** By module id. */
  readonly modules = new Map<string, EvalModule>()
  /** The modules as the run in progress has them, whatever has been saved since it began. */
  readonly running = new Map<string, EvalModule>()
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

  async find(filters: string[]): Promise<EvalModule[]> {
    this.filters = filters
    const selections = await this.catalog.select(filters)
    const found = selections
      .map((selection) => ({
        id: moduleIdOf(this.project.vitest, selection.suite),
        suite: selection.suite,
        cases: this.catalog.casesOf(selection),
      }))
      .filter(({ suite, cases }) => cases.length > 0 || isBroken(suite))
    this.namesSelectNothing = selections.length > 0 && found.length === 0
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
    return outputLocation(this.catalog.request, commandLine()?.namesOneEvalFile(evalFile))
  }

  planName({ id }: EvalModule): string {
    return `plan-${shortHash(`${this.project.name}\0${id}`)}`
  }
}
