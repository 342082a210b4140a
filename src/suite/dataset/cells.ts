// A dataset's columns and cells. A cell becomes YAML in the form that the schema takes where it is filled in.
import { isScalar, type ParsedNode } from 'yaml'
import { fillAs } from '../../checks/fill.js'
import { isObject, type Json, type JsonObject } from '../../system/json.js'
import type { Place } from '../../system/place.js'
import { listAt, mappingAt, scalarAt } from '../yaml/build.js'
import { optionFor, type Shape } from '../yaml/shape.js'
import type { Value } from '../yaml/value.js'

export type Cell = Value<Json>

export interface TableRow {
  /** The cells are by column. A spreadsheet's empty cell is left out. */
  cells: Map<string, Cell>
  at: Place
  /** Why the row cannot be used. */
  fault?: string
}

export interface Table {
  columns: string[]
  rows: TableRow[]
  /** Whether it is a spreadsheet's, in which every cell is text. */
  textOnly: boolean
  /** For rows from code, these are the files that it imports or names. */
  imports?: string[]
}

function loosely(name: string): string {
  return name
    .normalize('NFKC')
    .trim()
    .toLowerCase()
    .replace(/[\s_-]+/g, ' ')
}

/** The column with this name, or else the one that differs only in letter case and spacing. */
export function columnNamed(columns: string[], name: string): string | undefined {
  if (columns.includes(name)) return name
  const wanted = loosely(name)
  const similar = new Set(columns.filter((column) => loosely(column) === wanted))
  return similar.size === 1 ? [...similar][0] : undefined
}

/** The column that a name means, then the keys that lead into its JSON: `order.items[0].sku`. */
export function pathNamed(columns: string[], name: string): string[] | undefined {
  const whole = columnNamed(columns, name)
  if (whole !== undefined) return [whole]
  const [head = '', ...keys] = name.replace(/\[(\d+)\]/g, '.$1').split('.')
  const column = keys.length > 0 ? columnNamed(columns, head) : undefined
  return column === undefined ? undefined : [column, ...keys]
}

export function cellAt({ cells }: TableRow, [column = '', ...keys]: string[]): Cell | undefined {
  return keys.reduce(
    (cell, key) => (cell as Value<JsonObject> | undefined)?.get(key) as Cell | undefined,
    cells.get(column),
  )
}

/** How a spreadsheet's column says yes and no, besides YAML's own words. */
const MARKS = new Map(Object.entries({ 1: true, y: true, x: true, 是: true, 0: false, n: false, 否: false }))

export function textOf(cell: Cell | undefined): string {
  if (!cell || cell.value === null) return ''
  return typeof cell.value === 'object' ? JSON.stringify(cell.value) : (cell.spelling ?? String(cell.value))
}

export function markOf(cell: Cell | undefined): boolean | undefined {
  const text = textOf(cell).trim().toLowerCase()
  return /^(true|yes|on)$/.test(text) || (/^(false|no|off)$/.test(text) ? false : MARKS.get(text))
}

/** The schema that will read the node: a union's option, or the item's where one text stands for a list. */
export function readerOf(schema: Shape | undefined, node: ParsedNode | null): Shape | undefined {
  if (schema?.wrapped) return readerOf(schema.wrapped, node)
  if (schema?.type === 'union') return readerOf(optionFor(schema, node), node)
  return schema?.type === 'array' && isScalar(node) ? readerOf(schema.item, node) : schema
}

export function entryOf(schema: Shape | undefined, key: string): Shape | undefined {
  if (!schema?.entries) return schema?.type === 'any' ? schema : schema?.value
  return Object.hasOwn(schema.entries, key) ? schema.entries[key] : undefined
}

function scalarOf(cell: Cell, schema: Shape | undefined, at: ParsedNode): ParsedNode {
  const text = textOf(cell)
  const node = scalarAt(at, cell.value, text)
  const reader = readerOf(schema, node)
  if (reader?.type === 'string') return scalarAt(at, text && fillAs(reader, '{{cell}}', () => text))
  if (reader?.type === 'boolean') return scalarAt(at, markOf(cell) ?? text)
  return reader?.type === 'picklist' ? scalarAt(at, text.trim()) : node
}

export function nodeOf(cell: Cell, schema: Shape | undefined, at: ParsedNode): ParsedNode {
  if (Array.isArray(cell.value)) {
    const reader = readerOf(schema, listAt(at, []))
    const item = reader?.type === 'any' ? reader : reader?.item
    return listAt(
      at,
      (cell as Value<Json[]>).items().map((each) => nodeOf(each, item, at)),
    )
  }
  if (!isObject(cell.value)) return scalarOf(cell, schema, at)
  const reader = readerOf(schema, mappingAt(at, []))
  const entries = (cell as Value<JsonObject>).entries() as [string, Cell][]
  return mappingAt(
    at,
    entries.map(([key, each]) => ({ key: scalarAt(at, key), node: nodeOf(each, entryOf(reader, key), at) })),
  )
}
