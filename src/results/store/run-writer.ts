// Writes the files of a run: run.json, result.json and benchmark.json.

import { copyFileSync, renameSync, rmSync, statSync, truncateSync } from 'node:fs'
import { join } from 'node:path'
import type { Variant } from '../../model/arm.js'
import { sum } from '../../system/collections.js'
import { jsonPieces, type Piece, toJsonFile } from '../../system/json-file.js'
import type { Problem } from '../../system/place.js'
import { writeJsonFile, writePieces } from '../../system/write-file.js'
import type { CaseResult } from '../case-result.js'
import { decideSuite } from '../decision.js'
import type { AttemptRecord } from './attempt-record.js'
import { MANIFEST_FILE, type Manifest, type PlannedCase, RESULT_FILE } from './run-folder.js'
import type { Decision } from './schema/result.js'
import {
  type CaseTotals,
  foldRun,
  headerOf,
  type RunResults,
  readCase,
  readLeftOver,
  totalsOfCase,
} from './stored-run.js'

/** Rows are written in order. One that ends early waits in this many characters, or is read again when its turn comes. */
const ROOM_FOR_WAITING_ROWS = 32 * 2 ** 20
const SMALLEST_WRITE = 2 ** 16

interface Row {
  json: Piece[]
  size: number
  totals: CaseTotals
}

function rowOf(result: CaseResult): Row {
  const json = jsonPieces(result.row, '    ')
  return { json, size: sum(json.map(({ length }) => length)), totals: totalsOfCase(result) }
}

const keyOf = (id: string, variant: Variant): string => `${variant} ${id}`

export function beginRun(folder: string, manifest: Manifest): void {
  writeJsonFile(join(folder, MANIFEST_FILE), manifest)
  // A run that is killed keeps this file, which must not say that it spent nothing.
  const header = {
    ...headerOf(folder, manifest, [], { end_time: null, warnings: [] }),
    complete: false,
    spent: undefined,
  }
  const decision = decideSuite({ header, outcomes: [] }, {})
  writeJsonFile(join(folder, RESULT_FILE), { ...header, decision, case_results: [] })
}

/** The decision is the last key of result.json, so that it can be replaced without reading the rows. */
function endOfFile(decision: Decision): string {
  return `,${toJsonFile({ decision }).slice(1)}`
}

/** Builds result.json while the cases end, so that the end of a run need not read them all again. */
export class RunWriter {
  readonly #draft: string
  readonly #order: { planned: PlannedCase; variant: Variant }[]
  /** A row that found no room is null here. */
  readonly #waiting = new Map<string, Row | null>()
  readonly #seen = new Set<string>()
  #waitingSize = 0
  #next = 0
  readonly #written: CaseTotals[] = []
  readonly #leftOver: AttemptRecord[] = []
  readonly #unsaved: Piece[] = []
  #unsavedSize = 0
  #hasDraft = false
  #isOutOfDate = false

  constructor(
    private readonly folder: string,
    private readonly manifest: Manifest,
  ) {
    this.#draft = join(folder, `${RESULT_FILE}.partial`)
    this.#order = manifest.cases.flatMap((planned) =>
      planned.variants.map((variant) => ({ planned, variant })),
    )
  }

  /** Takes the cases in any order, once their attempts are stored. */
  add(result: CaseResult): void {
    const key = keyOf(result.row.case_id, result.row.configuration)
    // A case that ran again has replaced the attempts that its first row was made of.
    this.#isOutOfDate ||= this.#seen.has(key)
    if (this.#isOutOfDate) return
    this.#seen.add(key)
    const row = this.#waitingSize < ROOM_FOR_WAITING_ROWS || key === this.#nextKey() ? rowOf(result) : null
    this.#waiting.set(key, row)
    this.#waitingSize += row?.size ?? 0
    try {
      while (this.#waiting.has(this.#nextKey())) this.#writeNext()
    } catch {
      // The case itself is stored. `finish` begins again, and reports the fault if it lasts.
      this.#isOutOfDate = true
    }
  }

  #nextKey(): string {
    const next = this.#order[this.#next]
    return next ? keyOf(next.planned.id, next.variant) : ''
  }

  #writeNext(): void {
    const key = this.#nextKey()
    const { planned, variant } = this.#order[this.#next++] as { planned: PlannedCase; variant: Variant }
    const waiting = this.#waiting.get(key)
    this.#waiting.delete(key)
    this.#waitingSize -= waiting?.size ?? 0
    const stored = waiting ? undefined : readCase(this.folder, planned, variant)
    const row = stored ? rowOf(stored) : waiting
    if (!row) {
      this.#leftOver.push(...readLeftOver(this.folder, planned, variant))
      return
    }
    this.#unsaved.push(`${this.#written.length > 0 ? ',' : ''}\n    `, ...row.json)
    this.#unsavedSize += row.size
    this.#written.push(row.totals)
    if (this.#unsavedSize >= SMALLEST_WRITE) this.#save()
  }

  #save(): void {
    const { format_version, skill_name } = this.manifest
    const opening = `${JSON.stringify({ format_version, skill_name }, null, 2).slice(0, -2)},\n  "case_results": [`
    const pieces = this.#unsaved.splice(0)
    if (this.#hasDraft) writePieces(this.#draft, 'a', pieces)
    else writePieces(this.#draft, 'w', [opening, ...pieces])
    this.#hasDraft = true
    this.#unsavedSize = 0
  }

  #finishResultFile(warnings: Problem[], endTime: string): RunResults {
    while (this.#next < this.#order.length) this.#writeNext()
    const ending = { end_time: endTime, warnings, leftOver: this.#leftOver }
    const results = foldRun(this.folder, this.manifest, this.#written, ending)
    const { format_version, skill_name, ...rest } = { ...results.header, figures: results.figures }
    this.#unsaved.push(
      `\n  ],${toJsonFile(rest)
        .slice(1)
        .replace(/\n}\n$/, '')}`,
    )
    this.#save()
    const [file, length] = [join(this.folder, RESULT_FILE), statSync(this.#draft).size]
    const endWith = (decision: Decision): void => {
      writePieces(this.#draft, 'a', [endOfFile(decision)])
      renameSync(this.#draft, file)
    }
    endWith(results.decision)
    const storeDecision = (decision: Decision): void => {
      copyFileSync(file, this.#draft)
      truncateSync(this.#draft, length)
      endWith(decision)
    }
    return { ...results, storeDecision }
  }

  /** Reads from their attempts the cases that were not added. `warnings` are those of no single attempt. */
  finish(warnings: Problem[] = [], endTime = new Date().toISOString()): RunResults {
    const { folder, manifest } = this
    if (this.#isOutOfDate) return finishRun(folder, manifest, warnings, endTime)
    try {
      writeJsonFile(join(folder, MANIFEST_FILE), manifest)
      const results = this.#finishResultFile(warnings, endTime)
      const benchmark = {
        format_version: manifest.format_version,
        metadata: {
          skill_name: manifest.skill_name,
          timestamp: manifest.start_time,
          against: manifest.against,
        },
        runs: this.#written.flatMap(({ runs }) => runs),
        run_summary: results.summary,
      }
      writeJsonFile(join(folder, 'benchmark.json'), benchmark)
      return results
    } catch (error) {
      rmSync(this.#draft, { force: true })
      throw error
    } finally {
      this.#isOutOfDate = true
    }
  }
}

/** Finishes a run from its stored attempts alone. */
export function finishRun(
  folder: string,
  manifest: Manifest,
  warnings?: Problem[],
  endTime?: string,
): RunResults {
  return new RunWriter(folder, manifest).finish(warnings, endTime)
}
