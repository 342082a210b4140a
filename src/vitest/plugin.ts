import type { Plugin } from 'vitest/config'
import type { Options } from '../suite/options.js'
import { UsageError } from '../system/errors.js'
import { attach } from './attach.js'
import type { EvalProject } from './eval-project.js'

/** Runs the project's eval files as test suites, with one test a case. */
export function evalcase(options: Options = {}): Plugin {
  const projects: EvalProject[] = []
  return {
    name: 'evalcase',
    enforce: 'pre',

    async configureVitest(context) {
      try {
        const project = await attach(context, options)
        if (project) projects.push(project)
      } catch (error) {
        if (error instanceof UsageError) error.stack = `evalcase: ${error.message}`
        throw error
      }
    },

    transform: {
      filter: { id: /\.ya?ml(\?shard=.*)?$/ },
      handler(source, id) {
        const served = projects.filter(
          ({ project }) => project.vite.environments[this.environment.name] === this.environment,
        )
        for (const project of served) {
          const module = project.modules.get(id)
          if (module) return project.generate(module, source)
        }
        return undefined
      },
    },
  }
}
