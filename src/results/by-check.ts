// What each check says about two or more sides: whether it tells them apart, or measures nothing.

import { sum } from '../system/collections.js'
import { type CaseRow, checksOfRow } from './case-result.js'
import { type Tally, tallyOf } from './exact/tails.js'

/** In the order in which they matter. */
const FINDINGS = ['differs', 'never_holds', 'varies', 'always_holds'] as const

/** One check, in all the cases in which it found the same. */
export interface CheckFinding {
  text: string
  finding: (typeof FINDINGS)[number]
  case_ids: string[]
  /** What it said when it did not hold, once for each case in which that is known. */
  failures: string[]
  /** How often it held on each side. */
  sides: Tally[]
}

type CheckedRow = Pick<CaseRow, 'case_id' | 'status' | 'checks' | 'trials'> &
  Partial<Pick<CaseRow, 'grading'>>

type CheckTally = Tally & { failure?: string }

/** By case, then by check. Checks of one name are told apart by their order. */
function talliesOf(rows: Iterable<CheckedRow>): Map<string, Map<string, CheckTally>> {
  const cases = new Map<string, Map<string, CheckTally>>()
  for (const { case_id, status, checks, grading, trials } of rows) {
    const tallies = new Map<string, CheckTally>()
    // A row's grading is of one trial, and cannot speak for several.
    const assertions = trials ? [] : (grading?.assertion_results ?? [])
    for (const { text, trials: letters, failure } of checks ?? checksOfRow([{ status, assertions }]) ?? []) {
      let name = text
      for (let number = 2; tallies.has(name); number++) name = `${text} (${number})`
      tallies.set(name, { ...tallyOf(letters), failure })
    }
    cases.set(case_id, tallies)
  }
  return cases
}

function findingOf(rates: number[]): CheckFinding['finding'] {
  if (new Set(rates).size > 1) return 'differs'
  return rates[0] === 1 ? 'always_holds' : rates[0] === 0 ? 'never_holds' : 'varies'
}

/** Only the checks that were evaluated on every side count. The largest differences come first. */
export function findingsByCheck(sides: Iterable<CheckedRow>[]): CheckFinding[] {
  const all = sides.map(talliesOf)
  const found = new Map<string, CheckFinding>()
  for (const [case_id, checks] of all[0] ?? []) {
    for (const text of checks.keys()) {
      const tallies = all
        .flatMap((side) => side.get(case_id)?.get(text) ?? [])
        .filter(({ trials }) => trials > 0)
      if (tallies.length < sides.length) continue
      const rates = tallies.map(({ passes, trials }) => passes / trials)
      const finding = findingOf(rates)
      // A rise in one case and a fall in another must not cancel out in one line.
      const key = `${finding} ${rates.map((rate) => Math.sign(rate - Number(rates[0])))} ${text}`
      const group = found.get(key) ?? { text, finding, case_ids: [], failures: [], sides: [] }
      group.case_ids.push(case_id)
      const failure = tallies.findLast((tally) => tally.failure)?.failure
      if (failure) group.failures.push(failure)
      group.sides = tallies.map(({ passes, trials }, at) => ({
        passes: passes + (group.sides[at]?.passes ?? 0),
        trials: trials + (group.sides[at]?.trials ?? 0),
      }))
      found.set(key, group)
    }
  }
  const weight = ({ sides, case_ids }: CheckFinding): number => {
    const rates = sides.map(({ passes, trials }) => passes / trials)
    return case_ids.length * (0.01 + sum(rates.map((rate) => Math.abs(rate - Number(rates[0])))))
  }
  return [...found.values()].sort(
    (a, b) => FINDINGS.indexOf(a.finding) - FINDINGS.indexOf(b.finding) || weight(b) - weight(a),
  )
}
