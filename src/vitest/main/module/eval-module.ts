import type { BrokenSuite, Suite } from '../../../suite/types.js'
import type { CaseReport } from '../../protocol.js'
import type { Dealt } from '../shards/part.js'

/** An eval file, or one shard's part of it, as a test module. */
export interface EvalModule {
  id: string
  suite: Suite | BrokenSuite
  /** The cases that become tests. */
  cases: Suite['cases']
  /** In watch mode, the ones that a change touched. The others show their `earlier` report, or are skipped. */
  only?: ReadonlySet<string>
  earlier?: ReadonlyMap<string, CaseReport>
  /** Those of them that may be graded from their recordings. */
  replayIds?: ReadonlySet<string>
  /** The cases that all shards together run. */
  whole?: string[]
  /** With `--shard`, what the merge has to know. */
  dealt?: Dealt
  /** Why a suite that loads cannot run. */
  obstacle?: string
}

export function runningCases({ cases, only }: EvalModule): Suite['cases'] {
  return only ? cases.filter(({ id }) => only.has(id)) : cases
}
