// Joins a Node project's own Vitest, so that its test command runs the suite too.
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { displayPath } from '../../system/place.js'
import { findVitestConfig } from '../vitest-config.js'

const CONFIG = `import { evalcase } from 'evalcase'
import { defineConfig } from 'vitest/config'

export default defineConfig({ plugins: [evalcase()] })
`

/** Where Vitest 4 and 5 copy the artifacts that their UI shows. */
const ATTACHMENTS = ['.vitest-attachments', '.vitest']

const shown = (path: string): string => displayPath(process.cwd(), path)

function ignoreAttachments(project: string): string[] {
  const file = join(project, '.gitignore')
  if (!existsSync(file) && !existsSync(join(project, '.git'))) return []
  const text = existsSync(file) ? readFileSync(file, 'utf8') : ''
  const ignored = text.split(/\s+/).map((line) => line.replace(/^\/|\/$/g, ''))
  const missing = ATTACHMENTS.filter((name) => !ignored.includes(name))
  if (missing.length === 0) return []
  appendFileSync(file, `${/(^|\n)$/.test(text) ? '' : '\n'}${missing.map((name) => `${name}/\n`).join('')}`)
  return [`added Vitest's attachment folders to ${shown(file)}`]
}

/** Gives what it did, and what is left for the user: a config of theirs is code, which only they should edit. */
export function joinProject(project: string): { done: string[]; advice: string[] } {
  const done = ignoreAttachments(project)
  const config = findVitestConfig(project)
  if (!config) {
    const file = join(project, 'vitest.config.mts')
    writeFileSync(file, CONFIG, { flag: 'wx' })
    return { done: [...done, `wrote ${shown(file)}, so that vitest runs the suite too`], advice: [] }
  }
  if (config.hasPlugin) return { done, advice: [] }
  const heading = `vitest runs no eval until you add the plugin to ${shown(config.file)}:`
  return { done, advice: [heading, "  import { evalcase } from 'evalcase'", '  plugins: [evalcase()]', ''] }
}
