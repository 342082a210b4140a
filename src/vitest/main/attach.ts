// Joins a Vitest project: adds the eval files to its test files, and evalcase to the run's reporters.
import { dirname, join } from 'node:path'
import type { Vitest, VitestPluginContext } from 'vitest/node'
import type { Options } from '../../options/options.js'
import { DEFAULT_OUTPUT } from '../../results/store/run-folder.js'
import { SUITE_FILE } from '../../suite/select/discovery.js'
import { isWithin } from '../../system/confine.js'
import { escapeGlob } from '../../system/globs.js'
import { IN_HASH_FOLDER } from '../../system/hash-folders.js'
import { relativePath } from '../../system/place.js'
import { COORDINATOR, Coordinator } from './coordinator.js'
import { EvalProject } from './eval-project.js'
import { changeTestFiles, importPackagesByUrl, neverCache } from './internals.js'
import { forgetHashFolders } from './module/hash-folders.js'
import { commandLine } from './standalone/command-line.js'

async function startCoordinator(vitest: Vitest): Promise<Coordinator> {
  const coordinator = new Coordinator(vitest)
  const { reporters, watch } = vitest.config
  for (const [index, entry] of reporters.entries()) {
    if (Array.isArray(entry) && entry[0] === 'junit') {
      const { createJunitReporter } = await import('./reporting/junit.js')
      reporters[index] = await createJunitReporter(
        vitest,
        entry[1],
        async () => (await coordinator.conclusion)?.gate,
      )
    }
  }
  // An eval file becomes a module, but is no code to cover.
  vitest.config.coverage.exclude.push('**/*.{yaml,yml}', '**/evals.json')
  // First, so that an error has its frame before any other reporter prints it.
  reporters.unshift(coordinator)
  reporters.push(coordinator.closer)
  if (watch) coordinator.watcher = new (await import('./watch/watcher.js')).Watcher(vitest, coordinator)
  return coordinator
}

/** It is kept on the config, which Vitest makes anew when it restarts. */
function coordinatorOf(vitest: Vitest): Promise<Coordinator> {
  const config = vitest.config as Vitest['config'] & { [COORDINATOR]?: Promise<Coordinator> }
  if (!config[COORDINATOR]) Object.defineProperty(config, COORDINATOR, { value: startCoordinator(vitest) })
  return config[COORDINATOR] as Promise<Coordinator>
}

function addEvalFiles(evals: EvalProject): void {
  changeTestFiles(evals.project, async (filters, found) => {
    const modules = await evals.find(filters)
    // Tests among an agent's artifacts or a suite's fixtures are data.
    const fixtures = modules.map(({ suite }) => join(dirname(suite.file), 'fixtures'))
    const isOrdinary = (file: string): boolean =>
      !SUITE_FILE.test(file) &&
      !evals.catalog.isOutput(file) &&
      !fixtures.some((folder) => isWithin(folder, file))
    return [...(commandLine() ? [] : (await found).filter(isOrdinary)), ...modules.map(({ id }) => id)]
  })
}

/** Vitest would otherwise search and watch every stored attempt, and start slower after each run. */
function hideResults(evals: EvalProject): void {
  const { config, vitest } = evals.project
  const { folder } = evals.output('')
  const iterations = `${escapeGlob(relativePath(config.dir || config.root, folder) || '.')}/**/iteration-[0-9]*/**`
  config.exclude = [...config.exclude, `**/${DEFAULT_OUTPUT}/**`, iterations]
  if (vitest.config.watch) vitest.vite.watcher.unwatch(join(folder, '**', 'iteration-*', '**'))
}

/** Projects that only inherit the plugin from the root would each run the same evals, at the user's cost. */
function repeats(coordinator: Coordinator, evals: EvalProject): boolean {
  const { root, env } = evals.project.config
  return coordinator.inheritors.some(
    (other) =>
      other.project.config.root === root && JSON.stringify(other.project.config.env) === JSON.stringify(env),
  )
}

/** Gives undefined when the project's evals are taken care of already, or cannot run in it. */
export async function attach(
  context: VitestPluginContext,
  options: Options,
  inherited: boolean,
): Promise<EvalProject | undefined> {
  const { project, vitest } = context
  const coordinator = await coordinatorOf(vitest)
  if (coordinator.projects.some((each) => each.project === project)) return undefined
  if (project.config.browser.enabled) {
    coordinator.terminal.say([
      `evals cannot run in the browser project "${project.name}": put the plugin in a Node project`,
    ])
    return undefined
  }
  const evals = new EvalProject(project, options)
  if (inherited && repeats(coordinator, evals)) return undefined
  if (inherited) coordinator.inheritors.push(evals)
  coordinator.projects.push(evals)
  addEvalFiles(evals)
  hideResults(evals)
  // A module depends on its case files too, which Vitest's disk cache knows nothing of.
  neverCache(context, (id) => evals.modules.has(id) || IN_HASH_FOLDER.test(id))
  importPackagesByUrl(project)
  if (vitest.config.watch) vitest.vite.watcher.on('all', () => forgetHashFolders(project))
  return evals
}
