// Suites that share a name must not race for the folder of that name.
import { existsSync } from 'node:fs'
import { findSuiteFolder, type OutputLocation } from '../../../results/store/run-folder.js'
import { suiteKey } from '../../../run/manifest.js'
import type { Catalog } from '../../../suite/select/catalog.js'
import { discover } from '../../../suite/select/discovery.js'
import type { SuiteIdentity } from '../../../suite/types.js'
import { safeName } from '../../../system/names.js'

/** Those of `items` whose folder name another has too. */
export function withSharedName<T>(items: T[], nameOf: (item: T) => string): T[] {
  const folders = items.map((item) => safeName(nameOf(item)).toLowerCase())
  return items.filter(
    (_, at) => folders.indexOf(folders[at] as string) !== folders.lastIndexOf(folders[at] as string),
  )
}

/** The suites that were not selected are loaded only when a selected one has yet to get its folder. */
export async function filesWithSharedName(
  catalog: Catalog,
  selected: SuiteIdentity[],
  { project, output, isEverySuite }: { project: string; output: OutputLocation; isEverySuite: boolean },
): Promise<string[]> {
  const suites = [...selected]
  if (
    !isEverySuite &&
    selected.some((suite) => !existsSync(findSuiteFolder(output, suiteKey(suite, project))))
  ) {
    const known = new Set(selected.map(({ file }) => file))
    for (const file of (await discover(catalog.request)).files)
      if (!known.has(file)) suites.push(...(await catalog.load(file)))
  }
  return withSharedName(suites, ({ name }) => name).map(({ file }) => file)
}
