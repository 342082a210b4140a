// A case as the page's script gets it: words ready to show, cut to a size that keeps the page quick.
import { join, relative, sep } from 'node:path'
import type { TranscriptEntry, Turn } from '../../checks/recording.js'
import type { AttemptRecord, Status } from '../../results/attempt-record.js'
import type { CaseResult } from '../../results/case-result.js'
import { trialFolder } from '../../results/result-file.js'
import { measure, trialsOf } from '../../results/samples.js'
import { formatPlace, formatProblem } from '../../system/place.js'
import { count, printable, shorten } from '../../system/text.js'
import { describeCaptures } from '../conversation.js'
import { describeTrialStats, duration } from '../figures.js'
import type { ReportFolders } from '../formats.js'

const LONGEST_TEXT = 20_000
const SHORTEST_CUT = 200
/** What a step costs beside its text. */
const STEP_OVERHEAD = 40
const MOST_ITEMS = 200

interface Step {
  kind: 'turn' | 'user' | 'agent' | 'call' | 'result' | 'system' | 'error' | 'remark'
  label: string
  text: string
}

interface CheckView {
  state: 'PASS' | 'FAIL' | 'SKIP'
  name: string
  text: string
}

interface AttemptView {
  trial: number
  status: Status
  problem?: string
  checks: CheckView[]
  steps: Step[]
  files: { name: string; href: string }[]
}

export interface VariantView {
  status: Status
  flaky?: boolean
  replayed?: boolean
  tally?: string
  trials?: Status[]
  statistics?: string
  cost: string
  attempts: AttemptView[]
}

const step = (kind: Step['kind'], text: string, label: string = kind): Step => ({ kind, label, text })

function stepOf({ role, content = '', tool_call, tool_result }: TranscriptEntry): Step {
  if (tool_call)
    return step('call', JSON.stringify(tool_call.arguments), `call ${shorten(tool_call.name, 200)}`)
  if (tool_result)
    return step('result', tool_result.content ?? '', `result ${shorten(tool_result.status ?? '', 40)}`)
  if (role === 'assistant') return step('agent', content)
  return step(role === 'user' || role === 'system' || role === 'error' ? role : 'result', content)
}

/** A transcript may lack what was said or the reply that was graded, so the turn's own record completes it. */
function stepsOf(turn: Turn, isNumbered: boolean): Step[] {
  const told = turn.transcript.map(stepOf).filter(({ kind, text }) => text || kind !== 'agent')
  const said = told.some(({ kind }) => kind === 'user') ? [] : turn.messages.map((text) => step('user', text))
  const steps = [...said, ...told]
  const last = steps.findLast(({ kind }) => kind === 'agent')
  if (turn.response !== undefined && last?.text !== turn.response) steps.push(step('agent', turn.response))
  if (describeCaptures(turn)) steps.push(step('remark', describeCaptures(turn), 'captured'))
  if (turn.reason && turn.status !== 'error')
    steps.push(step('remark', turn.reason, turn.status === 'skipped' ? 'not sent' : turn.status))
  return isNumbered ? [step('turn', '', `Turn ${turn.turn_number}`), ...steps] : steps
}

function checksOf({ assertions }: AttemptRecord): CheckView[] {
  const checks = assertions.map(({ text, passed, skipped, evidence, failures }): CheckView => {
    const expected = failures.map(({ message, at }) => (at ? `${message}\n  at ${formatPlace(at)}` : message))
    return {
      state: passed ? 'PASS' : skipped ? 'SKIP' : 'FAIL',
      name: clip(text, 500),
      text: expected.join('\n') || evidence,
    }
  })
  if (checks.length <= MOST_ITEMS) return checks
  const kept = checks
    .toSorted((a, b) => Number(b.state === 'FAIL') - Number(a.state === 'FAIL'))
    .slice(0, MOST_ITEMS)
  return [
    ...kept,
    { state: 'SKIP', name: `${count(checks.length - MOST_ITEMS, 'more check')} not shown`, text: '' },
  ]
}

export function clip(text: string, length: number): string {
  if (text.length <= length) return printable(text)
  const half = Math.floor(length / 2)
  const gap = `[${count(text.length - 2 * half, 'character')} not shown]`
  return printable(`${shorten(text, half)}\n${gap}\n${shorten(text, half, 'end')}`)
}

/** Cuts the longest texts, all to one length, until they fit in `room` characters together. */
function fit<T extends { text: string }>(items: T[], room: number): T[] {
  let [left, longest] = [room, LONGEST_TEXT]
  for (const [index, length] of items
    .map(({ text }) => text.length)
    .sort((a, b) => a - b)
    .entries()) {
    const share = left / (items.length - index)
    if (length > share) {
      longest = Math.max(SHORTEST_CUT, Math.min(longest, share))
      break
    }
    left -= length
  }
  return items.map((item) => ({ ...item, text: clip(item.text, longest) }))
}

function conversationOf({ turns }: AttemptRecord, room: number): Step[] {
  const steps = turns.flatMap((turn) => stepsOf(turn, turns.length > 1))
  const half = Math.max(4, Math.floor(room / (SHORTEST_CUT + STEP_OVERHEAD) / 2))
  const excess = steps.length - 2 * half
  if (excess > 1) steps.splice(half, excess, step('remark', `${count(excess, 'step')} not shown`, '…'))
  return fit(steps, room)
}

function filesOf(
  { row }: CaseResult,
  { trial, artifacts }: AttemptRecord,
  folders?: ReportFolders,
): AttemptView['files'] {
  const folder = trialFolder(row, trial)
  if (!folder || !folders) return []
  return ['attempt.json', ...artifacts.slice(0, MOST_ITEMS)].map((name) => {
    const path = relative(folders.target, join(folders.source, folder, name))
    return { name, href: path.toWellFormed().split(sep).map(encodeURIComponent).join('/') }
  })
}

/** `room` is in characters. `folders` is left out where the evidence is not there to link to. */
export function variantView(result: CaseResult, room: number, folders?: ReportFolders): VariantView {
  const { row, shown, trials } = result
  const stats = row.trial_stats
  const others = (['FAIL', 'ERROR', 'PASS'] as const)
    .filter((status) => status !== shown.status)
    .flatMap(
      (status) =>
        trials.find((each) => each.status === status && (each.error || each.turns.length > 0)) ?? [],
    )
  const share = room / (1 + others.length)
  const attempts = [shown, ...others].map((attempt): AttemptView => {
    const problem = attempt.error ? formatProblem('', attempt.error) : attempt.skip_reason
    return {
      trial: attempt.trial,
      status: attempt.status,
      problem: problem && clip(problem, Math.min(LONGEST_TEXT, share)),
      checks: fit(checksOf(attempt), share),
      steps: conversationOf(attempt, share),
      files: filesOf(result, attempt, folders),
    }
  })
  const measures = measure([trialsOf(row)])
  const cost = measures && [
    duration(measures.seconds),
    measures.tokens > 0 && count(Math.round(measures.tokens), 'token'),
  ]
  return {
    status: row.status,
    flaky: stats?.flaky,
    replayed: row.replayed,
    tally: stats && `${stats.passes}/${stats.trials}`,
    trials: row.trials?.slice(0, MOST_ITEMS).map(({ status }) => status),
    statistics:
      stats &&
      `${stats.passes} passed, ${stats.failures} failed, ${count(stats.errors, 'error')}; ${describeTrialStats(stats)}`,
    cost: cost?.filter(Boolean).join(' · ') ?? '',
    attempts,
  }
}
