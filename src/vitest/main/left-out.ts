// A global setup file, added when the plugin is in a root config that has projects. Vitest runs it once all
// projects are set up, and so it can tell that none of them has the plugin.
import type { TestProject } from 'vitest/node'
import { COORDINATOR } from './coordinator.js'

export default function complainIfLeftOut({ vitest }: TestProject): void {
  if (COORDINATOR in vitest.config || vitest.config.project.length > 0) return
  vitest.logger.error(
    'evalcase: no eval ran, because the plugin is only in the root config and Vitest runs test.projects. ' +
      'Add plugins: [evalcase()] to one of the projects, or give one extends: true',
  )
  process.exitCode = 1
}
