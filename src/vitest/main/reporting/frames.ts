// Makes reporters show a code frame in the user's YAML. Vitest shows one only for a file in its module graph.
import { existsSync, readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import type { TestError } from 'vitest'
import type { TestProject } from 'vitest/node'
import type { LineReader } from '../../../report/failure.js'
import { maskSource } from '../../../run/redact.js'
import type { SuiteIdentity } from '../../../suite/types.js'
import { Masker } from '../../../system/mask.js'
import { formatPlace, type Place, relativePlace } from '../../../system/place.js'
import { printable, shorten } from '../../../system/text.js'
import { isOurError, placeOfError } from '../../test-error.js'

function frameOf(source: string, at: Place): string {
  const first = Math.max(1, at.line - 2)
  const lines = source.split('\n').slice(first - 1, at.line)
  const numbered = lines.map(
    (line, index) => `${String(first + index).padStart(7)}| ${shorten(line.trimEnd(), 200)}`,
  )
  return printable([` ❯ ${formatPlace(at)}`, ...numbered].join('\n'))
}

export function showUsersLine(project: TestProject, error: TestError, masker: Masker): void {
  if (!isOurError(error)) return
  const at = placeOfError(error)
  error.stacks = at ? [{ ...at, method: '' }] : []
  if (!at || !existsSync(at.file)) return
  const entry = project.vite.environments.ssr.moduleGraph.createFileOnlyEntry(at.file)
  entry.transformResult ??= { code: '', map: null }
  // Reporters quote the file itself, unless the error brings a frame of its own.
  const source = readFileSync(at.file, 'utf8')
  const masked = maskSource(source, masker)
  if (masked !== source) error.frame = frameOf(masked, relativePlace(project.config.root, at))
}

export function lineReader({ projectRoot, secrets }: SuiteIdentity): LineReader {
  return ({ file, line }) => {
    const path = resolve(projectRoot, file)
    const source = existsSync(path) ? maskSource(readFileSync(path, 'utf8'), new Masker(secrets)) : ''
    return shorten(source.split(/\r\n?|\n/)[line - 1]?.trim() ?? '', 200)
  }
}
