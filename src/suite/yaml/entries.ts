import { isAlias, isMap, isScalar, isSeq, type ParsedNode } from 'yaml'
import { describe, spelling, type YamlDocument } from './nodes.js'

export interface Entry {
  key: ParsedNode
  node: ParsedNode | null
}

export function resolved({ targets }: YamlDocument, node: ParsedNode | null): ParsedNode | null {
  return isAlias(node) ? (targets.get(node) ?? null) : node
}

/** A mapping's own entries, then those that `<<` brings in. `refuse` is told of each that cannot be one. */
export function entriesOf(
  document: YamlDocument,
  source: ParsedNode | null,
  refuse?: (node: ParsedNode, complaint: string) => void,
): Map<string, Entry> {
  const node = resolved(document, source)
  const entries = new Map<string, Entry>()
  if (!isMap(node)) return entries
  let merged: (ParsedNode | null)[] = []
  for (const pair of node.items) {
    const key = resolved(document, pair.key)
    if (!isScalar(key))
      refuse?.(pair.key, `has ${describe(key)} as a key. Text that starts with {{ needs quotes`)
    else if (key.value !== '<<' || key.type !== 'PLAIN')
      entries.set(spelling(key), { key: pair.key, node: pair.value })
    else merged = merged.concat(isSeq(pair.value) ? (pair.value.items as ParsedNode[]) : [pair.value])
  }
  for (const each of merged) {
    const mapping = resolved(document, each)
    if (!isMap(mapping)) refuse?.(each ?? node, `can merge only a mapping with <<, not ${describe(mapping)}`)
    for (const [key, entry] of entriesOf(document, mapping, refuse))
      if (!entries.has(key)) entries.set(key, entry)
  }
  return entries
}

/** The entries, or undefined for a mapping with a fault, which must reach the reader as it was written. */
export function soundEntriesOf(
  document: YamlDocument,
  node: ParsedNode | null,
): Map<string, Entry> | undefined {
  const faults: string[] = []
  const entries = entriesOf(document, node, (_, complaint) => faults.push(complaint))
  return faults.length === 0 ? entries : undefined
}
