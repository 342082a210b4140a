// What Vitest needs, besides Vite's hooks, to run modules in a folder such as `c#`.
import type { TestProject } from 'vitest/node'
import { IN_HASH_FOLDER } from '../../../system/hash-folders.js'

/** Vite cannot tell which of these modules a saved file is, so none is kept. */
export function forgetHashFolders({ vite }: TestProject): void {
  for (const { moduleGraph } of Object.values(vite.environments))
    for (const [id, module] of moduleGraph.idToModuleMap)
      if (IN_HASH_FOLDER.test(id)) moduleGraph.invalidateModule(module)
}
