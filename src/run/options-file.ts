// evalcase.yaml: the options of a run, for a project with no Vitest config.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { Options } from '../options/options.js'

const OPTIONS_FILES = ['evalcase.yaml', 'evalcase.yml']

/** `above` has the options that outrank the file. When they ask for the sandbox, the file is a stranger's, and is not read. */
export async function readOptionsFile(root: string, above: Options): Promise<Options> {
  const file = OPTIONS_FILES.map((name) => join(root, name)).find(existsSync)
  if (!file || above.environment === 'sandbox') return {}
  // Imported here so that a project without the file never pays for the YAML parser.
  return (await import('./options-yaml.js')).parseOptionsFile(file, root)
}
