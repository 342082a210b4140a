// A table as a spreadsheet saves it.
import { type CsvError, type Options, parse } from 'csv-parse/sync'
import { LIMITS } from '../../system/limits.js'
import { count, quote } from '../../system/text.js'
import type { Diagnostics } from '../diagnostics.js'
import { Value } from '../yaml/value.js'
import { columnNamed, type Table, type TableRow } from './cells.js'

/** How many rows a title and notes may take above the header. */
const MOST_TITLE_ROWS = 20

interface CsvRecord {
  cells: string[]
  line: number
}

interface Layout {
  delimiter: string
  header: CsvRecord
  /** Scores are compared item by item, and the highest is the file's layout. */
  score: number[]
}

/** The first `most` records that have something in them, and the line of a quote that is never closed. */
function recordsOf(
  text: string,
  options: Options,
  most: number,
): { records: CsvRecord[]; openQuote?: number } {
  const records: CsvRecord[] = []
  const enough = new Error('enough records')
  let line = 1
  const keep = (cells: string[], { lines }: { lines: number }): null => {
    if (cells.some((cell) => cell.trim()) && records.push({ cells, line }) === most) throw enough
    line = lines + 1
    return null
  }
  try {
    parse(text, { ...options, relax_column_count: true, relax_quotes: true, on_record: keep })
  } catch (error) {
    if (error === enough) return { records }
    if (!/QUOTE/.test((error as CsvError).code)) throw error
    return { records, openQuote: line }
  }
  return { records }
}

function widthOf({ cells }: CsvRecord): number {
  return cells.findLastIndex((cell) => cell.trim()) + 1
}

function namesOf({ cells }: CsvRecord): string[] {
  return cells.map((cell) => cell.trim())
}

/** The header is the first row that has most of the wanted columns. Among equals, the rows below must fit under it. */
function layoutOf(text: string, delimiters: string[], wanted: string[]): Layout | undefined {
  const layouts = delimiters.flatMap((delimiter) => {
    const { records } = recordsOf(text, { delimiter }, MOST_TITLE_ROWS)
    return records.map((header, index): Layout => {
      const names = namesOf(header)
      const found = wanted.filter((name) => columnNamed(names, name) !== undefined).length
      const fits = records.slice(index).every((record) => widthOf(record) <= widthOf(header))
      return { delimiter, header, score: [found, Number(names.filter(Boolean).length > 1), Number(fits)] }
    })
  })
  const byScore = (a: Layout, b: Layout): number =>
    b.score.map((points, index) => points - Number(a.score[index])).find(Boolean) ??
    a.header.line - b.header.line
  return layouts.sort(byScore)[0]
}

function rowOf(file: string, names: string[], record: CsvRecord): TableRow {
  const at = { file, line: record.line, column: 1 }
  const row: TableRow = { cells: new Map(), at }
  for (const [index, cell] of record.cells.entries()) {
    const name = names[index]
    if (name && cell.trim() && !row.cells.has(name)) row.cells.set(name, new Value(cell, at, name))
  }
  if (widthOf(record) > names.length) {
    const counts = `the row has ${count(widthOf(record), 'cell')}, and the header has ${names.length}`
    row.fault = `${counts}. Put "quotes" around a cell that has the separator in it`
  }
  return row
}

/** `wanted` are the columns that will be asked for, which tell the header from a title above it. */
export function readCsv(
  file: string,
  text: string,
  wanted: string[],
  diagnostics: Diagnostics,
): Table | undefined {
  const layout = layoutOf(text, /\.tsv$/i.test(file) ? ['\t', ',', ';'] : [',', ';', '\t', '|'], wanted)
  const { delimiter = ',', header = { cells: [], line: 0 } } = layout ?? {}
  // Typed by hand, as in `country, capital`.
  const trim = header.cells.length > 1 && header.cells.slice(1).every((cell) => cell.startsWith(' '))
  const { records, openQuote } = recordsOf(text, { delimiter, trim }, LIMITS.cases + MOST_TITLE_ROWS + 1)
  if (openQuote) {
    const message =
      'a cell starts with a quote that does not end it. Put "quotes" around the cell, and double those inside'
    return void diagnostics.error({ file, line: openQuote, column: 1 }, message)
  }
  const names = namesOf(records.find(({ line }) => line === header.line) ?? header)
  const twice = wanted
    .map((name) => columnNamed(names, name))
    .find((name) => name && names.indexOf(name) !== names.lastIndexOf(name))
  if (twice)
    return void diagnostics.error(
      { file, line: header.line, column: 1 },
      `two columns have the name ${quote(twice)}`,
    )
  const repeatsHeader = ({ cells }: CsvRecord): boolean =>
    names.length > 1 && names.every((name, index) => name === cells[index]?.trim())
  const rows = records.filter((record) => record.line > header.line && !repeatsHeader(record))
  return {
    columns: [...new Set(names.filter(Boolean))],
    rows: rows.map((record) => rowOf(file, names, record)),
    textOnly: true,
  }
}
