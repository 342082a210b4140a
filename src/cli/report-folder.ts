import { resolve } from 'node:path'
import { DEFAULT_OUTPUT } from '../results/store/run-folder.js'
import { displayPath } from '../system/place.js'

/** Where `evalcase run` with no flags stores its results. */
export async function usualOutputFolder(): Promise<string> {
  const { optionsFor } = await import('./catalog.js')
  const { outputDir = DEFAULT_OUTPUT } = await optionsFor({ positionals: [], values: {}, rest: [] })
  return displayPath(process.cwd(), resolve(outputDir)) || '.'
}
