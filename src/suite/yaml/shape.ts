// What a valibot schema says about the YAML that it takes.
import type * as v from 'valibot'
import { isMap, isScalar, isSeq, type ParsedNode } from 'yaml'
import type { Role } from '../../checks/fields.js'
import { nearest } from '../../system/spelling.js'
import { flagOf, isFlag, numberOf, spelling } from './nodes.js'

export interface Shape extends v.GenericSchema {
  role?: Role
  wrapped: Shape
  item: Shape
  key: Shape
  value: Shape
  entries: Record<string, Shape>
  options: unknown[]
  literal: unknown
  pipe?: { type: string; metadata?: { holdsChecks?: boolean } }[]
}

const WANTED: Record<string, string> = {
  string: 'text',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  any: 'one value',
}

export function wanted(schema: Shape): string {
  if (schema.type === 'picklist') return schema.options.join(' or ')
  if (schema.type === 'literal') return String(schema.literal)
  if (schema.type === 'union') return (schema.options as Shape[]).map(wanted).join(', or ')
  return (
    WANTED[schema.type] ??
    (schema.entries ? `a mapping of ${Object.keys(schema.entries).join(', ')}` : 'a mapping')
  )
}

/** The types of schema that can take a node, the most exact first. */
function typesFor(node: ParsedNode | null): string[] {
  if (isMap(node)) return ['strict_object', 'object', 'record', 'lazy']
  if (isSeq(node)) return ['array']
  const isNumber = isScalar(node) && Number.isFinite(node.value)
  const exact = ['literal', 'picklist', isFlag(node) ? 'boolean' : '', isNumber ? 'number' : '']
  return [...exact, 'any', 'string', numberOf(node) === undefined ? '' : 'number']
}

/** The option of a union that a node is meant for, by the node's kind. There, `any` stands for any scalar. */
export function optionFor(union: Shape, node: ParsedNode | null): Shape | undefined {
  const takes = (option: Shape, type: string): boolean => {
    if (option.type === 'union') return (option.options as Shape[]).some((inner) => takes(inner, type))
    if (option.type !== type) return false
    if (type === 'literal') return isScalar(node) && option.literal === (flagOf(node) ?? node.value)
    return type !== 'picklist' || (isScalar(node) && option.options.includes(spelling(node)))
  }
  const options = union.options as Shape[]
  const option = typesFor(node)
    .map((type) => options.find((each) => takes(each, type)))
    .find(Boolean)
  const asText = option && isTextWithColon(option, node) && options.find(({ type }) => type === 'string')
  return asText || option
}

/** YAML reads `Says: hello` as a mapping of one key, which is then like none of the keys that the schema knows. */
function isTextWithColon({ entries }: Shape, node: ParsedNode | null): boolean {
  const [only, another] = isMap(node) ? node.items : []
  if (!entries || !only || another || !isScalar(only.key)) return false
  const key = spelling(only.key)
  return /^\p{Lu}|\s/u.test(key) && !nearest(key, Object.keys(entries))
}

export function requiredKeys({ entries = {} }: Shape): string[] {
  return Object.keys(entries).filter((key) => entries[key]?.type !== 'optional')
}

export function holdsChecks(schema: Shape): boolean {
  return schema.pipe?.some((action) => action.metadata?.holdsChecks) ?? false
}

function entriesOf(schema: Shape): Record<string, Shape> {
  const inner = schema.wrapped ?? schema.item
  return inner ? entriesOf(inner) : (schema.entries ?? {})
}

/** The shortest ways from the schema down to a mapping that has the key. */
export function homesOf(key: string, schema: Shape): string[][] {
  let level = [{ path: [] as string[], entries: entriesOf(schema) }]
  while (level.length > 0) {
    level = level.flatMap(({ path, entries }) =>
      Object.entries(entries).map(([name, entry]) => ({ path: [...path, name], entries: entriesOf(entry) })),
    )
    const homes = level.filter(({ entries }) => Object.hasOwn(entries, key))
    if (homes.length > 0) return homes.map(({ path }) => path)
  }
  return []
}

/** Gives the keys of the schema that an unknown key may stand for, and advice to go with them. */
export function guessKey(key: string, schema: Shape, parent?: Shape): { meant: string[]; advice: string } {
  const known = Object.keys(schema.entries)
  const homes = homesOf(key, schema)
  const likely = nearest(key, known)
  if (homes.length > 0) {
    const where = homes.map((path) => path.join('.')).join(' or ')
    return { meant: homes.map(([first]) => first as string), advice: ` It belongs under ${where}.` }
  }
  if (parent?.entries && Object.hasOwn(parent.entries, key)) {
    return { meant: [], advice: ' It belongs one level up: indent it less.' }
  }
  // `contains` for `must_contain`, or `must_contain` for `must_contain_all`.
  const stem = key.toLowerCase().replace(/s$/, '')
  const guess = likely ?? known.find((name) => stem.length >= 4 && name.includes(stem))
  return guess ? { meant: [guess], advice: ` Did you mean "${guess}"?` } : { meant: [], advice: '' }
}
