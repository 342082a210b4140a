// A file of labels: replies, each with the verdict that a model judge should give it.
import * as v from 'valibot'
import type { TranscriptEntry } from '../model/recording.js'
import { parseJsonOrUndefined } from '../system/json.js'
import type { Place } from '../system/place.js'
import { nearest } from '../system/spelling.js'
import { count, nameSome, quote } from '../system/text.js'
import type { Case } from './case/types.js'
import { columnNamed, type Table, type TableRow, textOf } from './dataset/cells.js'
import { readTableFile } from './dataset/table.js'
import type { Diagnostics } from './diagnostics.js'
import { type Criterion, criteriaOf, decides } from './grading/types.js'
import type { Suite } from './types.js'
import { startOfFile } from './yaml/document.js'

export interface SuiteCase {
  suite: Suite
  evalCase: Case
}

export interface Label extends SuiteCase {
  reply: string
  transcript?: TranscriptEntry[]
  retrieved?: string[]
  /** Without one, the label is for the verdict of the case's model judges together. */
  criterion?: Criterion
  passed: boolean
  at: Place
}

const NEEDED = ['case_id', 'reply', 'passed']
const COLUMNS = [...NEEDED, 'criterion', 'suite', 'transcript', 'retrieved']

// Spreadsheets write TRUE and FALSE in their user's language. An `x` is in neither list, since it is both a tick and a cross.
const YES =
  /^(true|yes|y|1|pass(ed)?|✓|✔|✅|是|wahr|vrai|verdadero|verdadeiro|vero|waar|sant|sand|sann|tosi|prawda|pravda|igaz|doğru|истина)$/
const NO =
  /^(false|no|n|0|fail(ed)?|✗|✘|❌|否|falsch|faux|falso|onwaar|falskt?|usann|epätosi|fałsz|nepravda|hamis|yanl[ıi]ş|ложь)$/

const transcriptSchema = v.array(v.looseObject({ role: v.string() }))

class RowFault extends Error {}

function findCase(id: string, suiteName: string, all: SuiteCase[]): SuiteCase {
  const inSuite = all.filter(({ suite }) => !suiteName || suite.name === suiteName)
  if (inSuite.length === 0) throw new RowFault(`there is no suite ${quote(suiteName)}`)
  const [found, another] = inSuite.filter(({ evalCase }) => evalCase.id === id)
  if (found && another)
    throw new RowFault(
      `${found.suite.name} and ${another.suite.name} both have a case ${quote(id)}: add a column "suite", or give the path of one`,
    )
  if (found) return found
  const likely = nearest(
    id,
    inSuite.map(({ evalCase }) => evalCase.id),
  )
  throw new RowFault(`there is no case ${quote(id)}${likely ? `. Did you mean ${quote(likely)}?` : ''}`)
}

function findCriterion(written: string, criteria: Criterion[]): Criterion {
  const number = /^(?:criterion-)?(\d+)(?:\.0)?$/.exec(written)?.[1]
  const found =
    criteria.find(({ name, value }) => name === written || value.trim() === written) ??
    criteria[Number(number) - 1]
  const names = criteria.flatMap(({ name }) => name ?? [])
  if (!found)
    throw new RowFault(
      `the case has no criterion ${quote(written)}. Write a number from 1 to ${criteria.length}${names.length > 0 ? `, or ${nameSome(names)}` : ''}`,
    )
  if (!decides(found))
    throw new RowFault(`the criterion ${found.name} has no min, so it neither passes nor fails`)
  return found
}

function jsonIn<T>(text: string, schema: v.GenericSchema<T>, fault: string): T | undefined {
  if (!text.trim()) return undefined
  const value = parseJsonOrUndefined(text)
  if (v.is(schema, value)) return value
  throw new RowFault(fault)
}

function labelOf(cell: (name: string) => string, at: Place, all: SuiteCase[]): Label {
  const found = findCase(cell('case_id').trim(), cell('suite').trim(), all)
  const criteria = criteriaOf(found.evalCase.judges)
  if (!criteria.some(decides))
    throw new RowFault(`the case ${found.evalCase.id} has no model judge that gives a verdict`)
  const mark = cell('passed').trim().replace('\ufe0f', '').toLowerCase()
  if (!YES.test(mark) && !NO.test(mark))
    throw new RowFault(`passed must be true or false, but is ${mark ? quote(cell('passed')) : 'empty'}`)
  const transcript = jsonIn(
    cell('transcript'),
    transcriptSchema,
    'transcript must be a JSON list of entries, each with a role',
  )
  const written = cell('criterion').trim()
  return {
    ...found,
    reply: cell('reply'),
    transcript: transcript as TranscriptEntry[] | undefined,
    retrieved: jsonIn(cell('retrieved'), v.array(v.string()), 'retrieved must be a JSON list of texts'),
    criterion: written ? findCriterion(written, criteria) : undefined,
    passed: YES.test(mark),
    at,
  }
}

function faultOf({ rows, columns }: Table, found: Map<string, string | undefined>): string | undefined {
  if (rows.length === 0) return 'the file has no labels'
  const missing = NEEDED.filter((name) => found.get(name) === undefined)
  if (missing.length > 0)
    return `the labels lack ${count(missing.length, 'column')}: ${missing.join(', ')}. Their columns: ${columns.join(', ')}`
  // A criterion's label that was taken for the whole verdict's would give a wrong agreement.
  const misspelt = columns.find((name) => ![...found.values()].includes(name) && nearest(name, ['criterion']))
  return misspelt && `the column ${quote(misspelt)} is not known. Did you mean "criterion"?`
}

/** Reports each row that cannot be used, and returns the others. */
export async function readLabels(file: string, all: SuiteCase[], diagnostics: Diagnostics): Promise<Label[]> {
  const table = await readTableFile(file, NEEDED, diagnostics)
  if (!table) return []
  const columns = new Map(COLUMNS.map((name) => [name, columnNamed(table.columns, name)]))
  const fault = faultOf(table, columns)
  if (fault) {
    diagnostics.error(startOfFile(file), fault)
    return []
  }
  return table.rows.flatMap(({ cells, at, fault: ofRow }: TableRow) => {
    try {
      if (ofRow) throw new RowFault(ofRow)
      if (!table.textOnly && !cells.has(String(columns.get('reply'))))
        throw new RowFault('the row has no reply')
      return labelOf((name) => textOf(cells.get(columns.get(name) ?? name)), at, all)
    } catch (error) {
      if (!(error instanceof RowFault)) throw error
      diagnostics.error(at, error.message)
      return []
    }
  })
}
