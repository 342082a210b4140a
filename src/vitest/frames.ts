// Makes reporters show a code frame in the user's YAML. Vitest shows one only for a file in its module graph.
import { existsSync, readFileSync } from 'node:fs'
import type { TestError } from 'vitest'
import type { TestProject } from 'vitest/node'
import type { Masker } from '../system/mask.js'
import { formatPlace, relativePlace } from '../system/place.js'
import { isOurError, placeOfError } from './test-error.js'

export function showUsersLine(project: TestProject, error: TestError, masker: Masker): void {
  if (!isOurError(error)) return
  const at = placeOfError(error)
  error.stacks = at ? [{ ...at, method: '' }] : []
  if (!at || !existsSync(at.file)) return
  const entry = project.vite.environments.ssr.moduleGraph.createFileOnlyEntry(at.file)
  entry.transformResult ??= { code: '', map: null }
  // Reporters quote the file itself, unless the error brings a frame of its own.
  if (masker.finds(readFileSync(at.file, 'utf8')))
    error.frame = ` ❯ ${formatPlace(relativePlace(project.config.root, at))}`
}
