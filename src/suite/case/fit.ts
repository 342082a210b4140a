// Checks that a case's parts fit each other and the suite's engine.
import type { LoadedCheck } from '../../checks/matcher.js'
import { isObject } from '../../system/json.js'
import type { Place } from '../../system/place.js'
import { placeholdersIn, spacedPlaceholdersIn } from '../../system/placeholders.js'
import { nearest } from '../../system/spelling.js'
import { count } from '../../system/text.js'
import type { Diagnostics } from '../diagnostics.js'
import { checkEngineTakes } from '../engine/custom/abilities.js'
import { checksOf } from '../grading/needs.js'
import type { CaseYaml } from '../schema/case.js'
import type { Suite } from '../types.js'
import type { Value } from '../yaml/value.js'
import type { Case } from './types.js'

export function hasChecks(loaded: Case): boolean {
  return (
    checksOf(loaded).length > 0 ||
    loaded.judges.some(({ type }) => type !== 'rule_based') ||
    loaded.turns.some(({ gate }) => gate?.onFail === 'fail')
  )
}

function turnOf({ args }: LoadedCheck): number | undefined {
  return isObject(args) ? (args.turn as number | undefined) : undefined
}

function checkStateless(diagnostics: Diagnostics, loaded: Case): void {
  const refuse = (what: string, at: Place | undefined): void => {
    const why = 'in batch mode all messages go in one call'
    if (at) diagnostics.error(at, `${what} needs conversation_mode: stateful in engine.custom, since ${why}`)
  }
  for (const { gate, captures, simulated, at } of loaded.turns) {
    refuse('post_condition', gate?.checks[0]?.at)
    refuse('capture', captures[0]?.at)
    refuse('respond', simulated ? at : undefined)
  }
  refuse('user_simulator', loaded.scenario?.at)
  for (const rule of checksOf(loaded)) refuse(rule.name, turnOf(rule) ? rule.at : undefined)
}

function checkTurnCounts(diagnostics: Diagnostics, loaded: Case): void {
  const { turns, maxTurns, form, scenario } = loaded
  const excess = turns[maxTurns]
  if (excess)
    diagnostics.error(
      excess.at,
      `the case has ${count(turns.length, 'turn')}, and max_turns allows ${maxTurns}`,
    )
  const most = form === 'prompt' && scenario ? maxTurns : turns.length
  for (const rule of checksOf(loaded)) {
    const turn = turnOf(rule) ?? 0
    if (turn > most)
      diagnostics.error(
        rule.places.turn,
        `${rule.name} looks at turn ${turn}, and the case has ${count(most, 'turn')}`,
      )
  }
}

/** Braces that will stay in the text: a check that forbids them would always hold, and a turn would send them. */
function warnOfUnfilledCaptures(diagnostics: Diagnostics, loaded: Case): void {
  const captured = loaded.turns.map(({ captures }) => captures.map(({ variable }) => variable))
  const names = captured.flat()
  if (names.length === 0) return
  for (const [index, { gate }] of loaded.turns.entries()) {
    const earlier = captured.slice(0, index).flat()
    for (const { name, args, at } of gate?.checks ?? []) {
      const used = placeholdersIn(JSON.stringify(args)).find(
        (each) => names.includes(each) && !earlier.includes(each),
      )
      if (used)
        diagnostics.warn(at, `${name} looks for {{${used}}} as it is written: no earlier turn captures it`)
    }
  }
  const checks = [...loaded.turns.flatMap(({ gate }) => gate?.checks ?? []), ...checksOf(loaded)]
  const texts = checks.map(({ args, at }) => ({ text: JSON.stringify(args), at }))
  // In a row's case, braces that are no capture came with a cell.
  for (const { text, at } of loaded.row ? [] : texts) {
    for (const used of placeholdersIn(text)) {
      const meant = !names.includes(used) && nearest(used, names)
      if (meant)
        diagnostics.warn(at, `{{${used}}} is looked for as it is written. Did you mean {{${meant}}}?`)
    }
  }
  for (const { text, at } of [...loaded.turns, ...texts]) {
    const used = spacedPlaceholdersIn(text).find((each) => names.includes(each))
    if (used)
      diagnostics.warn(
        at,
        `with spaces in its braces, the capture ${used} is not filled in. Write {{${used}}}`,
      )
  }
}

export function checkFit(
  diagnostics: Diagnostics,
  loaded: Case,
  { engine, simulator, broken }: Partial<Pick<Suite, 'engine' | 'simulator'>> & { broken: boolean },
  source: Value<CaseYaml>,
): void {
  if (engine?.stateful === false) checkStateless(diagnostics, loaded)
  if (engine) checkEngineTakes(diagnostics, engine, loaded, source.get('input')?.get('history')?.keyAt)
  warnOfUnfilledCaptures(diagnostics, loaded)
  const { turns, scenario } = loaded
  const countsAreKnown =
    turns.length > 0 &&
    !source.get('input')?.get('turns')?.hasGaps &&
    !source.get('constraints')?.isFaulty('max_turns')
  if (countsAreKnown) checkTurnCounts(diagnostics, loaded)
  const respond = turns.find(({ simulated }) => simulated)
  if (respond && source.lacks('user_simulator'))
    diagnostics.error(respond.at, 'respond needs user_simulator.scenario in the case')
  if (scenario && !simulator && !broken)
    diagnostics.error(scenario.at, 'a scenario needs a user_simulator block in the eval file')
}
