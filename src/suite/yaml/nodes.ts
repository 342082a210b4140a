// Reads the parser's nodes: scalars as they were typed, and mappings with their aliases and merges followed.
import { isAlias, isMap, isScalar, isSeq, type ParsedNode, type Scalar } from 'yaml'
import type { Place } from '../../system/place.js'
import { quote } from '../../system/text.js'

export interface YamlDocument {
  root: ParsedNode
  /** The node that each alias stands for. */
  targets: Map<ParsedNode, ParsedNode>
  placeOf(node: ParsedNode): Place
  /** The text that the nodes' ranges point into. */
  text?: string
}

/** A scalar as it was typed: `1.10` and `007` keep their digits. */
export function spelling(scalar: Scalar): string {
  return typeof scalar.value === 'string' ? scalar.value : (scalar.source ?? '')
}

const FLAGS = new Map(
  Object.entries({ true: true, yes: true, on: true, false: false, no: false, off: false }),
)

export function flagOf(node: unknown): boolean | undefined {
  return isScalar(node) ? FLAGS.get(spelling(node).toLowerCase()) : undefined
}

export function isFlag(node: unknown): boolean {
  return flagOf(node) !== undefined
}

/** A number, or text that spells one, as a spreadsheet's cell does. */
export function numberOf(node: unknown): number | undefined {
  if (!isScalar(node)) return undefined
  const digits = typeof node.value === 'string' ? node.value.normalize('NFKC').trim() : ''
  const number = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(digits) ? Number(digits) : node.value
  return Number.isFinite(number) ? (number as number) : undefined
}

export function isNothing(node: ParsedNode | null): boolean {
  return node === null || (isScalar(node) && node.value === null)
}

export function isEmpty(node: ParsedNode | null): boolean {
  return isNothing(node) || (isMap(node) && node.items.length === 0)
}

/** The keys at any depth, less those under an anchor, which is there to be used somewhere else. */
export function keysWithin(node: ParsedNode | null): string[] {
  if (node?.anchor) return []
  if (isSeq(node)) return node.items.flatMap((item) => keysWithin(item as ParsedNode))
  if (!isMap(node)) return []
  return node.items.flatMap(({ key, value }) => [isScalar(key) ? spelling(key) : '', ...keysWithin(value)])
}

export function describe(node: ParsedNode | null): string {
  if (isMap(node)) return 'a mapping'
  if (isSeq(node)) return 'a list'
  if (!isScalar(node) || !spelling(node)) return 'nothing'
  // Whole lines only: a secret that was cut in two would not be masked.
  const [first = '', ...more] = spelling(node).trim().split('\n', 2)
  return quote(more.length > 0 ? `${first}…` : first)
}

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
