import { describeBaseline } from '../../../report/change.js'
import type { RunResults } from '../../../results/store/stored-run.js'
import { displayPath } from '../../../system/place.js'
import type { SuiteMeta } from '../../meta.js'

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
