// The rows of a dataset, from a file of any kind or from a list in place.
import { extname } from 'node:path'
import { isMap, isSeq, type ParsedNode } from 'yaml'
import { json } from '../../checks/fields.js'
import { isObject, type Json, type JsonObject } from '../../system/json.js'
import { LIMITS } from '../../system/limits.js'
import type { Place } from '../../system/place.js'
import { count } from '../../system/text.js'
import { isCode, readCode } from '../code/load.js'
import type { LoadContext } from '../context.js'
import type { Diagnostics } from '../diagnostics.js'
import { requirePath } from '../paths.js'
import { documentOf } from '../yaml/build.js'
import { parseDocument, readYamlText, startOfFile, type YamlDocument } from '../yaml/document.js'
import { strictJson } from '../yaml/json.js'
import { readYaml } from '../yaml/reader.js'
import type { Value } from '../yaml/value.js'
import type { Cell, Table, TableRow } from './cells.js'

const KINDS = ['.csv', '.tsv', '.jsonl', '.ndjson', '.json', '.yaml', '.yml']

function isTooLong(rows: number, at: Place, diagnostics: Diagnostics): boolean {
  if (rows > LIMITS.cases)
    diagnostics.error(at, `the dataset is over the limit of ${count(LIMITS.cases, 'row')}`)
  return rows > LIMITS.cases
}

function rowOf(item: Cell): TableRow {
  if (!isObject(item.value))
    return { cells: new Map(), at: item.at, fault: 'a row must be a mapping of columns to values' }
  return { cells: new Map((item as Value<JsonObject>).entries() as [string, Cell][]), at: item.at }
}

/** The list itself, or the one list of a mapping such as `{"rows": [...]}`. */
function listIn(node: ParsedNode): ParsedNode | undefined {
  if (!isMap(node)) return node
  const lists = node.items
    .map(({ value }) => value)
    .filter((value) => isSeq(value) && value.items.every(isMap))
  return lists.length === 1 ? (lists[0] as ParsedNode) : undefined
}

export function readList(
  document: YamlDocument,
  start: ParsedNode,
  diagnostics: Diagnostics,
): Table | undefined {
  const node = listIn(start)
  const at = document.placeOf(start)
  if (!isSeq(node)) return void diagnostics.error(at, 'the dataset must be a list of rows')
  if (isTooLong(node.items.length, at, diagnostics)) return undefined
  const list = readYaml(json, { document, node }, diagnostics) as Value<Json[]> | undefined
  if (!list || list.damaged) return undefined
  const rows = list.items().map(rowOf)
  return { columns: [...new Set(rows.flatMap(({ cells }) => [...cells.keys()]))], rows, textOnly: false }
}

/** JSON Lines as one JSON list in which each row stays on its line. */
function listOfLines(file: string, text: string, diagnostics: Diagnostics): string | undefined {
  const lines = text.split('\n')
  if (isTooLong(lines.filter((line) => line.trim()).length, startOfFile(file), diagnostics)) return undefined
  const items: string[] = []
  for (const [index, line] of lines.entries()) {
    const json = line.trim() ? strictJson(file, line, diagnostics, index + 1) : { text: '' }
    if (!json) return undefined
    items.push(json.text && `${json.text},`)
  }
  return `[${items.join('\n')}]`
}

function checkedJson(file: string, text: string, diagnostics: Diagnostics): string | undefined {
  const json = strictJson(file, text, diagnostics)
  const rows = Array.isArray(json?.data) ? json.data.length : 0
  return isTooLong(rows, startOfFile(file), diagnostics) ? undefined : json?.text
}

function asYaml(file: string, kind: string, text: string, diagnostics: Diagnostics): string | undefined {
  if (kind === '.yaml' || kind === '.yml')
    return isTooLong(text.match(/^-\s/gm)?.length ?? 0, startOfFile(file), diagnostics) ? undefined : text
  const isOneValue = kind === '.json' || text.trimStart().startsWith('[')
  return isOneValue ? checkedJson(file, text, diagnostics) : listOfLines(file, text, diagnostics)
}

export async function readTableFile(
  file: string,
  wanted: string[],
  diagnostics: Diagnostics,
): Promise<Table | undefined> {
  const kind = extname(file).toLowerCase()
  if (!KINDS.includes(kind))
    return void diagnostics.error(
      startOfFile(file),
      'a table must be a .csv, .tsv, .jsonl, .json, .yaml, .ts or .js file. Save it as one of those',
    )
  const text = readYamlText(file, diagnostics)
  if (text === undefined) return undefined
  if (!text.trim()) return { columns: [], rows: [], textOnly: false }
  if (kind === '.csv' || kind === '.tsv') {
    const table = (await import('./csv.js')).readCsv(file, text, wanted, diagnostics)
    return table && !isTooLong(table.rows.length, startOfFile(file), diagnostics) ? table : undefined
  }
  const yaml = asYaml(file, kind, text, diagnostics)
  const document = yaml === undefined ? undefined : parseDocument(file, yaml, diagnostics)
  return document && readList(document, document.root, diagnostics)
}

async function readCodeRows(context: LoadContext, file: string, at: Place): Promise<Table | undefined> {
  const list = await readCode(context, file, at)
  if (!list) return undefined
  const document = documentOf(list.items, startOfFile(file))
  const table = readList(document, document.root, context.diagnostics)
  return table && { ...table, imports: list.imports }
}

/** `wanted` are the columns that will be asked for. The file becomes one of the suite's own, which no agent sees. */
export async function readTable(
  context: LoadContext,
  path: Value<string>,
  wanted: string[],
): Promise<Table | undefined> {
  const { diagnostics } = context
  const found = diagnostics.unlessFaulty(() => {
    const { value: file } = requirePath(context, path, 'file')
    context.suiteFiles.add(file)
    context.dataFiles.add(file)
    return file
  })
  if (!found) return undefined
  if (isCode(found)) return readCodeRows(context, found, path.at)
  if (KINDS.includes(extname(found).toLowerCase())) return readTableFile(found, wanted, diagnostics)
  const message = `${path.field} must be a .csv, .tsv, .jsonl, .json, .yaml, .ts or .js file. Save ${path.value} as one of those`
  return void diagnostics.error(path.at, message)
}
