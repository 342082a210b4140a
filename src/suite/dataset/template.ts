// A case with {{columns}} in it. It is walked once, and each row then builds only the nodes that differ.
import { isMap, isScalar, isSeq, type ParsedNode } from 'yaml'
import { regex } from '../../checks/fields.js'
import { fillAs, SCHEMA_PATTERN } from '../../checks/fill.js'
import type { Json } from '../../system/json.js'
import type { Located, Problem } from '../../system/place.js'
import { adviceOnForeign, FOREIGN_PLACEHOLDER } from '../../system/placeholders.js'
import type { Diagnostics } from '../diagnostics.js'
import { caseSchema } from '../schema/case.js'
import { listAt, mappingAt, scalarAt } from '../yaml/build.js'
import { resolved, soundEntriesOf, spelling, type YamlDocument } from '../yaml/nodes.js'
import type { Shape } from '../yaml/shape.js'
import { type Slip, slipIn } from '../yaml/slips.js'
import { Value } from '../yaml/value.js'
import { type Cell, entryOf, nodeOf, readerOf, textOf } from './cells.js'
import { itemsIn, looksLikeRegex, slipOfCell, slipOfRegex, type Use, useOf } from './filters.js'

/** One row, as the template asks for it. */
export interface Filling {
  diagnostics: Diagnostics
  cell(name: string): Cell | undefined
  /** The name that a capture has in this row. */
  capture(name: string): string
}

/** The nodes that take a node's place in one row: none for an empty cell, several for a list among a list's items. */
type Filler = (row: Filling) => (ParsedNode | null)[]

const PLACEHOLDER = /\{\{([^{}\n]+)\}\}/g
const REGEX = regex as unknown as Shape
const WHOLE = /^\{\{([^{}\n]+)\}\}$/

