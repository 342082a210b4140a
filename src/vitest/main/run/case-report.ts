// A case's outcome as its test shows it, and a suite's as its module does.

import { join } from 'node:path'
import type { Vitest } from 'vitest/node'
import { tokensOf } from '../../../model/recording.js'
import { faultsOf } from '../../../report/causes.js'
import { describeBaseline } from '../../../report/change.js'
import { brief } from '../../../report/conversation.js'
import { describeFailure } from '../../../report/failure.js'
import { countStatus, isKnownFailure } from '../../../results/case-result.js'
import type { RunResults } from '../../../results/store/stored-run.js'
import type { CaseVariants } from '../../../run/suite-run.js'
import type { BrokenCase, Case } from '../../../suite/case/types.js'
import type { Suite } from '../../../suite/types.js'
import { displayPath } from '../../../system/place.js'
import { oneLine } from '../../../system/text.js'
import type { CaseMeta, SuiteMeta } from '../../meta.js'
import type { CaseReport } from '../../protocol.js'
import { errorParts } from '../../test-error.js'
import { lineReader } from '../reporting/frames.js'
import { usersReporters, usesReporter } from '../reporting/terminal.js'
import { briefAnnotations, NOTES, wholeAnnotations } from './annotations.js'

/** What the reporters have room for: whole conversations, a line a turn, or that only for a red case. */
export type Detail = 'whole' | 'brief' | 'failures'

/** The reporters that show a passed test's annotations nowhere. */
const TERSE = ['default', 'dot', 'tree', 'json', 'agent', 'minimal', 'github-actions', 'hanging-process']

const LONGEST_CAUSE = 240

export function detailFor(vitest: Vitest): Detail {
  if (vitest.config.ui || usesReporter(vitest, 'html', 'blob')) return 'whole'
  const isTerse = usersReporters(vitest).every((entry) => Array.isArray(entry) && TERSE.includes(entry[0]))
  return isTerse ? 'failures' : 'brief'
}

export interface FinishedCase {
  suite: Suite
  evalCase: Case | BrokenCase
  outcome: CaseVariants
  runFolder: string
  detail: Detail
}

function caseMeta({ result: { row, shown, trials }, baseline }: CaseVariants, evidence: string): CaseMeta {
  const [fault] = row.status === 'PASS' ? [] : faultsOf([shown])
  return {
    id: row.case_id,
    status: row.status,
    cause: fault && brief(fault.text, LONGEST_CAUSE),
    baseline: baseline?.row.status,
    trials: {
      passed: countStatus(trials, 'PASS'),
      errors: countStatus(trials, 'ERROR'),
      replayed: trials.filter(({ replayed }) => replayed).length,
      total: trials.length,
    },
    replayed: Boolean(row.replayed),
    tokens: tokensOf(row),
    captures: Object.assign({}, ...shown.turns.map(({ captures }) => captures)),
    evidence,
  }
}

function annotationsOf(finished: FinishedCase, isRed: boolean): CaseReport['annotations'] {
  const { suite, outcome, detail } = finished
  if (detail === 'whole') return wholeAnnotations(finished)
  return detail === 'brief' || isRed ? briefAnnotations(suite, outcome) : []
}

export function reportOf(finished: FinishedCase): CaseReport {
  const { suite, outcome, runFolder, detail } = finished
  const { row, shown } = outcome.result
  const evidence = displayPath(suite.projectRoot, join(runFolder, row.evidence ?? ''))
  const meta = caseMeta(outcome, evidence)
  const isRed = row.status === 'FAIL' || row.status === 'ERROR'
  const annotations = annotationsOf(finished, isRed)
  if (row.status === 'SKIP') return { meta, annotations, skip: oneLine(shown.skip_reason ?? '') }
  if (isKnownFailure(row)) return { meta, annotations, skip: oneLine(`known failure: ${row.known_failure}`) }
  if (!isRed) return { meta, annotations }
  return {
    meta,
    annotations,
    error: errorParts(
      suite.projectRoot,
      describeFailure(outcome.result, evidence, detail === 'whole' ? lineReader(suite) : undefined),
    ),
  }
}

/** The report of a case that this run leaves as it was. */
export function asEarlier(report: CaseReport): CaseReport {
  const mark = { type: NOTES.earlier, message: 'from an earlier run: the agent was not called again' }
  return {
    ...report,
    meta: report.meta && { ...report.meta, earlier: true },
    annotations: [mark, ...report.annotations],
  }
}

/** The first `printed` warnings were shown at the start of the run. */
export function suiteMeta(root: string, folder: string, results: RunResults, printed: number): SuiteMeta {
  const { header, summary } = results
  return {
    name: header.skill_name,
    results: displayPath(root, folder),
    tokens: header.total_tokens,
    judgeTokens: header.judge_tokens,
    seconds: (Date.parse(header.end_time ?? header.start_time) - Date.parse(header.start_time)) / 1000,
    delta: summary.delta ?? undefined,
    baseline: describeBaseline(results),
    warnings: header.warnings.slice(printed),
  }
}
