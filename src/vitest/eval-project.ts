// The evals of one Vitest project: which modules they are, and what each holds for the coming run.
import { resolve } from 'node:path'
import type { TestProject } from 'vitest/node'
import { ERROR_LABEL, ERROR_NAMES } from '../report/failure.js'
import { Redactor } from '../run/redact.js'
import { loadRequest, outputLocation } from '../run/request.js'
import { Catalog, type Selection } from '../suite/catalog.js'
import { mergeOptions, type Options } from '../suite/options.js'
import { type BrokenSuite, isBroken, type Suite } from '../suite/types.js'
import { printable, shortHash } from '../system/text.js'
import { commandLine } from './command-line.js'
import type { Handoff } from './handoff.js'
import type { GeneratedModule } from './module.js'
import { declareTags } from './tags.js'
import { type ErrorParts, errorParts } from './test-error.js'
import { userEnvironment } from './user-env.js'

/** An eval file as one test module. */
export interface EvalModule extends Selection {
  id: string
  cases: Suite['cases']
}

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

function refusalOf(suite: Suite | BrokenSuite): ErrorParts | undefined {
  const redactor = new Redactor(suite)
  const sandbox = !isBroken(suite) && suite.sandbox
  const problem = isBroken(suite)
    ? redactor.loadErrors('the suite', suite.errors)
    : sandbox && {
        at: sandbox.at,
        message: `environment.type: ${sandbox.value} is not supported. To run the suite on this machine, with no sandbox, pass --environment none (EVALCASE_ENVIRONMENT=none)`,
      }
  if (!problem) return undefined
  const message = printable(`${ERROR_LABEL} ${problem.message}\n`)
  return errorParts(suite.projectRoot, { name: ERROR_NAMES.ERROR, message, at: problem.at })
}

export class EvalProject {
  readonly catalog: Catalog
  readonly modules = new Map<string, EvalModule>()

  constructor(
    readonly project: TestProject,
    config: Options,
  ) {
    const { root, env: testEnv, exclude } = project.config
    const env = userEnvironment(testEnv)
    const options = mergeOptions(config, env, commandLine()?.flags ?? {})
    options.exclude = [...(options.exclude ?? []), ...exclude]
    this.catalog = new Catalog(loadRequest(root, options, env, vitestOutputs(project)))
  }

  /** The modules that Vitest's file filters select. */
  async find(filters: string[]): Promise<EvalModule[]> {
    const found = (await this.catalog.select(filters))
      .map((selection) => ({
        ...selection,
        id: selection.suite.file.replaceAll('\\', '/'),
        cases: this.catalog.casesOf(selection),
      }))
      .filter(({ suite, cases }) => cases.length > 0 || isBroken(suite))
    for (const module of found) this.modules.set(module.id, module)
    declareTags(
      this.project,
      found.flatMap(({ cases }) => cases),
    )
    return found
  }

  #planName({ id }: EvalModule): string {
    return `plan-${shortHash(`${this.project.name}\0${id}`)}`
  }

  handOver(module: EvalModule, handoff: Handoff): void {
    const { suite, cases } = module
    if (isBroken(suite)) return
    const { request } = this.catalog
    handoff.write(this.#planName(module), {
      suite,
      project: this.project.name,
      options: request.options,
      output: outputLocation(request, commandLine()?.namesOneEvalFile(suite.file)),
      scratch: handoff.scratch,
      listed: cases.map(({ id }) => id),
    })
  }

  async generate(module: EvalModule, source: string): Promise<GeneratedModule> {
    const { failingModule, suiteModule } = await import('./module.js')
    const { suite } = module
    const refusal = refusalOf(suite)
    if (refusal) return failingModule(suite, source, refusal)
    const cases = module.cases.map((evalCase) => ({ evalCase, selected: true }))
    return suiteModule({ suite, planName: this.#planName(module), cases }, source)
  }
}