// These tell fields by their path in the case.
const IN_CHECK = /^(expect|judges?)\b(?!.*\.(with|args\[))|\.post_condition\b/
const TEMPLATED = /^judges?(\[\d+\])?\.engine\.(custom|model)\./
const OPTIONAL_ITEM = /^(tags|input\.(.+\.)?attachments)\[\d+\]$/
const CAPTURE_NAME = /\.capture\[\d+\]\.variable$/

/** An empty list or mapping has nothing in it, but the text `[]` may be an answer. */
function isBlank(cell: Cell | undefined): boolean {
  return (typeof cell?.value === 'string' ? /^\s*$/ : /^(\[\]|\{\})?$/).test(textOf(cell))
}

/** A check's text with `{column}` in it stays as it is, and has the cell as its second reading. */
function fillerOfForeign(node: ParsedNode, text: string, schema: Shape | undefined): Filler | undefined {
  const found = [...text.matchAll(FOREIGN_PLACEHOLDER)]
  if (found.length === 0) return undefined
  return (row) => {
    const cellOf = (name = ''): string | undefined => textOf(row.cell(name)).trim() || undefined
    const [written, name = ''] = found.find((each) => cellOf(each[1])) ?? []
    if (!written) return [node]
    const reader = readerOf(schema, node)
    const meant = fillAs(reader, text.replace(FOREIGN_PLACEHOLDER, '{{$1}}'), cellOf)
    const slip: Slip = { texts: [meant], advice: adviceOnForeign(written, name) }
    return [Object.assign(scalarAt(node, text), { slip })]
  }
}

export class CaseTemplate {
  /** Each `{{name}}`, where it stands. */
  readonly uses: Located<string>[] = []
  /** What is wrong with the template, whatever the rows have. */
  readonly faults: Problem[] = []
  readonly captures = new Set<string>()
  readonly #fill: Filler

  constructor(
    private readonly document: YamlDocument,
    root: ParsedNode,
  ) {
    this.#fill = this.#compile(root, caseSchema as unknown as Shape, '') ?? (() => [root])
  }

  fill(row: Filling): ParsedNode {
    return this.#fill(row)[0] as ParsedNode
  }

  /** Gives undefined for a node that is the same in every row. */
  #compile(source: ParsedNode | null, schema: Shape | undefined, field: string): Filler | undefined {
    const node = resolved(this.document, source)
    if (isScalar(node)) return this.#compileText(node, SCHEMA_PATTERN.test(field) ? REGEX : schema, field)
    const reader = readerOf(schema, node)
    if (isSeq(node)) return this.#compileList(node, reader?.type === 'any' ? reader : reader?.item, field)
    return isMap(node) ? this.#compileMapping(node, reader, field) : undefined
  }

  #compileList(
    node: ParsedNode & { items: unknown[] },
    item: Shape | undefined,
    field: string,
  ): Filler | undefined {
    const items = node.items as ParsedNode[]
    const fillers = items.map((each, index) => this.#compile(each, item, `${field}[${index}]`))
    if (!fillers.some(Boolean)) return undefined
    return (row) => [
      listAt(
        node,
        items.flatMap((each, index) => fillers[index]?.(row) ?? [each]),
      ),
    ]
  }

  #compileMapping(node: ParsedNode, schema: Shape | undefined, field: string): Filler | undefined {
    const entries = [...(soundEntriesOf(this.document, node) ?? [])].map(([name, { key, node: value }]) => {
      const entry = entryOf(schema, name)
      const inner = field ? `${field}.${name}` : name
      const fillKey = schema?.entries
        ? undefined
        : this.#compileText(resolved(this.document, key) as ParsedNode, schema?.key, inner, true)
      return { key, value, fillKey, fillValue: entry && this.#compile(value, entry, inner) }
    })
    if (!entries.some(({ fillKey, fillValue }) => fillKey ?? fillValue)) return undefined
    return (row) => {
      const filled = entries.flatMap(({ key, value, fillKey, fillValue }) =>
        (fillValue?.(row) ?? [value]).map((each) => ({ key: fillKey?.(row)[0] ?? key, node: each })),
      )
      return [mappingAt(node, filled)]
    }
  }

  #compileText(
    node: ParsedNode,
    schema: Shape | undefined,
    field: string,
    isKey = false,
  ): Filler | undefined {
    const text = isScalar(node) ? spelling(node) : ''
    if (CAPTURE_NAME.test(field)) {
      this.captures.add(text)
      return (row) => [scalarAt(node, row.capture(text))]
    }
    const uses = [...text.matchAll(PLACEHOLDER)].map((match) => useOf(match[1] as string))
    const [first] = uses
    if (!first) return IN_CHECK.test(field) && !isKey ? fillerOfForeign(node, text, schema) : undefined
    const at = this.document.placeOf(node)
    this.uses.push(...uses.map(({ name }) => ({ value: name, at })))
    const reader = readerOf(schema, scalarAt(node, text))
    const inCheck = IN_CHECK.test(field)
    const isWhole = WHOLE.test(text) && !isKey && !TEMPLATED.test(field)
    const isAlone = (schema?.wrapped ?? schema)?.type === 'array'
    const isInList = isWhole && (isAlone || field.endsWith(']'))
    const isRegex = reader?.role === 'regex'
    const typed = inCheck && isScalar(node) ? slipIn(this.document, node, isAlone) : undefined
    const refuse = (why: string): number => this.faults.push({ message: `${field}: ${why}`, at })
    if (!isRegex && uses.some(({ filter }) => filter === 'regex'))
      refuse('| regex is for a field that takes a regex, such as those of output_matches')
    if (!isInList && uses.some(({ filter }) => filter === 'list'))
      refuse('| list is for a placeholder that is a whole list, or a whole item of one')

    const fill = (
      row: Filling,
      source: string,
      isRaw = (use: Use): boolean => use.filter === 'regex',
    ): string => this.#fillText(row, source, reader, field, isRaw)

    const slipOf = (row: Filling): Slip | null | undefined => {
      const cellOf = ({ name }: Use): string => textOf(row.cell(name))
      const isUnsaid = (use: Use): boolean => !use.filter && isRegex && looksLikeRegex(cellOf(use))
      const unsaid = uses.find(isUnsaid)
      if (unsaid)
        return slipOfRegex(
          unsaid.name,
          fill(row, text, (use) => use.filter === 'regex' || isUnsaid(use)),
        )
      if (typed) return { ...typed, texts: typed.texts?.map((each) => fill(row, each)) }
      if (uses.every(({ filter }) => filter === 'text')) return null
      const isOneText = isWhole && !first.filter && typeof row.cell(first.name)?.value === 'string'
      return isOneText ? slipOfCell(first.name, cellOf(first), isInList, isRegex) : undefined
    }

    const nodesOf = (row: Filling, cells: (Cell | undefined)[]): ParsedNode[] => {
      const [cell] = cells
      if (first.filter === 'list' && isInList && typeof cell?.value === 'string') {
        const items = itemsIn(cell.value).map((item) => nodeOf(new Value(item, at, field), reader, node))
        return isAlone ? [listAt(node, items)] : items
      }
      if (first.filter === 'regex' && isInList && Array.isArray(cell?.value)) {
        const items = cell.value.map((item) => scalarAt(node, String(item)))
        return isAlone ? [listAt(node, items)] : items
      }
      const isCell = isWhole && cells.length === 1 && first.filter !== 'regex'
      const nodes = (isCell && this.#fillWhole(node, cell, schema, field)) || [
        scalarAt(node, fill(row, text)),
      ]
      const slip = inCheck ? slipOf(row) : undefined
      return slip === undefined ? nodes : nodes.map((each) => Object.assign(each, { slip }))
    }

    return (row) => {
      const names = uses.map(({ name }) => name)
      const cells = names.filter((name) => !this.captures.has(name)).map(row.cell)
      // JSON can say that the value to compare with is null or empty. A spreadsheet cannot.
      const isValue = isWhole && cells[0] && reader?.type === 'any'
      const isEmpty = (cell: Cell | undefined): boolean =>
        isBlank(cell) || (first.filter === 'list' && itemsIn(textOf(cell)).length === 0)
      if (inCheck && cells.length === names.length && !isValue && cells.every(isEmpty)) {
        row.diagnostics.error(
          at,
          `${field} is left empty, since the row has nothing in ${names.join(' or ')}`,
        )
        return [scalarAt(node, 'empty')]
      }
      if (field.startsWith('input.') && !isWhole && cells.length > 0 && cells.every(isBlank))
        row.diagnostics.warn(at, `${field} has a gap, since the row has nothing in ${names.join(' or ')}`)
      return nodesOf(row, cells)
    }
  }

  /** Gives undefined where the cell goes in as text. */
  #fillWhole(
    node: ParsedNode,
    cell: Cell | undefined,
    schema: Shape | undefined,
    field: string,
  ): ParsedNode[] | undefined {
    const { type } = schema?.wrapped ?? schema ?? {}
    const isItem = field.endsWith(']') && type !== 'any'
    if (type !== 'any' && isBlank(cell) && (type !== 'string' || OPTIONAL_ITEM.test(field))) return []
    if (!cell) return undefined
    if (isItem && Array.isArray(cell.value))
      return (cell as Value<Json[]>).items().map((each) => nodeOf(each, schema, node))
    const isStructure = typeof cell.value === 'object' && cell.value !== null
    return type === 'string' && isStructure && !IN_CHECK.test(field)
      ? undefined
      : [nodeOf(cell, schema, node)]
  }

  /** `isRaw` picks the cells that go into a regex as regexes. Any other stays plain text, whatever reads it. */
  #fillText(
    row: Filling,
    text: string,
    reader: Shape | undefined,
    field: string,
    isRaw: (use: Use) => boolean,
  ): string {
    const columns = new Set<string>()
    const prepared = text.replace(PLACEHOLDER, (whole, written: string) => {
      const use = useOf(written)
      if (this.captures.has(use.name)) return `{{${row.capture(use.name)}}}`
      if (isRaw(use)) return whole === text ? textOf(row.cell(use.name)) : `(?:${textOf(row.cell(use.name))})`
      columns.add(written)
      return whole
    })
    return fillAs(reader, prepared, (written) => {
      if (!columns.has(written)) return undefined
      const value = textOf(row.cell(useOf(written).name))
      return TEMPLATED.test(field) ? value.replaceAll('${', () => '$${') : value
    })
  }
}
