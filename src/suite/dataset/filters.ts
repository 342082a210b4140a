// `{{column | regex}}`, `| list` and `| text` say how a cell is meant. A cell in a check that has no filter, and may be
// meant as more than one plain text, gets that as its second reading.

import { parseJsonOrUndefined } from '../../system/json.js'
import { escapeRegex } from '../../system/regex.js'
import { quote } from '../../system/text.js'
import { isOneText, type Slip, withoutScraps } from '../yaml/slips.js'

/** What stands between the braces. */
export interface Use {
  name: string
  filter?: 'regex' | 'list' | 'text'
}

export function useOf(written: string): Use {
  const [, name = written, filter] = /^(.*?)\|\s*(regex|list|text)\s*$/.exec(written) ?? []
  return { name: name.trim(), filter: filter as Use['filter'] }
}

/** A cell's items: those of a JSON list, or its parts between commas, semicolons and line breaks. */
export function itemsIn(cell: string): string[] {
  const data = parseJsonOrUndefined(
    cell.replace(/^\s*\[\s*'.*'\s*\]\s*$/s, (list) => list.replaceAll("'", '"')),
  )
  const items = Array.isArray(data) ? data.map(String) : cell.split(/[,;\n，、；]/)
  return items.map((item) => item.trim()).filter(Boolean)
}

export function looksLikeRegex(cell: string): boolean {
  return /\(\?|\\[bdswBDSWp.]|\.[*+?]|\[.+\]|\S\|\S|\{\d+(,\d*)?\}|^\^|\S\$$/.test(cell)
}

export function slipOfRegex(name: string, regex: string): Slip {
  const advice = `The cell of ${name} is looked for as plain text. If it is a regex, write {{${name} | regex}}. If not, write {{${name} | text}}`
  return { regex, advice }
}

/** Reads a cell that is a whole text of a check. `isInList` is true when several texts could take its place. */
export function slipOfCell(
  name: string,
  cell: string,
  isInList: boolean,
  isInRegex: boolean,
): Slip | undefined {
  // The comma of 1,000 parts no items.
  const isListed = isInList && !isOneText(cell) && !/^\D*\d{1,3}(,\d{3})+[^,;\n]*$/.test(cell)
  const items = isListed
    ? withoutScraps(itemsIn(cell)).flatMap((item) => item.replace(/^\[|\]$/g, '') || [])
    : [cell.trim()]
  if (items.length === 0 || (items.length === 1 && (items[0] === cell || `[${items[0]}]` === cell)))
    return undefined
  const fix = isListed ? `write {{${name} | list}}` : 'take the space out of the cell'
  const advice = `The cell of ${name} is the one text ${quote(cell)}. If ${items.map(quote).join(', ')} is meant, ${fix}. If not, write {{${name} | text}}`
  return { texts: isInRegex ? items.map(escapeRegex) : items, advice }
}
