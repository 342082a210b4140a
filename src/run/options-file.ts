// evalcase.yaml: the options of a run, for a project with no Vitest config.
import { existsSync } from 'node:fs'
import { basename, join } from 'node:path'
import type { Options } from '../options/options.js'

const OPTIONS_FILES = ['evalcase.yaml', 'evalcase.yml']

/** With these, a cloned project could reach out of the isolation that its user asks for. */
const WIDENING: (keyof Options)[] = [
  'passEnv',
  'apiKey',
  'provider',
  'engineConfig',
  'judgeEngineConfig',
  'include',
  'outputDir',
  'reporter',
  'ui',
]

/** `above` has the options that outrank the file. */
export async function readOptionsFile(
  root: string,
  above: Options,
  warn = (_message: string): void => {},
): Promise<Options> {
  const file = OPTIONS_FILES.map((name) => join(root, name)).find(existsSync)
  if (!file) return {}
  // Imported here so that a project without the file never pays for the YAML parser.
  const options = (await import('./options-yaml.js')).parseOptionsFile(file, root)
  const isImposed = (above.environment ?? 'none') !== 'none'
  for (const name of isImposed ? WIDENING.filter((each) => each in options) : []) {
    warn(
      `${name} in ${basename(file)} is ignored under --environment ${above.environment}: give it as a flag`,
    )
    delete options[name]
  }
  return options
}
