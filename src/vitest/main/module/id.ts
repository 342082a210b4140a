// Vitest reads a test file from disk behind the plugin's back, but cannot when the module's id has a query.
import { existsSync, readFileSync } from 'node:fs'
import type { Vitest } from 'vitest/node'
import { maskSource } from '../../../run/redact.js'
import type { SuiteIdentity } from '../../../suite/types.js'
import { Masker } from '../../../system/mask.js'
import { shortHash } from '../../../system/text.js'
import { usesReporter } from '../reporting/terminal.js'

/** Vitest would obey these anywhere in a file, also in the prompt of a case. */
const PRAGMA = /@(?:vitest|jest)-environment|@module-tag/

/** Vite reads a module's kind from the end of its id, so a label's dots and slashes stay out of it. */
function cellName(label: string): string {
  return /^[\w-]+$/.test(label) ? label : `${label.replace(/[^\w-]+/g, '-')}-${shortHash(label)}`
}

export function moduleIdOf(vitest: Vitest, { file, secrets, label }: SuiteIdentity): string {
  const source = existsSync(file) ? readFileSync(file, 'utf8') : ''
  // The HTML report embeds test files, and a blob may be merged into one.
  const leaks = usesReporter(vitest, 'html', 'blob') && maskSource(source, new Masker(secrets)) !== source
  const masked = leaks || PRAGMA.test(source) ? '?masked' : ''
  return file.replaceAll('\\', '/') + masked + (label === undefined ? '' : `?cell=${cellName(label)}`)
}
