// `each`: one case for each row of a dataset.
import { isScalar, isSeq, type ParsedNode } from 'yaml'
import { isWithin } from '../../system/confine.js'
import type { JsonObject } from '../../system/json.js'
import { formatPlace, type Problem, relativePlace } from '../../system/place.js'
import { nearest } from '../../system/spelling.js'
import { quote } from '../../system/text.js'
import { type CaseDefaults, type CaseSource, loadCase } from '../case/load.js'
import type { BrokenCase, Case } from '../case/types.js'
import type { LoadContext } from '../context.js'
import { Diagnostics } from '../diagnostics.js'
import { checksOf } from '../grading/needs.js'
import { criteriaOf } from '../grading/types.js'
import { isBroken } from '../types.js'
import { mappingAt } from '../yaml/build.js'
import { entriesOf, resolved, soundEntriesOf, spelling } from '../yaml/nodes.js'
import { Unread } from '../yaml/reader.js'
import { Value } from '../yaml/value.js'
import { cellAt, columnNamed, pathNamed, type Table, type TableRow, textOf } from './cells.js'
import { useOf } from './filters.js'
import { readList, readTable } from './table.js'
import { CaseTemplate, type Filling } from './template.js'

/** The column of each name that the template uses, and the keys that lead into it. */
type Columns = Map<string, string[]>

/** The case's `each`. One that is neither a list nor a file's name is left for the case's schema to refuse. */
export function datasetOf({ document, node }: Unread): ParsedNode | undefined {
  const each = resolved(document, soundEntriesOf(document, node)?.get('each')?.node ?? null)
  return isSeq(each) || (isScalar(each) && each.value) ? each : undefined
}

function matchColumns(diagnostics: Diagnostics, { uses, captures }: CaseTemplate, table: Table): Columns {
  const columns: Columns = new Map()
  for (const { value: name, at } of uses) {
    const path = pathNamed(table.columns, name)
    if (captures.has(name)) {
      if (path?.[0] === name)
        diagnostics.error(at, `{{${name}}} is both a column and a capture: rename the capture`)
    } else if (path && (path.length === 1 || table.rows.some((row) => cellAt(row, path))))
      columns.set(name, path)
    else if (path) {
      const why = table.textOnly
        ? "a spreadsheet's cells are text, with nothing inside"
        : `no row has ${path.slice(1).join('.')} in its ${path[0]}`
      diagnostics.error(at, `{{${name}}} cannot be filled in: ${why}`)
    } else {
      const likely = nearest(name, table.columns)
      const filters = name.includes('|') ? ' The filters are regex, list and text.' : ''
      const advice = likely ? ` Did you mean ${quote(likely)}?` : filters
      diagnostics.error(
        at,
        `the dataset has no column ${quote(name)}.${advice} Its columns: ${table.columns.join(', ')}`,
      )
    }
  }
  return columns
}

/** Captures are filled in later, and must not replace what a cell says. So one that a cell mentions is renamed. */
function captureNames({ cells }: TableRow, captures: Set<string>): Filling['capture'] {
  const text = captures.size > 0 ? [...cells.values()].map(textOf).join('\n') : ''
  const free = (name: string, own: string): string =>
    text.includes(`{{${name}}}`) || (name !== own && captures.has(name)) ? free(`${name}_`, own) : name
  return (name) => free(name, name)
}

/** The suite's own checks are the same for every case, so a column in one would be looked for with its braces. Captures and vars are `filled`. */
function refuseColumnsInSharedChecks(
  diagnostics: Diagnostics,
  { expect, judges }: CaseDefaults,
  { columns }: Table,
  filled: Set<string>,
): void {
  const criteria = criteriaOf(judges.judges)
  const checks = checksOf({ expect, judges: judges.judges }).map(({ args, at }) => ({
    value: JSON.stringify(args),
    at,
  }))
  for (const { value, at } of [...checks, ...criteria]) {
    const names = [...value.matchAll(/\{\{([^{}]+)\}\}/g)].map((match) => useOf(match[1] as string).name)
    const column = names.find((name) => !filled.has(name.split('.')[0] as string) && pathNamed(columns, name))
    if (column)
      diagnostics.error(
        at,
        `{{${column}}} is a column, which is filled in only in the case that has each. Move the check there, or give that case vars: {${column}: "{{${column}}}"}`,
      )
  }
}

function valuesOf({ cells }: TableRow, { columns, textOnly }: Table): JsonObject {
  const entries = textOnly
    ? columns.map((column) => [column, textOf(cells.get(column))])
    : [...cells].map(([column, { value }]) => [column, value])
  return Object.fromEntries(entries)
}

