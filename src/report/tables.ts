// A table as data, and its layout for a terminal and in Markdown.
import { oneLine } from '../system/text.js'
import { whole } from './figures.js'
import { fitting, inline, tableHead, tableRow } from './markdown-text.js'

/** `raw` is the user's or the agent's text, which a format must keep from being read as markup. An `aside` is set in brackets, or smaller. */
export type Cell = string | { raw: string } | { text: string; aside: string }

export interface Table {
  title: string
  columns: Cell[]
  rows: Cell[][]
}

export function cellText(cell: Cell): string {
  if (typeof cell === 'string') return cell
  return 'raw' in cell ? cell.raw : `${cell.text} (${cell.aside})`
}

export function alignedTable({ columns, rows }: Omit<Table, 'title'>): string {
  const lines = [columns, ...rows].map((row) => row.map((cell) => oneLine(cellText(cell))))
  // A line of one cell is a remark, and widens no column.
  const widths = columns.map((_, column) =>
    lines.reduce((most, line) => Math.max(most, line.length > 1 ? (line[column]?.length ?? 0) : 0), 0),
  )
  return lines
    .map((line) =>
      line
        .map((cell, column) => cell.padEnd(Number(widths[column]) + 2))
        .join('')
        .trimEnd(),
    )
    .join('\n')
}

/** The rows that fit in `room` bytes. */
export function markdownTable({ columns, rows }: Omit<Table, 'title'>, room: number): string {
  const safe = (row: Cell[]): string[] =>
    row.map((cell) => (typeof cell === 'object' && 'raw' in cell ? inline(cell.raw, 600) : cellText(cell)))
  const lines = rows.map((row) => tableRow(safe(row)))
  const kept = fitting(lines, room)
  const rest = kept.length < lines.length ? `\n\n… and ${whole(lines.length - kept.length)} more.` : ''
  return [tableHead(safe(columns)), ...kept].join('\n') + rest
}

/** Each table under its title, with an equal share of `room` bytes. */
export function markdownTables(tables: Table[], room: number): string[] {
  return tables.map((table) => `### ${table.title}\n\n${markdownTable(table, room / tables.length)}`)
}
