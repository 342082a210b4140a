// Reads YAML nodes by a valibot schema. The schema guides the reading because `007` is text in one field and a
// number in another, and because one bad value must not hide the problems of the values beside it.
import * as v from 'valibot'
import { isMap, isScalar, isSeq, type ParsedNode, type Scalar } from 'yaml'
import { exactValue, json } from '../../checks/fields.js'
import { isLongInteger } from '../../system/json.js'
import type { Located, Place } from '../../system/place.js'
import { quote } from '../../system/text.js'
import type { Diagnostics } from '../diagnostics.js'
import { openYaml } from './document.js'
import {
  describe,
  entriesOf,
  flagOf,
  isEmpty,
  isFlag,
  isNothing,
  keysWithin,
  numberOf,
  resolved,
  spelling,
  type YamlDocument,
} from './nodes.js'
import { guessKey, holdsChecks, optionFor, requiredKeys, type Shape, wanted } from './shape.js'
import { cuttingComment, joinedItems, slipIn } from './slips.js'
import { type Extra, Value } from './value.js'

/** A mapping left unread by a `v.lazy` schema, so that its problems can be kept apart from its file's. */
export class Unread {
  constructor(
    readonly document: YamlDocument,
    readonly node: ParsedNode = document.root,
  ) {}
}

function hintFor({ type }: Shape, node: ParsedNode | null): string {
  if (type === 'string') return '. Put quotes around text that has ": " in it or starts with [ or {'
  if (type === 'array' && isMap(node)) return '. Start each item with "- "'
  // 1,250 and 1.250 mean opposite things from one country to the next.
  const isLocal = isScalar(node) && /^-?\d[\d.]*[,\s][\d.,\s]*\d$/.test(spelling(node))
  return type === 'number' && isLocal ? '. Write it like 1250.5, with no comma or space' : ''
}

class Reader {
  /** The schemas of the mappings around the value being read. */
  #around: Shape[] = []

  constructor(
    private readonly document: YamlDocument,
    private readonly diagnostics: Diagnostics,
  ) {}

