// A case's input: its prompt or its turns, and the messages before them.

import { fillVars } from '../../checks/fill.js'
import { EXPECTATIONS, GATES } from '../../checks/tables.js'
import { placeholdersIn } from '../../system/placeholders.js'
import { goRegex } from '../../system/regex.js'
import { type LoadContext, loadTimeLimit } from '../context.js'
import { loadChecks } from '../grading/load.js'
import type { CaptureYaml, CaseYaml, TurnYaml } from '../schema/case.js'
import type { Value } from '../yaml/value.js'
import type { AttachmentLoader } from './attachments.js'
import { loadHistory } from './history.js'
import type { Capture, Case, TurnSpec } from './types.js'

function loadCapture({ diagnostics }: LoadContext, capture: Value<CaptureYaml>): Capture[] {
  const { variable } = capture.value
  const pattern = capture.get('pattern')
  const jsonpath = capture.get('jsonpath')
  if (jsonpath && !pattern) return [{ variable, from: { jsonpath: jsonpath.value }, at: jsonpath.at }]
  if (!pattern || jsonpath) {
    if (pattern || capture.lacks('pattern', 'jsonpath'))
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

function loadTurn(context: LoadContext, turn: Value<TurnYaml>, files: AttachmentLoader): TurnSpec {
  const { content, respond } = turn.value
  if ((content && respond) || turn.lacks('content', 'respond')) {
    context.diagnostics.error(turn.at, `${turn.field} needs exactly one of content and respond`)
  }
  const gate = turn.get('post_condition')
  return {
    text: content ?? respond ?? '',
    simulated: respond !== undefined,
    attachments: files.load(turn.get('attachments')),
    gate: gate && { checks: loadChecks(context, GATES, gate), onFail: gate.value.on_fail ?? 'fail' },
    captures: (turn.get('capture')?.items() ?? []).flatMap((capture) => loadCapture(context, capture)),
    timeLimit: loadTimeLimit(turn.get('timeout_seconds')),
    at: (turn.get('content') ?? turn.get('respond') ?? turn).at,
  }
}

function capturesOf(turns: Value<TurnYaml>[]): string[] {
  return turns.flatMap(({ value }) => value.capture ?? []).map(({ variable }) => variable)
}

/** In a case made from a row, a `{{name}}` that no turn captures came with a cell, and is plain text. */
function checkPlaceholders(
  { diagnostics }: LoadContext,
  turns: Value<TurnYaml>[],
  fromRow: boolean,
  vars: string[],
): void {
  const all = capturesOf(turns)
  const captured = new Set<string>()
  for (const turn of turns) {
    const text = turn.get('content') ?? turn.get('respond')
    for (const name of placeholdersIn(text?.value ?? '').filter((used) => !captured.has(used))) {
      if ((fromRow || vars.includes(name)) && !all.includes(name)) continue
      const known = [...captured].join(', ') || 'none'
      diagnostics.error(
        text?.at,
        `{{${name}}} is not captured by an earlier turn (captured so far: ${known})`,
      )
    }
    // What a damaged turn captures is not known.
    if (turn.isFaulty('capture')) return
    for (const { variable } of turn.value.capture ?? []) captured.add(variable)
  }
}

/** Checks that are indented too far become part of the text above them. */
function refuseSwallowedChecks(
  { diagnostics }: LoadContext,
  source: Value<CaseYaml>,
  last?: Value<string>,
): void {
  const [, key, next = ''] =
    /(?:^|\s)(expect|judges?):(?:[-{[\s]|#.*?(?=\n|\s\w+:))*(\w+):/.exec(last?.value ?? '') ?? []
  const isCheck = Object.hasOwn(EXPECTATIONS, next) || /^(rules|type|id|success|failure|criteria)$/.test(next)
  if (last && isCheck && source.lacks('expect', 'judge', 'judges'))
    diagnostics.error(
      last.at,
      `${last.field} has "${key}:" in it, so those checks are only text and would never run. Indent them less. If they belong in the text, give the case a check of its own`,
    )
}

export function loadInput(
  context: LoadContext,
  source: Value<CaseYaml>,
  fromRow: boolean,
  files: AttachmentLoader,
): Pick<Case, 'history' | 'form' | 'turns'> {
  const input = source.get('input')
  const typed = input?.get('prompt')
  const turns = input?.get('turns')?.items() ?? []
  const isWholeLog = Boolean(input?.lacks('prompt', 'turns'))
  const { history, prompt: logged } = loadHistory(context.diagnostics, input?.get('history'), isWholeLog)
  // A row's braces name its columns, and those that are left came with a cell.
  const vars = (!fromRow && source.value.vars) || {}
  const prompt = typed ? { value: fillVars(typed.value, vars, []), at: typed.at } : logged
  if (prompt ? turns.length > 0 : turns.length === 0 && !source.isFaulty('input')) {
    context.diagnostics.error(
      input?.keyAt ?? source.at,
      'a case needs exactly one of input.prompt and input.turns',
    )
  }
  for (const text of [typed ?? turns.at(-1)?.get('content'), source.get('description')])
    refuseSwallowedChecks(context, source, text)
  const listed = input?.get('attachments')
  if (prompt) {
    const turn = { text: prompt.value, simulated: false, captures: [], at: prompt.at }
    return { history, form: 'prompt', turns: [{ ...turn, attachments: files.load(listed) }] }
  }
  if (!input?.get('turns')?.hasGaps) checkPlaceholders(context, turns, fromRow, Object.keys(vars))
  const withFirst = files.load(listed)
  const specs = turns.map((turn) => loadTurn(context, turn, files))
  for (const spec of specs) spec.text = fillVars(spec.text, vars, capturesOf(turns))
  if (withFirst && specs[0]) specs[0].attachments = [...withFirst, ...(specs[0].attachments ?? [])]
  return { history, form: 'turns', turns: specs }
}
