// Checks that a case's parts fit each other and the suite's engine.

import { textsOf } from '../../checks/fill.js'
import type { LoadedCheck } from '../../checks/matcher.js'
import { MATCHERS } from '../../checks/tables.js'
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

function turnOf({ args }: LoadedCheck): unknown {
  return isObject(args) ? args.turn : undefined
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
    const turn = turnOf(rule)
    if (typeof turn === 'number' && turn > most)
      diagnostics.error(
        rule.places.turn,
        `${rule.name} looks at turn ${turn}, and the case has ${count(most, 'turn')}`,
      )
  }
}

/** Braces that stay in the text of a check would be looked for, so a check that forbids them would always hold. */
function checkPlaceholders(diagnostics: Diagnostics, loaded: Case): void {
  const captured = loaded.turns.map(({ captures }) => captures.map(({ variable }) => variable))
  const names = [...captured.flat(), ...Object.keys(loaded.vars)]
  const refuseUnfilled = ({ name, args, at }: LoadedCheck, filled: string[]): void => {
    const text = JSON.stringify(args)
    if (text.includes('${vars.') && Object.keys(loaded.vars).length === 0)
      diagnostics.error(at, `${name} has \${vars.…} in it, and the case has no vars`)
    for (const used of [...placeholdersIn(text), ...spacedPlaceholdersIn(text)].filter(
      (each) => !filled.includes(each),
    )) {
      // In a row's case, braces that name nothing came with a cell.
      const meant = !loaded.row && nearest(used, names)
      if (names.includes(used))
        diagnostics.error(at, `${name} needs {{${used}}}, and no earlier turn captures it`)
      else if (meant)
        diagnostics.error(
          at,
          `{{${used}}} would be looked for as it is written. Did you mean {{${meant}}}? If not, look for it with the regex '\\{\\{${used}\\}\\}'`,
        )
    }
  }
  for (const check of checksOf(loaded)) refuseUnfilled(check, names)
  for (const [index, { gate, text, at }] of loaded.turns.entries()) {
    for (const check of gate?.checks ?? [])
      refuseUnfilled(check, [...captured.slice(0, index).flat(), ...Object.keys(loaded.vars)])
    const used = spacedPlaceholdersIn(text).find((each) => captured.flat().includes(each))
    if (used)
      diagnostics.warn(
        at,
        `with spaces in its braces, the capture ${used} is not filled in. Write {{${used}}}`,
      )
  }
}

/** A mocked server's tools are all known, so a rule about another of its tools could never see a call. */
function checkMockedTools(diagnostics: Diagnostics, loaded: Case): void {
  for (const { name: server, source } of loaded.mcpServers) {
    if (source.kind !== 'mocked') continue
    const prefix = `mcp__${server}__`
    const tools = source.tools.map(({ name }) => prefix + name)
    for (const check of checksOf(loaded))
      for (const { role, text, path } of textsOf(MATCHERS[check.name].schema, check.args)) {
        if (role !== 'tool' || !text.startsWith(prefix) || tools.includes(text) || /[*|,{]/.test(text))
          continue
        const message = `the mocked server ${server} has no tool ${text}. It has ${tools.join(', ')}`
        diagnostics.error(check.places[path.join('/')] ?? check.at, message)
      }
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
  checkPlaceholders(diagnostics, loaded)
  checkMockedTools(diagnostics, loaded)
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
