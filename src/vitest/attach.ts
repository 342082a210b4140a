// Joins a Vitest project: adds the eval files to its test files, and evalcase to the run's reporters.
import { createRequire } from 'node:module'
import type { TestProject, Vitest, VitestPluginContext } from 'vitest/node'
import type { Options } from '../suite/options.js'
import { commandLine } from './command-line.js'
import { EvalProject } from './eval-project.js'
import { EvalRun } from './eval-run.js'
import { replaceJunitReporters } from './junit.js'

const RUN = Symbol.for('evalcase.run')

type CacheHook = VitestPluginContext['experimental_defineCacheKeyGenerator']

/** Kept on the config, which Vitest makes anew when it restarts. */
async function runOf(vitest: Vitest): Promise<EvalRun> {
  const config = vitest.config as Vitest['config'] & { [RUN]?: EvalRun }
  if (config[RUN]) return config[RUN]
  const run = new EvalRun(vitest)
  Object.defineProperty(config, RUN, { value: run })
  // First, so that an error has its frame before any other reporter prints it.
  config.reporters.unshift(run)
  await replaceJunitReporters(vitest)
  return run
}

function addEvalFiles(evals: EvalProject): void {
  const { project } = evals
  const globTestFiles = project.globTestFiles.bind(project)
  project.globTestFiles = async (filters = []) => {
    const [ordinary, modules] = await Promise.all([globTestFiles(filters), evals.find(filters)])
    const kept = commandLine() ? [] : ordinary.testFiles.filter((file) => !/\.ya?ml$/.test(file))
    return { ...ordinary, testFiles: [...kept, ...modules.map(({ id }) => id)] }
  }
}

/** Node loads the worker's code itself, also where the package is linked from outside `node_modules`. */
function externalizeWorker({ config }: TestProject): void {
  config.server ??= {}
  config.server.deps ??= {}
  const file = createRequire(import.meta.url)
    .resolve('#worker')
    .replaceAll('\\', '/')
  const pattern = new RegExp(`${file.replace(/[^\w/]/g, (char) => `[${char.replace(/[\]^]/, '\\$&')}]`)}$`)
  config.server.deps.external ??= []
  config.server.deps.external.push(pattern)
}

/** Undefined when another instance of the plugin has the project already. */
export async function attach(
  context: VitestPluginContext,
  options: Options,
): Promise<EvalProject | undefined> {
  const { project, vitest } = context
  const run = await runOf(vitest)
  if (run.projects.some((each) => each.project === project)) return undefined
  const evals = new EvalProject(project, options)
  run.projects.push(evals)
  addEvalFiles(evals)
  externalizeWorker(project)
  // A module depends on its case files too, which Vitest's disk cache knows nothing of.
  const defineCacheKey =
    (context as { defineCacheKeyGenerator?: CacheHook }).defineCacheKeyGenerator ??
    context.experimental_defineCacheKeyGenerator
  defineCacheKey(({ id }) => (evals.modules.has(id) ? false : undefined))
  return evals
}
