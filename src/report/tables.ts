// A table as data, and its layout for a terminal and in Markdown.
import { oneLine } from '../system/text.js'
import { fitting, inline, prose, tableHead, tableRow } from './markdown-text.js'
import { whole } from './wording.js'

/** `raw` is the user's or the agent's text, which a format must keep from being read as markup, and a `sentence` has such text in it. An `aside` is a 95% interval. */
export type Cell = string | { raw: string } | { sentence: string } | { text: string; aside: string }

export interface Table {
  title: string
  columns: Cell[]
  rows: Cell[][]
}

export function cellText(cell: Cell): string {
  if (typeof cell === 'string') return cell
  if ('sentence' in cell) return cell.sentence
  return 'raw' in cell ? cell.raw : `${cell.text} (${cell.aside})`
}

export function hasAsides({ rows }: Pick<Table, 'rows'>): boolean {
  return rows.flat().some((cell) => typeof cell === 'object' && 'aside' in cell)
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

function cellMarkdown(cell: Cell): string {
  if (typeof cell === 'string' || 'aside' in cell) return cellText(cell)
  return 'raw' in cell ? inline(cell.raw, 600) : prose(cell.sentence)
}

/** The rows that fit in `room` bytes. */
export function markdownTable({ columns, rows }: Omit<Table, 'title'>, room: number): string {
  const safe = (row: Cell[]): string[] => row.map(cellMarkdown)
  const lines = rows.map((row) => tableRow(safe(row)))
  const kept = fitting(lines, room)
  const rest = kept.length < lines.length ? `\n\n… and ${whole(lines.length - kept.length)} more.` : ''
  return [tableHead(safe(columns)), ...kept].join('\n') + rest
}

/** Each table under its title, with an equal share of `room` bytes. */
export function markdownTables(tables: Table[], room: number): string[] {
  return tables.map((table) => {
    const note = hasAsides(table) ? '\n\nIn brackets are the 95% intervals.' : ''
    return `### ${table.title}\n\n${markdownTable(table, room / tables.length)}${note}`
  })
}
