// Reads YAML nodes by a valibot schema. The schema guides the reading because `007` is text in one field and a
// number in another, and because one bad value must not hide the problems of the values beside it.
import * as v from 'valibot'
import { isAlias, isMap, isScalar, isSeq, type ParsedNode } from 'yaml'
import { LIMITS } from '../../system/limits.js'
import type { Located, Place } from '../../system/place.js'
import { quote } from '../../system/text.js'
import type { Diagnostics } from '../diagnostics.js'
import { nearest } from '../spelling.js'
import { spelling, type YamlDocument } from './document.js'
import { Value } from './value.js'

/** The parts of valibot's schema objects that say what shape they have. */
interface Shape extends v.GenericSchema {
  wrapped: Shape
  item: Shape
  value: Shape
  entries: Record<string, Shape>
  options: unknown[]
  pipe?: { type: string; metadata?: { holdsChecks?: boolean } }[]
}

interface Entry {
  keyAt: Place
  node: ParsedNode | null
}

/** A mapping left unread by a `v.lazy` schema, so that its problems can be kept apart from its file's. */
export class Unread {
  constructor(
    readonly document: YamlDocument,
    readonly node: ParsedNode,
  ) {}
}

const BOOLEANS: Record<string, boolean> = {
  true: true,
  yes: true,
  on: true,
  false: false,
  no: false,
  off: false,
}
const ANY_LIST = v.array(v.any()) as unknown as Shape
const ANY_MAPPING = v.record(v.string(), v.any()) as unknown as Shape
const WANTED: Record<string, string> = {
  string: 'text',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
}

class LimitError extends Error {}

function describe(node: ParsedNode | null): string {
  if (isMap(node)) return 'a mapping'
  if (isSeq(node)) return 'a list'
  return isScalar(node) && spelling(node) ? quote(spelling(node)) : 'nothing'
}

function isNothing(node: ParsedNode | null): boolean {
  return node === null || (isScalar(node) && node.value === null)
}

function wanted(schema: Shape): string {
  if (schema.type === 'picklist') return schema.options.join(' or ')
  if (schema.type === 'union') return (schema.options as Shape[]).map(wanted).join(', or ')
  return (
    WANTED[schema.type] ??
    (schema.entries ? `a mapping of ${Object.keys(schema.entries).join(', ')}` : 'a mapping')
  )
}

class Reader {
  #aliased = 0
  #aliasDepth = 0
  #depth = 0

  constructor(
    private readonly document: YamlDocument,
    private readonly diagnostics: Diagnostics,
  ) {}

