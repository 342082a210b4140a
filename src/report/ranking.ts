// Which skills earn their place: the suites of a run that have a baseline with no skill, by what their skills add.
import { baselinePairs, liveStrata } from '../results/benchmark.js'
import { suiteName } from '../results/compare/sample.js'
import { type ExactTest, exactTests } from '../results/exact/exact-test.js'
import type { Stratum } from '../results/exact/tails.js'
import type { SuiteEntry } from '../results/repository/types.js'
import { isScreened, meanMeasures, trialsOf } from '../results/samples.js'
import type { RunResults } from '../results/store/stored-run.js'
import { mean } from '../system/collections.js'
import { count, indent, printable } from '../system/text.js'
import { alignedTable, type Cell, type Table } from './tables.js'
import { hundredths, percent, whole } from './wording.js'

interface Ranked {
  name: string
  results: RunResults
  strata: Stratum[]
  test: ExactTest | null
}

const rateOf = (strata: Stratum[], side: keyof Stratum): number =>
  mean(strata.map((each) => each[side].passes / each[side].trials))

/** The mean over the cases that reported tokens on both sides. */
function tokensAdded({ outcomes }: RunResults): string {
  const differences = baselinePairs(outcomes).flatMap((pair) => {
    const [before, after] = pair.map((row) => meanMeasures(trialsOf(row)).get('tokens'))
    return before === undefined || after === undefined ? [] : after - before
  })
  if (differences.length === 0) return 'unknown'
  const added = Math.round(mean(differences))
  return `${added < 0 ? '-' : '+'}${whole(Math.abs(added))}`
}

function findingOf({ stands_out, difference }: ExactTest, strata: Stratum[]): string {
  if (stands_out) return difference > 0 ? 'helps' : 'does harm'
  if (difference !== 0) return 'could be chance'
  return rateOf(strata, 'before') === 1 ? 'no difference seen: all pass without it' : 'no difference seen'
}

function rowOf({ name, results, strata, test }: Ranked): Cell[] {
  if (!test)
    return [
      { raw: name },
      '0',
      '-',
      '-',
      '-',
      '-',
      tokensAdded(results),
      'no case has a new verdict on both sides',
    ]
  return [
    { raw: name },
    whole(test.cases),
    percent(rateOf(strata, 'before')),
    percent(rateOf(strata, 'after')),
    hundredths(test.difference),
    test.interval.map(hundredths).join(' to '),
    tokensAdded(results),
    findingOf(test, strata),
  ]
}

/** It is undefined unless there are several to rank. The tests are corrected for their number. */
export function rankingOf(suites: SuiteEntry[]): Table | undefined {
  const compared = suites.flatMap((suite) => {
    const results = suite.run?.results
    const hasNoSkillSide =
      results && results.header.against === undefined && baselinePairs(results.outcomes).length > 0
    // A screening gives the baseline only the cases that failed, whose rates are not the size of a gain.
    if (!hasNoSkillSide || isScreened(results.outcomes)) return []
    const isNamesake = suites.some((other) => other !== suite && other.skill_name === suite.skill_name)
    return {
      name: isNamesake ? suiteName(suite) : suite.skill_name,
      results,
      strata: liveStrata(results.outcomes),
    }
  })
  if (compared.length < 2) return undefined
  const tests = exactTests(compared.map(({ strata }) => strata))
  const gainOf = ({ test }: Ranked): number => test?.difference ?? -2
  const ranked = compared
    .map((each, index) => ({ ...each, test: tests[index] ?? null }))
    .sort((a, b) => gainOf(b) - gainOf(a))
  const unseen = tests.filter((test) => test && !test.stands_out).length
  return {
    title: `Skills by what they add, allowing for how many are compared${unseen > 0 ? `. For ${count(unseen, 'skill')}, no difference stands out from chance` : ''}`,
    columns: ['Skill', 'Cases', 'Without', 'With', 'Points added', '95% interval', 'Tokens added', 'Finding'],
    rows: ranked.map(rowOf),
  }
}

export function rankingText(suites: SuiteEntry[]): string[] {
  const table = rankingOf(suites)
  return table ? [printable(`${table.title}\n${indent(alignedTable(table), '  ')}`)] : []
}
