import { readdirSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'

/** A global evalcase may be started in a project whose own packages are not installed. */
export function isInstalledFor(config: string): boolean {
  try {
    return Boolean(createRequire(config).resolve('evalcase/package.json'))
  } catch {
    return false
  }
}

/** The config that Vitest would read in a folder. */
export function findVitestConfig(folder: string): { file: string; hasPlugin: boolean } | undefined {
  const names = readdirSync(folder).filter((name) => /^vite(st)?\.config\.[cm]?[jt]s$/.test(name))
  // Vitest's own config outranks Vite's.
  const name = names.find((each) => each.startsWith('vitest')) ?? names[0]
  if (!name) return undefined
  const file = join(folder, name)
  return { file, hasPlugin: readFileSync(file, 'utf8').includes('evalcase') }
}
