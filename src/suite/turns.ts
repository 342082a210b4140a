// A case's input: its prompt or its turns.
import { GATES } from '../checks/tables.js'
import { goRegex } from '../system/regex.js'
import { loadChecks } from './checks.js'
import type { LoadContext } from './context.js'
import { placeholdersIn } from './placeholders.js'
import type { CaptureYaml, CaseYaml, TurnYaml } from './schema/case.js'
import { loadTimeLimit } from './time-limit.js'
import type { Capture, Case, TurnSpec } from './types.js'
import type { Value } from './yaml/value.js'

function loadCapture({ diagnostics }: LoadContext, capture: Value<CaptureYaml>): Capture[] {
  const { variable } = capture.value
  const pattern = capture.get('pattern')
  const jsonpath = capture.get('jsonpath')
  if (jsonpath && !pattern) return [{ variable, from: { jsonpath: jsonpath.value }, at: jsonpath.at }]
  if (!pattern || jsonpath) {
    if (!capture.damaged)
      diagnostics.error(capture.at, `${capture.field} needs exactly one of pattern and jsonpath`)
    return []
  }
  const regex = goRegex(pattern.value)
  const named: number | undefined = regex.namedGroups().value
  if (named === undefined && regex.groupCount() !== 1) {
    const message = `has ${regex.groupCount()} groups: it needs exactly one, or one named value, as in (?P<value>\\d+)`
    diagnostics.error(pattern.at, `${pattern.field} ${message}`)
  }
  return [{ variable, from: { pattern: pattern.value, group: named ?? 1 }, at: pattern.at }]
}

function loadTurn(context: LoadContext, turn: Value<TurnYaml>): TurnSpec {
  const { content, respond } = turn.value
  if (!content === !respond && !turn.damaged) {
    context.diagnostics.error(turn.at, `${turn.field} needs exactly one of content and respond`)
  }
  const gate = turn.get('post_condition')
  return {
    text: content ?? respond ?? '',
    simulated: respond !== undefined,
    gate: gate && { checks: loadChecks(GATES, gate), onFail: gate.value.on_fail ?? 'fail' },
    captures: (turn.get('capture')?.items() ?? []).flatMap((capture) => loadCapture(context, capture)),
    timeLimit: loadTimeLimit(turn.get('timeout_seconds')),
    at: (turn.get('content') ?? turn.get('respond') ?? turn).at,
  }
}

function checkPlaceholders({ diagnostics }: LoadContext, turns: Value<TurnYaml>[]): void {
  const captured = new Set<string>()
  for (const turn of turns) {
    const text = turn.get('content') ?? turn.get('respond')
    for (const name of placeholdersIn(text?.value ?? '').filter((used) => !captured.has(used))) {
      const known = [...captured].join(', ') || 'none'
      diagnostics.error(
        text?.at,
        `{{${name}}} is not captured by an earlier turn (captured so far: ${known})`,
      )
    }
    // What a damaged turn captures is not known.
    if (turn.damaged) return
    for (const { variable } of turn.value.capture ?? []) captured.add(variable)
  }
}

export function loadInput(context: LoadContext, source: Value<CaseYaml>): Pick<Case, 'form' | 'turns'> {
  const input = source.get('input')
  const prompt = input?.get('prompt')
  const turns = input?.get('turns')?.items() ?? []
  if (!prompt === (turns.length === 0) && !(input ?? source).damaged) {
    context.diagnostics.error(
      input?.keyAt ?? source.at,
      'a case needs exactly one of input.prompt and input.turns',
    )
  }
  if (prompt)
    return { form: 'prompt', turns: [{ text: prompt.value, simulated: false, captures: [], at: prompt.at }] }
  checkPlaceholders(context, turns)
  return { form: 'turns', turns: turns.map((turn) => loadTurn(context, turn)) }
}
