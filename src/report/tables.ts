// A table as data, and its layout for a terminal and in Markdown.
import { oneLine } from '../system/text.js'
import { whole } from './figures.js'
import { fitting, inline, tableHead, tableRow } from './markdown-text.js'

/** `raw` is the user's or the agent's text, which a format must keep from being read as markup. */
export type Cell = string | { raw: string }

export interface Table {
  title: string
  columns: string[]
  rows: Cell[][]
}

export function cellText(cell: Cell): string {
  return typeof cell === 'string' ? cell : cell.raw
}

export function alignedTable({ columns, rows }: Omit<Table, 'title'>): string {
  const lines = [columns, ...rows].map((row) => row.map((cell) => oneLine(cellText(cell))))
  const widths = columns.map((_, column) =>
    lines.reduce((most, line) => Math.max(most, line[column]?.length ?? 0), 0),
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
  const lines = rows.map((row) =>
    tableRow(row.map((cell) => (typeof cell === 'string' ? cell : inline(cell.raw, 600)))),
  )
  const kept = fitting(lines, room)
  const rest = kept.length < lines.length ? `\n\n… and ${whole(lines.length - kept.length)} more.` : ''
  return [tableHead(columns), ...kept].join('\n') + rest
}
