// Builds YAML nodes that no file holds, so that derived cases and suites are read just like written ones.
import { Pair, type ParsedNode, Scalar, YAMLMap, YAMLSeq } from 'yaml'
import { isObject } from '../../system/json.js'
import type { Located, Place } from '../../system/place.js'
import type { Entry, YamlDocument } from './nodes.js'

/** Data with the place that messages should name for it, and for what is inside it. */
export class Placed<T = unknown> {
  constructor(
    readonly value: T,
    readonly at: Place,
  ) {}

  toJSON(): T {
    return this.value
  }
}

export function placed<T>(source: Located<T> | undefined): Placed<T> | undefined {
  return source && new Placed(source.value, source.at)
}

/** Keys whose value is undefined are left out. */
export function documentOf(data: unknown, start: Place): YamlDocument {
  const places = new Map<unknown, Place>()
  function build(value: unknown, at: Place): ParsedNode {
    if (value instanceof Placed) return build(value.value, value.at)
    const node = nodeOf(value, at)
    places.set(node, at)
    return node as ParsedNode
  }
  function nodeOf(value: unknown, at: Place): YAMLSeq | YAMLMap | Scalar {
    if (Array.isArray(value))
      return Object.assign(new YAMLSeq(), { items: value.map((item) => build(item, at)) })
    if (isObject(value)) return Object.assign(new YAMLMap(), { items: pairsOf(value, at) })
    return Object.assign(new Scalar(value), { source: String(value) })
  }
  function pairsOf(mapping: object, at: Place): Pair[] {
    return Object.entries(mapping)
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => new Pair(build(key, value instanceof Placed ? value.at : at), build(value, at)))
  }
  return { root: build(data, start), targets: new Map(), placeOf: (node) => places.get(node) ?? start }
}

/** New nodes take the range of the one that they replace, so that messages name its line. */
export function scalarAt({ range }: ParsedNode, value: unknown, source = String(value)): ParsedNode {
  return Object.assign(new Scalar(value), { range, source, type: 'QUOTE_DOUBLE' }) as ParsedNode
}

export function listAt({ range }: ParsedNode, items: unknown[]): ParsedNode {
  return Object.assign(new YAMLSeq(), { range, items }) as ParsedNode
}

export function mappingAt({ range }: ParsedNode, entries: Iterable<Entry>): ParsedNode {
  const items = Array.from(entries, ({ key, node }) => new Pair(key, node))
  return Object.assign(new YAMLMap(), { range, items }) as never
}
