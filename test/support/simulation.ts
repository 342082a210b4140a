// Seeded comparisons of made-up runs, for the false alarms and the power of --fail-on-decline.
import { findFalls } from '../../src/results/exact/falls.js'
import { many } from './results.js'

export function seeded(seed = 20_260_101) {
  let state = seed
  return () => {
    state = (state * 48_271) % 2_147_483_647
    return state / 2_147_483_647
  }
}

export function observe(random, chance, trials) {
  let passes = 0
  for (let trial = 0; trial < trials; trial++) passes += Number(random() < chance)
  return { passes, trials }
}

const letters = ({ passes, trials }) => 'P'.repeat(passes).padEnd(trials, 'F')

export const caseOf = ({ before, after }) => ({ before: letters(before), after: letters(after), checks: [] })

/** The share of comparisons that fail the gate. `chances(random, suite, index)` gives a case's two true pass rates. */
export function alarmRate({ suites = 1, cases, trials, chances, comparisons = 2000 }) {
  const random = seeded()
  const fails = () => {
    const repository = Array.from({ length: suites }, (_, suite) =>
      many(cases, (index) => {
        const [before, after] = chances(random, suite, index).map((chance) => observe(random, chance, trials))
        return caseOf({ before, after })
      }),
    )
    const found = findFalls(repository)
    return found.overall || found.suites.length + found.singles.size > 0
  }
  return many(comparisons, fails).filter(Boolean).length / comparisons
}