function showsAnswers({ context: { fixture, copies = [] } }: Case, file: string): boolean {
  return (fixture && isWithin(fixture.value, file)) || copies.some(({ source }) => source === file)
}

/** The errors that every row has, which are the template's. */
function commonErrors(cases: (Case | BrokenCase)[]): Problem[] {
  if (cases.length < 2 || !cases.every(isBroken)) return []
  const sameAs = (a: Problem) => (b: Problem) => a.message === b.message && a.at?.line === b.at?.line
  return cases.reduce(
    (common, { errors }) => common.filter((each) => errors.some(sameAs(each))),
    cases[0]?.errors ?? [],
  )
}

function inRow({ projectRoot }: LoadContext, problem: Problem, { at }: TableRow): Problem {
  if (problem.at === at) return problem
  return { ...problem, message: `${problem.message} (row at ${formatPlace(relativePlace(projectRoot, at))})` }
}

/** A warning is given once for each place in the template, whatever the number of rows. */
export async function loadDataset(
  context: LoadContext,
  source: CaseSource<Unread>,
  each: ParsedNode,
  defaults: CaseDefaults,
): Promise<(Case | BrokenCase)[]> {
  const { document, node } = source.origin
  const { strict } = context.options
  const { diagnostics } = context
  const entries = entriesOf(document, node)
  entries.delete('each')
  const template = new CaseTemplate(document, mappingAt(node, entries.values()))
  const written = resolved(document, entries.get('id')?.node ?? null)
  const writtenId = isScalar(written) ? spelling(written).trim() : ''
  const idHasColumn = /\{\{.+\}\}/.test(writtenId)
  const baseId = (!idHasColumn && writtenId) || source.defaultId
  const broken = (errors: Problem[]): BrokenCase[] => [
    {
      id: baseId,
      title: '',
      tags: [],
      at: document.placeOf(node),
      listedAt: source.listedAt,
      errors: Diagnostics.ordered(errors),
    },
  ]

  const vars = entriesOf(document, entries.get('vars')?.node ?? null).keys()
  const eachAt = document.placeOf(each)
  for (const { at, message } of template.faults) diagnostics.error(at, message)
  const wanted = [...new Set(template.uses.map(({ value }) => value))].filter(
    (name) => !template.captures.has(name),
  )
  const table = isSeq(each)
    ? readList(document, each, diagnostics)
    : await readTable(context, new Value(isScalar(each) ? spelling(each) : '', eachAt, 'each'), wanted)
  if (table?.rows.length === 0) diagnostics.error(eachAt, 'the dataset has no rows')
  const columns = table?.rows.length ? matchColumns(diagnostics, template, table) : new Map()
  if (table)
    refuseColumnsInSharedChecks(diagnostics, defaults, table, new Set([...template.captures, ...vars]))
  if (!table || diagnostics.errors.length > 0) return broken(diagnostics.errors)

  const idColumn = columnNamed(table.columns, 'id') ?? 'id'
  const warned = new Map<string, Problem>()
  const cases = table.rows.map((row, index) => {
    const own = new Diagnostics(strict)
    const filled = template.fill({
      diagnostics: own,
      cell: (name) => cellAt(row, columns.get(name) ?? [name]),
      capture: captureNames(row, template.captures),
    })
    const defaultId = `${baseId}-${textOf(row.cells.get(idColumn)).trim() || index + 1}`
    const origin = new Unread(document, filled)
    const fromRow = { values: valuesOf(row, table), at: row.at }
    const unfit = row.fault ? [{ message: row.fault, at: row.at }] : [...own.errors]
    const loaded = loadCase(
      { ...context, diagnostics: own },
      { ...source, origin, defaultId, row: fromRow },
      defaults,
    )
    if (!idHasColumn) loaded.id = defaultId
    if (table.imports) loaded.files = table.imports
    if (!isBroken(loaded) && !isSeq(each) && showsAnswers(loaded, row.at.file))
      unfit.push({
        message: 'the dataset holds the answers, and context gives it to the agent: move it',
        at: eachAt,
      })
    for (const warning of own.warnings) {
      const place = warning.at ? formatPlace(warning.at) : ''
      if (!warned.has(place)) warned.set(place, inRow(context, warning, row))
    }
    const { id, title, tags, at, listedAt } = loaded
    return unfit.length > 0 ? { id, title, tags, at, listedAt, row: fromRow, errors: unfit } : loaded
  })
  diagnostics.warnings.push(...warned.values())
  const common = commonErrors(cases)
  if (common.length > 0) return broken(common)
  return cases.map((loaded, index) =>
    isBroken(loaded)
      ? {
          ...loaded,
          errors: loaded.errors.map((error) => inRow(context, error, table.rows[index] as TableRow)),
        }
      : loaded,
  )
}
