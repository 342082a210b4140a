// A case in feedback.md, with every trial that differs.
import { armLabels, BASELINE, OWN } from '../model/arm.js'
import { type Turn, wholeTranscript } from '../model/recording.js'
import type { CaseResult } from '../results/case-result.js'
import { ATTEMPT_FILE, type AttemptRecord } from '../results/store/attempt-record.js'
import { trialFolder } from '../results/store/result-file.js'
import { formatPlace } from '../system/place.js'
import { capitalized, count, shorten } from '../system/text.js'
import { causeOf, isToolFailure } from './causes.js'
import { testName } from './failure.js'
import { describeState } from './figures.js'
import { fenced, inline } from './markdown-text.js'
import { failingTrial } from './pairs.js'

const LONGEST_TEXT = 20_000
const MOST_LISTED = 100

type Part = string | false | undefined

const joined = (parts: Part[]): string => parts.filter(Boolean).join('\n\n')

function block(label: string, text: string): string {
  if (text.length <= LONGEST_TEXT) return `${label}:\n\n${fenced(text || '(empty)')}`
  const half = LONGEST_TEXT / 2
  const ends = `${shorten(text, half)}\n${shorten(text, half, 'end')}`
  return `${label}, less ${count(text.length - LONGEST_TEXT, 'character')} in the middle:\n\n${fenced(ends)}`
}

export function listed(items: string[], separator: string): string {
  const rest = items.length > MOST_LISTED ? [`and ${items.length - MOST_LISTED} more`] : []
  return [...items.slice(0, MOST_LISTED), ...rest].join(separator)
}

function toolLines(turn: Turn): string[] {
  return wholeTranscript({ turns: [turn] }).flatMap(({ tool_call: call, tool_result: result }) => {
    if (call) return inline(`${call.name} ${JSON.stringify(call.arguments)}`, 300)
    return result && isToolFailure(result)
      ? `a call failed: ${inline(result.content || String(result.status), 300)}`
      : []
  })
}

/** `told` is the trial that is shown first, whose task is not repeated. */
function describeTrial(
  { turns, assertions, error, prompt, status }: AttemptRecord,
  told?: AttemptRecord,
): string {
  const talk = turns.flatMap((turn, index) => {
    const suffix = turns.length > 1 ? `, turn ${turn.turn_number}` : ''
    const task = turn.messages.join('\n\n')
    const isTold = task === told?.turns[index]?.messages.join('\n\n')
    const tools = toolLines(turn)
    return [
      !isTold && block(`Task${suffix}${turn.status === 'skipped' ? ' (not sent)' : ''}`, task),
      tools.length > 0 && `Tools called${suffix}:\n\n- ${listed(tools, '\n- ')}`,
      turn.response !== undefined && block(`Reply${suffix}`, turn.response),
    ]
  })
  const checks = assertions
    .flatMap((each) => each.failures)
    .map(({ message, at }) => `${inline(message, 1000)}${at ? ` at ${inline(formatPlace(at))}` : ''}`)
  const checksTitle = status === 'PASS' ? 'Unmet, although the trial passed' : 'Failed checks'
  return joined([
    error &&
      !error.message.startsWith(causeOf(error.message)) &&
      `Cause: ${inline(causeOf(error.message), 1000)}`,
    turns.length === 0 && !told && prompt && block('Task', prompt),
    ...talk,
    checks.length > 0 && `${checksTitle}:\n\n- ${listed(checks, '\n- ')}`,
    error && block('Error, so there is no verdict on the skill', error.message),
  ])
}

/** The trial that failed comes first. Trials that read the same are told once. */
function describeVariant(result: CaseResult, name: string, told?: AttemptRecord): string[] {
  const first = failingTrial(result)
  const groups = new Map<string, AttemptRecord[]>()
  for (const trial of [first, ...result.trials.filter((each) => each !== first)]) {
    const key = `${trial.status} ${describeTrial(trial, first)}`
    groups.set(key, [...(groups.get(key) ?? []), trial])
  }
  return [...groups.values()].map((alike) => {
    const trial = alike[0] as AttemptRecord
    const numbers =
      result.trials.length > 1 &&
      `trial${alike.length > 1 ? 's' : ''} ${alike.map((each) => each.trial).join(', ')}`
    const folder = trialFolder(result.row, trial.trial)
    return joined([
      `#### ${[name, numbers].filter(Boolean).join(', ')}: ${trial.status}`,
      describeTrial(trial, trial === first ? told : first) || 'Its conversation is not beside the results.',
      folder && `All of it is in ${inline(`${folder}/${ATTEMPT_FILE}`, 1000)}.`,
    ])
  })
}

export interface FeedbackCase {
  id: string
  title: string
  own?: CaseResult
  baseline?: CaseResult
  note?: string
}

/** `against` is the baseline's git ref. */
export function describeCase({ id, title, own, baseline, note }: FeedbackCase, against?: string): string {
  const labels = armLabels({ against: against && inline(against) })
  const first = own && failingTrial(own)
  const state = [
    own && describeState(own.row),
    own?.row.trials && `trial ${first?.trial} is shown first`,
    baseline && `${labels[BASELINE]}: ${describeState(baseline.row)}`,
    own?.row.known_failure !== undefined && `a known failure: ${inline(own.row.known_failure, 1000)}`,
    first?.row_at && `from the row at ${inline(`${first.row_at.file}:${first.row_at.line}`)}`,
  ]
  return joined([
    `### ${inline(testName(id, title))}`,
    `${state.filter(Boolean).join('; ')}.`,
    note && `Note:\n\n${fenced(note)}`,
    ...(own ? describeVariant(own, capitalized(labels[OWN])) : []),
    ...(baseline ? describeVariant(baseline, capitalized(labels[BASELINE]), first) : []),
  ])
}
