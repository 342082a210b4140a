import type { Json } from '../../system/json.js'
import type { Place } from '../../system/place.js'
import type { Value } from '../yaml/value.js'

export type Cell = Value<Json>

export interface TableRow {
  /** By column. A spreadsheet's empty cell is left out. */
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
}
