// A case with {{columns}} in it. It is walked once, and each row then builds only the nodes that differ.
import { isMap, isScalar, isSeq, type ParsedNode } from 'yaml'
import { regex } from '../../checks/fields.js'
import { fillAs, SCHEMA_PATTERN } from '../../checks/fill.js'
import type { Json } from '../../system/json.js'
import type { Located } from '../../system/place.js'
import { quote } from '../../system/text.js'
import type { Diagnostics } from '../diagnostics.js'
import { caseSchema } from '../schema/case.js'
import { listAt, mappingAt, scalarAt } from '../yaml/build.js'
import { resolved, soundEntriesOf } from '../yaml/entries.js'
import { spelling, type YamlDocument } from '../yaml/nodes.js'
import type { Shape } from '../yaml/shape.js'
import type { Value } from '../yaml/value.js'
import type { Cell } from './cells.js'
import { entryOf, nodeOf, readerOf, textOf } from './cells.js'

/** One row, as the template asks for it. */
export interface Filling {
  diagnostics: Diagnostics
  textOnly: boolean
  cell(name: string): Cell | undefined
  /** The name that a capture has in this row. */
  capture(name: string): string
}

/** The nodes that take a node's place in one row: none for an empty cell, several for a list among a list's items. */
type Filler = (row: Filling) => (ParsedNode | null)[]

const PLACEHOLDER = /\{\{([^{}\n]+)\}\}/g
const REGEX = regex as unknown as Shape
const WHOLE = /^\{\{([^{}\n]+)\}\}$/

// Fields, by their path in the case.
const IN_CHECK = /^(expect|judges?)\b(?!.*\.(with|args\[))|\.post_condition\b/
const FORBIDS = /\.failure\[|[._]not(_|\b)/
const TEMPLATED = /^judges?(\[\d+\])?\.engine\.(custom|model)\./
const CAPTURE_NAME = /\.capture\[\d+\]\.variable$/

/** An empty list or mapping has nothing in it, but the text `[]` may be an answer. */
function isBlank(cell: Cell | undefined): boolean {
  return (typeof cell?.value === 'string' ? /^\s*$/ : /^(\[\]|\{\})?$/).test(textOf(cell))
}

export class CaseTemplate {
  /** Each `{{name}}`, where it stands. */
  readonly uses: Located<string>[] = []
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

  /** Undefined for a node that is the same in every row. */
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
        (fillValue?.(row) ?? [value]).map((each): [ParsedNode, ParsedNode | null] => [
          fillKey?.(row)[0] ?? key,
          each,
        ]),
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
    const names = [...text.matchAll(PLACEHOLDER)].map((match) => (match[1] as string).trim())
    if (names.length === 0) return undefined
    const at = this.document.placeOf(node)
    this.uses.push(...names.map((value) => ({ value, at })))
    const reader = readerOf(schema, scalarAt(node, text))
    const inCheck = IN_CHECK.test(field)
    const isWhole = WHOLE.test(text) && !isKey && !TEMPLATED.test(field)
    return (row) => {
      const cells = names.filter((name) => !this.captures.has(name)).map(row.cell)
      const [cell] = cells
      // JSON can say that the value to compare with is null or empty. A spreadsheet cannot.
      const isValue = isWhole && cell && reader?.type === 'any'
      if (inCheck && cells.length === names.length && !isValue && cells.every(isBlank)) {
        row.diagnostics.error(
          at,
          `${field} is left empty, since the row has nothing in ${names.join(' or ')}`,
        )
        return [scalarAt(node, 'empty')]
      }
      if (field.startsWith('input.') && !isWhole && cells.length > 0 && cells.every(isBlank))
        row.diagnostics.warn(at, `${field} has a gap, since the row has nothing in ${names.join(' or ')}`)
      if (isWhole && cells.length === 1) {
        if (cell && inCheck) this.#warnOfText(row, { value: textOf(cell), at }, reader, field)
        const whole = this.#fillWhole(node, cell, schema, field)
        if (whole) return whole
      }
      return [scalarAt(node, this.#fillText(row, text, reader, field))]
    }
  }

  /** Undefined where the cell goes in as text. */
  #fillWhole(
    node: ParsedNode,
    cell: Cell | undefined,
    schema: Shape | undefined,
    field: string,
  ): ParsedNode[] | undefined {
    const { type } = schema?.wrapped ?? schema ?? {}
    const isItem = field.endsWith(']') && type !== 'any'
    if (type !== 'any' && isBlank(cell) && (type !== 'string' || (isItem && field.startsWith('tags'))))
      return []
    if (!cell) return undefined
    if (isItem && Array.isArray(cell.value))
      return (cell as Value<Json[]>).items().map((each) => nodeOf(each, schema, node))
    const isStructure = typeof cell.value === 'object' && cell.value !== null
    return type === 'string' && isStructure && !IN_CHECK.test(field)
      ? undefined
      : [nodeOf(cell, schema, node)]
  }

  #fillText(row: Filling, text: string, reader: Shape | undefined, field: string): string {
    const renamed = text.replace(PLACEHOLDER, (whole, name: string) =>
      this.captures.has(name) ? `{{${row.capture(name)}}}` : whole,
    )
    const captured = [...this.captures].map(row.capture)
    return fillAs(reader, renamed, (name) => {
      if (captured.includes(name.trim()) || name.includes('\n')) return undefined
      const value = textOf(row.cell(name.trim()))
      return TEMPLATED.test(field) ? value.replaceAll('${', () => '$${') : value
    })
  }

  /** A cell that its writer may take for more than text, where the check would then hold by accident. */
  #warnOfText(row: Filling, { value, at }: Located<string>, reader: Shape | undefined, field: string): void {
    if (row.textOnly && value !== value.trim())
      row.diagnostics.warn(at, `${field} looks for ${quote(value)}, with the space around it`)
    if (reader === REGEX && /\(\?[imsU]+\)|\\[bdsw]|\.[*+]/.test(value))
      row.diagnostics.warn(at, `${field} looks for the cell as plain text, and not as a regex`)
    if (row.textOnly && reader?.type === 'string' && FORBIDS.test(field) && /^\[\s*(["'].*)?\]$/s.test(value))
      row.diagnostics.warn(at, `${field} looks for the one text ${value}. For a list, use a .jsonl file`)
  }
}
