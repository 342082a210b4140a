import * as v from 'valibot'
import type { Options } from '../options/options.js'
import { parseOptions } from '../options/parse.js'
import { Diagnostics } from '../suite/diagnostics.js'
import { readYamlFile } from '../suite/yaml/reader.js'
import { messageOf, UsageError } from '../system/errors.js'
import { formatProblem } from '../system/place.js'

export function parseOptionsFile(file: string, root: string): Options {
  const diagnostics = new Diagnostics()

  const schema = v.record(v.string(), v.union([v.string(), v.array(v.string())]))
  const options: Options = {}
  for (const [name, { value, keyAt }] of readYamlFile(schema, file, diagnostics)?.entries() ?? []) {
    try {
      if (!name.startsWith('x-'))
        Object.assign(
          options,
          parseOptions({ [name]: value }, (key) => `the option "${key}"`),
        )
    } catch (error) {
      diagnostics.error(keyAt, messageOf(error))
    }
  }
  if (diagnostics.errors.length === 0) return options
  throw new UsageError(diagnostics.errors.map((error) => formatProblem(root, error)).join('\n'))
}