  #resolve(node: ParsedNode | null): ParsedNode | null {
    return isAlias(node) ? (this.document.targets.get(node) ?? null) : node
  }

  /** Counts what aliases add to the document, since a few lines of them can stand for gigabytes. */
  #enter<T>(node: ParsedNode | null, visit: (resolved: ParsedNode | null) => T): T {
    const resolved = this.#resolve(node)
    const step = Number(isAlias(node))
    this.#aliasDepth += step
    if (this.#aliasDepth > 0) this.#aliased += 1 + (isScalar(resolved) ? spelling(resolved).length >> 10 : 0)
    if (this.#aliased > LIMITS.aliasedValues) {
      throw new LimitError(`aliases expand to over the limit of ${LIMITS.aliasedValues} values`)
    }
    if (++this.#depth > LIMITS.yamlDepth + 1) {
      throw new LimitError(`aliases nest the YAML over the limit of ${LIMITS.yamlDepth} levels`)
    }
    const result = visit(resolved)
    this.#depth--
    this.#aliasDepth -= step
    return result
  }

  #refuse(at: Place, field: string, complaint: string): undefined {
    return void this.diagnostics.error(at, `${field || 'the file'} ${complaint}`)
  }

  read(schema: Shape, source: ParsedNode | null, field: string, keyAt: Place): Value | undefined {
    return this.#enter(source, (node) => {
      const at = node && !isNothing(node) ? this.document.placeOf(node) : keyAt
      const value = this.#readShape(schema, node, field, at)
      if (!value || value.damaged || !schema.pipe) return value
      const issue = v.safeParse(schema, value.value, { abortEarly: true }).issues?.[0]
      if (!issue) return value
      const found = isScalar(node) && spelling(node).trim() ? ` (found ${describe(node)})` : ''
      return this.#refuse(at, field, issue.message + found)
    })
  }

  #readShape(schema: Shape, node: ParsedNode | null, field: string, at: Place): Value | undefined {
    const text = isScalar(node) ? spelling(node) : node ? undefined : ''
    const scalar: unknown = isScalar(node) ? node.value : null
    const leaf = (value: unknown): Value => new Value(value, at, field)
    switch (schema.type) {
      case 'string':
        if (text !== undefined) return leaf(text)
        break
      case 'picklist':
        if (schema.options.includes(text)) return leaf(text)
        break
      case 'number':
        if (Number.isFinite(scalar)) return leaf(scalar)
        break
      case 'boolean':
        if (text && Object.hasOwn(BOOLEANS, text.toLowerCase())) return leaf(BOOLEANS[text.toLowerCase()])
        break
      case 'any':
        if (text === undefined) return this.#readShape(isMap(node) ? ANY_MAPPING : ANY_LIST, node, field, at)
        return leaf(typeof scalar === 'number' && !Number.isFinite(scalar) ? text : scalar)
      case 'union': {
        const options = schema.options as Shape[]
        const isFlag = text !== undefined && Object.hasOwn(BOOLEANS, text.toLowerCase())
        const types = isMap(node)
          ? ['lazy']
          : isFlag
            ? ['boolean', 'string']
            : text === undefined
              ? []
              : ['string']
        const option = options.find(({ type }) => types.includes(type))
        if (option?.type === 'lazy') return leaf(new Unread(this.document, node as ParsedNode))
        if (option) return this.read(option, node, field, at)
        break
      }
      case 'array':
        if (isSeq(node)) return this.#readList(schema.item, node.items as ParsedNode[], field, at)
        if (isNothing(node)) return this.#readList(schema.item, [], field, at)
        if (text !== undefined && !schema.item.entries) return this.#readList(schema.item, [node], field, at)
        break
      default:
        if (isMap(node) || isNothing(node)) return this.#readMapping(schema, node, field, at)
    }
    const hint =
      schema.type === 'string' ? '. Put quotes around text that has ": " in it or starts with [ or {' : ''
    const listHint = schema.type === 'array' && isMap(node) ? '. Start each item with "- "' : ''
    return this.#refuse(at, field, `must be ${wanted(schema)}, but is ${describe(node)}${hint}${listHint}`)
  }

  #readList(item: Shape, nodes: (ParsedNode | null)[], field: string, at: Place): Value {
    const read = nodes.map((node, index) =>
      this.read(item, node, `${field}[${index}]`, node ? this.document.placeOf(node) : at),
    )
    const items = read.filter((value) => value !== undefined)
    const children = new Map(items.map((value, index) => [String(index), value]))
    const list = new Value(
      items.map(({ value }) => value),
      at,
      field,
      children,
    )
    list.damaged = read.some((value) => !value || value.damaged)
    return list
  }

  /** A mapping's own entries, then those that `<<` brings in. */
  #entriesOf(node: ParsedNode | null, field: string): Map<string, Entry> {
    const entries = new Map<string, Entry>()
    const merged: (ParsedNode | null)[] = []
    for (const pair of isMap(node) ? node.items : []) {
      const key = this.#resolve(pair.key)
      const keyAt = this.document.placeOf(pair.key)
      if (!isScalar(key))
        this.#refuse(keyAt, field, `has ${describe(key)} as a key. Text that starts with {{ needs quotes`)
      else if (key.value !== '<<' || key.type !== 'PLAIN')
        entries.set(spelling(key), { keyAt, node: pair.value })
      else merged.push(...(isSeq(pair.value) ? (pair.value.items as ParsedNode[]) : [pair.value]))
    }
    for (const source of merged) {
      this.#enter(source, (mapping) => {
        const at = this.document.placeOf(source ?? (node as ParsedNode))
        if (!isMap(mapping))
          this.#refuse(at, field, `can merge only a mapping with <<, not ${describe(mapping)}`)
        for (const [key, entry] of this.#entriesOf(mapping, field)) {
          this.#aliased++
          if (!entries.has(key)) entries.set(key, entry)
        }
      })
    }
    return entries
  }

  #isEmpty(source: ParsedNode | null): boolean {
    const node = this.#resolve(source)
    return isNothing(node) || (isMap(node) && node.items.length === 0)
  }

  #readMapping(schema: Shape, node: ParsedNode | null, field: string, at: Place): Value | undefined {
    const errorsBefore = this.diagnostics.errors.length
    const known = schema.entries ?? {}
    const emptyIsAbsent = schema.entries && !schema.pipe?.some((action) => action.metadata?.holdsChecks)
    const children = new Map<string, Value>()
    const given = new Set<string>()
    const extras: Located<string>[] = []
    for (const [key, { keyAt, node: child }] of this.#entriesOf(node, field)) {
      const entry = schema.entries ? (Object.hasOwn(known, key) ? known[key] : undefined) : schema.value
      if (!entry) {
        if (!key.startsWith('x-')) extras.push({ value: key, at: keyAt })
        continue
      }
      if (emptyIsAbsent && this.#isEmpty(child)) continue
      given.add(key)
      const value = this.read(entry.wrapped ?? entry, child, field ? `${field}.${key}` : key, keyAt)
      if (value) children.set(key, Object.assign(value, { keyAt }))
    }
    if (schema.type === 'strict_object') {
      for (const extra of extras) given.add(this.#refuseKey(extra, Object.keys(known), field))
    }
    const missing = Object.keys(known).filter((key) => known[key]?.type !== 'optional' && !children.has(key))
    for (const key of missing.filter((name) => !given.has(name))) {
      this.#refuse(at, field, `needs ${key}: ${wanted(known[key] as Shape)}`)
    }
    if (missing.length > 0) return undefined
    const mapping = new Value(
      Object.fromEntries([...children].map(([key, { value }]) => [key, value])),
      at,
      field,
      children,
    )
    return Object.assign(mapping, { extras, damaged: this.diagnostics.errors.length > errorsBefore })
  }

  /** Returns the key that was probably meant. */
  #refuseKey({ value: key, at }: Located<string>, known: string[], field: string): string {
    const likely = nearest(key, known)
    const guess = likely ? ` Did you mean "${likely}"?` : ''
    this.diagnostics.error(
      at,
      `unknown key ${quote(key)} in ${field}.${guess} Allowed here: ${known.join(', ')}`,
    )
    return likely ?? key
  }
}

export function readYaml<T>(
  schema: v.GenericSchema<T>,
  { document, node }: { document: YamlDocument; node?: ParsedNode },
  diagnostics: Diagnostics,
): Value<T> | undefined {
  const start = node ?? document.root
  const at = document.placeOf(start)
  try {
    return new Reader(document, diagnostics).read(schema as Shape, start, '', at) as Value<T> | undefined
  } catch (error) {
    if (error instanceof LimitError) return void diagnostics.error(at, error.message)
    throw error
  }
}
