// Resolves a document's aliases, limits what they expand to and finds duplicate keys, all in one pass. The parser's
// own functions for this take quadratic time.
import { isAlias, isCollection, isPair, isScalar, type ParsedNode } from 'yaml'
import { LIMITS } from '../../system/limits.js'
import { count, quote } from '../../system/text.js'
import type { Diagnostics } from '../diagnostics.js'
import { spelling, type YamlDocument } from './nodes.js'
import { TOO_DEEP } from './parse.js'

/** What a node amounts to with its aliases expanded. */
interface Extent {
  values: number
  levels: number
}

/** The limit grows with the file, so that a long list of inline cases can share one anchor. */
const ALIASED_PER_WRITTEN_VALUE = 10
const NOTHING: Extent = { values: 0, levels: 0 }

/** Returns whether the document can be read. One with duplicate keys can, so that its other problems are found too. */
export function resolveAliases({ root, targets, placeOf }: YamlDocument, diagnostics: Diagnostics): boolean {
  const anchors = new Map<string, ParsedNode>()
  const extents = new Map<ParsedNode, Extent>()
  let aliasBudget: number = LIMITS.aliasedValues
  let readable = true
  let overLimit = false

  function refuse(node: ParsedNode, message: string): Extent {
    diagnostics.error(placeOf(node), message)
    readable = false
    return NOTHING
  }

  function stop(node: ParsedNode, message: string): Extent {
    overLimit = true
    return refuse(node, message)
  }

  function follow(alias: ParsedNode & { source: string }, depth: number): Extent {
    const target = anchors.get(alias.source)
    if (!target) {
      return refuse(
        alias,
        `no anchor &${alias.source} comes before this alias. Text that starts with * needs quotes`,
      )
    }
    const extent = extents.get(target)
    if (!extent) return refuse(alias, `the alias *${alias.source} is inside its own anchor, so it never ends`)
    targets.set(alias, target)
    aliasBudget -= extent.values
    if (aliasBudget < 0)
      return stop(alias, `aliases expand to over the limit of ${count(LIMITS.aliasedValues, 'value')}`)
    return depth + extent.levels > LIMITS.yamlDepth ? stop(alias, TOO_DEEP) : extent
  }

  function measure(node: ParsedNode, depth: number): Extent {
    // Long text counts as one value a KiB.
    if (!isCollection(node))
      return { values: 1 + (isScalar(node) ? spelling(node).length >> 10 : 0), levels: 0 }
    if (depth >= LIMITS.yamlDepth) return stop(node, TOO_DEEP)
    const extent = { values: 1, levels: 1 }
    const add = (child: ParsedNode | null): void => {
      const { values, levels } = visit(child, depth + 1)
      extent.values += values
      extent.levels = Math.max(extent.levels, levels + 1)
    }
    const keys = new Map<string, ParsedNode>()
    for (const item of node.items) {
      if (!isPair(item)) {
        add(item)
        continue
      }
      if (isScalar(item.key)) {
        const key = spelling(item.key)
        const earlier = keys.get(key)
        if (earlier) {
          const message = `duplicate key ${quote(key)}: it is also on line ${placeOf(earlier).line}`
          diagnostics.error(placeOf(item.key), message)
        } else keys.set(key, item.key)
      }
      add(item.key)
      add(item.value)
    }
    return extent
  }

  function visit(node: ParsedNode | null, depth: number): Extent {
    if (!node || overLimit) return NOTHING
    if (isAlias(node)) return follow(node, depth)
    aliasBudget += ALIASED_PER_WRITTEN_VALUE
    if (node.anchor) anchors.set(node.anchor, node)
    const extent = measure(node, depth)
    if (node.anchor) extents.set(node, extent)
    return extent
  }

  visit(root, 0)
  return readable
}
