// What a save means for a suite's cases, from the suite as it loaded before and as it loads now.
import type { Options } from '../../../options/options.js'
import { affectedCases, type Touch } from '../../../suite/depends/affected.js'
import { describerOf } from '../../../suite/depends/describe.js'
import { isolationSettings } from '../../../suite/depends/settings.js'
import { type BrokenSuite, isBroken, type Suite } from '../../../suite/types.js'

export interface Edits {
  /** The cases that depend on a saved file, or that now load as something else. */
  touched: Map<string, Touch>
  /** The other cases that are written in a saved file. */
  resaved: string[]
  removed: string[]
}

/** For each case, all that decides how it runs. */
function describeCases(suite: Suite): Map<string, string[]> {
  const describe = describerOf(suite)
  const { cases, caseSources, warnings, secrets, imports, isolation, labels, ...settings } = suite
  const shared = describe([settings, isolationSettings(suite)])
  return new Map(cases.map((each) => [each.id, [shared, describe(each)]]))
}

export async function editsOf(
  before: Suite | undefined,
  after: Suite | BrokenSuite,
  options: Options,
  saved: string[],
): Promise<Edits> {
  const touched = new Map<string, Touch>()
  const resaved = new Set<string>()
  // The old version too, since a file that was just deleted is no dependency of the new one.
  for (const version of new Set([before ?? after, after])) {
    for (const [id, touch] of await affectedCases(version, options, saved)) {
      if (touch === 'definition') resaved.add(id)
      else if (touched.get(id) !== 'agent') touched.set(id, touch)
    }
  }
  if (isBroken(after) || after === before) return { touched, resaved: [...resaved], removed: [] }
  const old = before ? describeCases(before) : new Map<string, string[]>()
  for (const [id, parts] of describeCases(after)) {
    const isSame = parts.every((part, index) => part === old.get(id)?.[index])
    if (!isSame && !touched.has(id)) touched.set(id, 'definition')
    old.delete(id)
  }
  return { touched, resaved: [...resaved], removed: [...old.keys()] }
}
