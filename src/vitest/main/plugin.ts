import type { Plugin, ViteUserConfig } from 'vitest/config'
import type { Options } from '../../options/options.js'
import { mergeOptions } from '../../options/parse.js'
import { UsageError } from '../../system/errors.js'
import { attach } from './attach.js'
import type { EvalProject } from './eval-project.js'
import { EVAL_MODULE_ID } from './module/queries.js'
import { WORKER_PATTERN } from './module/worker-file.js'
import { commandLine } from './standalone/command-line.js'

const NOT_IN_A_PROJECT =
  'evalcase: no eval ran, because the plugin is only in the root config and Vitest runs test.projects. ' +
  'Add plugins: [evalcase()] to one of the projects, or give one extends: true'

/** Long enough for Vitest to have set up its projects. */
const START_UP_MS = 5000

/** Across instances, since a project that extends the root config gets its own. */
let joinedAProject = false

/** Vitest prints an error's stack, and a mistake in an option needs none. */
function withoutStack(error: unknown): never {
  if (error instanceof UsageError) error.stack = `evalcase: ${error.message}`
  throw error
}

function applyVitestOptions(
  config: ViteUserConfig,
  { watch, ui, shard, reporter, changed, testNamePattern }: Options,
): void {
  const given = Object.entries({ watch, ui, shard, changed, testNamePattern, reporters: reporter }).filter(
    ([, value]) => value !== undefined,
  )
  config.test = { ...config.test, ...Object.fromEntries(given) }
}

/** Runs the project's eval files as test suites, with one test a case. */
export function evalcase(options: Options = {}): Plugin {
  const projects: EvalProject[] = []
  let isAtRoot = false
  let complained = false

  function complainIfLeftOut(): void {
    if (!isAtRoot || joinedAProject || complained || process.argv.some((arg) => arg.startsWith('--project')))
      return
    complained = true
    console.error(NOT_IN_A_PROJECT)
    process.exitCode = 1
  }

  return {
    name: 'evalcase',
    enforce: 'pre',

    config(config) {
      // The same config may also build an app, and then no project is ever set up.
      isAtRoot ||= Boolean(config.test?.projects && process.env.VITEST)
      try {
        applyVitestOptions(config, mergeOptions(options, process.env, commandLine()?.flags ?? {}))
      } catch (error) {
        withoutStack(error)
      }
      return {
        server: { watch: { ignored: ['**/.evalcase/**'] } },
        test: { server: { deps: { external: [WORKER_PATTERN] } } },
      }
    },

    configureServer: () => void setTimeout(complainIfLeftOut, START_UP_MS).unref(),
    buildEnd: complainIfLeftOut,

    async configureVitest(context) {
      joinedAProject = true
      const project = await attach(context, options, isAtRoot).catch(withoutStack)
      if (project) projects.push(project)
    },

    transform: {
      filter: { id: EVAL_MODULE_ID },
      async handler(source, id) {
        const evals = projects.find(
          ({ project, modules }) =>
            modules.has(id) && project.vite.environments[this.environment.name] === this.environment,
        )
        const module = evals?.running.get(id) ?? evals?.modules.get(id)
        return (
          evals &&
          module &&
          (await import('./module/generate.js')).generateModule(module, evals.planName(module), source)
        )
      },
    },
  }
}