  #refuse(at: Place, field: string, complaint: string): undefined {
    return void this.diagnostics.error(at, `${field || 'the file'} ${complaint}`)
  }

  read(
    schema: Shape,
    source: ParsedNode | null,
    field: string,
    keyAt: Place,
    isAlone = false,
  ): Value | undefined {
    const node = resolved(this.document, source)
    const at = node && !isNothing(node) ? this.document.placeOf(node) : keyAt
    const value = this.#readShape(schema, node, field, at)
    if (typeof value?.value === 'string' && isScalar(node) && schema.type !== 'union')
      this.#noteSlip(value, node, isAlone)
    if (!value || value.damaged || !schema.pipe) return value
    const issue = v.safeParse(schema, value.value, { abortEarly: true }).issues?.[0]
    if (!issue) return value
    const found = isScalar(node) && spelling(node).trim() ? ` (found ${describe(node)})` : ''
    return this.#refuse(at, field, issue.message + found)
  }

  /** `isAlone` when the text stands for a whole list. */
  #noteSlip(value: Value, node: Scalar, isAlone: boolean): void {
    if (this.#around.some(holdsChecks)) value.slip = slipIn(this.document, node, isAlone)
    else if (value.spelling === undefined && cuttingComment(this.document, node)) {
      const advice = 'Put quotes around text that has " #" in it'
      this.diagnostics.warn(value.at, `${value.field} ends before the #, which starts a comment. ${advice}`)
    }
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
      case 'number': {
        const number = numberOf(node)
        if (number !== undefined) return leaf(number)
        break
      }
      case 'boolean':
        if (isFlag(node)) return leaf(flagOf(node))
        break
      case 'any': {
        const inner = schema.role ? exactValue : json
        if (isMap(node)) return this.#readMapping({ value: inner } as Shape, node, field, at)
        if (isSeq(node)) return this.#readList(inner as Shape, node.items as ParsedNode[], field, at)
        // A long id that is compared keeps all its digits, as text.
        const isInexact =
          typeof scalar === 'number' &&
          (!Number.isFinite(scalar) || (schema.role && isLongInteger(text ?? '')))
        return Object.assign(leaf(isInexact ? text : scalar), { spelling: text })
      }
      case 'literal':
        if (schema.literal === (flagOf(node) ?? scalar)) return leaf(schema.literal)
        break
      case 'lazy':
        return leaf(new Unread(this.document, node as ParsedNode))
      case 'union': {
        const option = optionFor(schema, node)
        if (option) return this.read(option, node, field, at)
        break
      }
      case 'array':
        if (isSeq(node)) return this.#readList(schema.item, node.items as ParsedNode[], field, at)
        if (isNothing(node)) return this.#readList(schema.item, [], field, at)
        if (text !== undefined && !schema.item.entries)
          return this.#readList(schema.item, [node], field, at, true)
        break
      default:
        if (isMap(node) || isNothing(node)) return this.#readMapping(schema, node, field, at)
    }
    return this.#refuse(
      at,
      field,
      `must be ${wanted(schema)}, but is ${describe(node)}${hintFor(schema, node)}`,
    )
  }

  /** `alone` when one text stands for the whole list. */
  #readList(item: Shape, nodes: (ParsedNode | null)[], field: string, at: Place, alone = false): Value {
    const inCheck = this.#around.some(holdsChecks)
    const read = nodes.map((node, index) => {
      const itemAt = node ? this.document.placeOf(node) : at
      const joined = inCheck && isScalar(node) && joinedItems(this.document, node, alone)
      if (joined) return this.#refuse(itemAt, field, joined)
      return this.read(item, node, `${field}[${index}]`, itemAt, alone)
    })
    const items = read.filter((value) => value !== undefined)
    const children = new Map(items.map((value, index) => [String(index), value]))
    const list = new Value(
      items.map(({ value }) => value),
      at,
      field,
      children,
    )
    if (items.length < read.length) list.markReported()
    return list
  }

  #readMapping(schema: Shape, node: ParsedNode | null, field: string, at: Place): Value | undefined {
    const known = schema.entries ?? {}
    const emptyIsAbsent = schema.entries && !holdsChecks(schema)
    const children = new Map<string, Value>()
    const reported: string[] = []
    const extras: Extra[] = []
    let hasBadEntry = false
    const entries = entriesOf(this.document, node, (culprit, complaint) => {
      hasBadEntry = true
      this.#refuse(this.document.placeOf(culprit), field, complaint)
    })
    this.#around.push(schema)
    for (const [key, { key: keyNode, node: written }] of entries) {
      const keyAt = this.document.placeOf(keyNode)
      const child = resolved(this.document, written)
      const entry = schema.entries ? (Object.hasOwn(known, key) ? known[key] : undefined) : schema.value
      if (entry && (emptyIsAbsent || entry.wrapped?.type === 'picklist') && isEmpty(child)) continue
      if (!entry) {
        if (!key.startsWith('x-')) extras.push({ value: key, at: keyAt, inner: keysWithin(written) })
        continue
      }
      const value = this.read(entry.wrapped ?? entry, child, field ? `${field}.${key}` : key, keyAt)
      if (value) children.set(key, Object.assign(value, { keyAt }))
      else reported.push(key)
    }
    this.#around.pop()
    for (const extra of schema.type === 'strict_object' ? extras : []) {
      hasBadEntry = true
      reported.push(...this.#refuseKey(extra, schema, field))
    }
    const missing = requiredKeys(schema).filter((key) => !children.has(key))
    for (const key of missing.filter((name) => !reported.includes(name))) {
      this.#refuse(at, field, `needs ${key}: ${wanted(known[key] as Shape)}`)
    }
    if (missing.length > 0) return undefined
    const plain = Object.fromEntries([...children].map(([key, { value }]) => [key, value]))
    const mapping = new Value(plain, at, field, children)
    if (extras.length > 0) mapping.extras = extras
    if (hasBadEntry || reported.length > 0) mapping.markReported(...reported)
    return mapping
  }

  /** Returns the keys that may have been meant. */
  #refuseKey({ value: key, at }: Located<string>, schema: Shape, field: string): string[] {
    const { meant, advice } = guessKey(key, schema, this.#around.at(-1))
    const allowed = Object.keys(schema.entries).join(', ')
    this.diagnostics.error(at, `unknown key ${quote(key)} in ${field}.${advice} Allowed here: ${allowed}`)
    return meant
  }
}

export function readYaml<T>(
  schema: v.GenericSchema<T>,
  { document, node }: { document: YamlDocument; node?: ParsedNode },
  diagnostics: Diagnostics,
): Value<T> | undefined {
  const start = node ?? document.root
  const at = document.placeOf(start)
  return new Reader(document, diagnostics).read(schema as Shape, start, '', at) as Value<T> | undefined
}

/** Gives undefined once it has reported why the file cannot be read. */
export function readYamlFile<T>(
  schema: v.GenericSchema<T>,
  file: string,
  diagnostics: Diagnostics,
): Value<T> | undefined {
  const document = openYaml(file, diagnostics)
  return document && readYaml(schema, { document }, diagnostics)
}
