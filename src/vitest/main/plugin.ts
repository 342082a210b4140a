import { resolve } from 'node:path'
import type { Plugin, ViteUserConfig } from 'vitest/config'
import type { Options } from '../../options/options.js'
import { mergeOptions, parsePluginOptions } from '../../options/parse.js'
import { readOptionsFile } from '../../run/options-file.js'
import { UsageError } from '../../system/errors.js'
import { IN_HASH_FOLDER, readInHashFolder, resolveInHashFolder } from '../../system/hash-folders.js'
import { attach } from './attach.js'
import type { EvalProject } from './eval-project.js'
import { resolveInCheckout } from './module/checkout-imports.js'
import { LEFT_OUT_FILE, WORKER_PATTERN } from './module/eval-module.js'
import { EVAL_MODULE_ID } from './module/queries.js'
import { commandLine } from './standalone/command-line.js'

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
  let configured = options

  async function configure(config: ViteUserConfig): Promise<void> {
    const flags = commandLine()?.flags ?? {}
    const warn = (message: string): void => console.warn(`evalcase: warning: ${message}`)
    const root = resolve(config.test?.root ?? config.root ?? '')
    configured = {
      ...(await readOptionsFile(root, mergeOptions(options, process.env, flags), warn)),
      ...parsePluginOptions(options),
    }
    applyVitestOptions(config, mergeOptions(configured, process.env, flags))
  }

  return {
    name: 'evalcase',
    enforce: 'pre',

    async config(config) {
      isAtRoot ||= Boolean(config.test?.projects)
      await configure(config).catch(withoutStack)
      return {
        server: { watch: { ignored: ['**/.evalcase/**'] } },
        test: {
          server: { deps: { external: [WORKER_PATTERN] } },
          ...(isAtRoot && { globalSetup: [LEFT_OUT_FILE] }),
        },
      }
    },

    async configureVitest(context) {
      const project = await attach(context, configured, isAtRoot).catch(withoutStack)
      if (project) projects.push(project)
    },

    resolveId(source, importer, options) {
      const file = resolveInHashFolder(source, importer, this.environment.config.root)
      return file ?? resolveInCheckout.call(this, source, importer, options)
    },

    load: { filter: { id: IN_HASH_FOLDER }, handler: readInHashFolder },

    transform: {
      filter: { id: EVAL_MODULE_ID },
      async handler(source, id) {
        const evals = projects.find(
          ({ project, modules }) =>
            modules.has(id) && project.vite.environments[this.environment.name] === this.environment,
        )
        const module = evals?.running.get(id) ?? evals?.modules.get(id)
        if (!evals || !module) return undefined
        const isOnlyRun = evals.running.has(id) && !evals.project.vitest.config.watch
        const { generateModule } = await import('./module/generate.js')
        return generateModule(module, evals.moduleKey(module), source, isOnlyRun)
      },
    },
  }
}
