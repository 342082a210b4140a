// One trial as the page's script gets it.

import type { Assertion } from '../../checks/assertion.js'
import { mediaKindOf } from '../../model/message.js'
import {
  answeredTurns,
  finalReply,
  isToolFailure,
  retrievedIn,
  type TranscriptEntry,
  type Turn,
  wholeTranscript,
} from '../../model/recording.js'
import { scoresOfCheck } from '../../results/case-result.js'
import { ATTEMPT_FILE, type AttemptRecord } from '../../results/store/attempt-record.js'
import { formatPlace, formatProblem, type Problem } from '../../system/place.js'
import { count, oneLine, shorten } from '../../system/text.js'
import { causeOf } from '../causes.js'
import { describeScores } from '../wording.js'
import { renderReply } from './reply.js'
import { fairShare, fit, type Item, itemsThatFit, sizeOf } from './room.js'

const LONGEST_LABEL = 500

interface Step extends Item {
  kind: 'turn' | 'user' | 'attachment' | 'agent' | 'call' | 'result' | 'system' | 'error' | 'remark'
  label: string
  /** The part of the label that the agent reported: a tool's name, or its result's status. */
  reported?: string
  /** A tool's result that reports an error. */
  isFailure?: boolean
  /** A reply, rendered. */
  html?: string
  /** An attachment's name, and its copy as a path from the trial's folder. `text` is what that holds. */
  file?: { name: string; path: string; isImage: boolean; isTooLarge?: boolean }
}

type ReadFile = (path: string) => FileView

function step(kind: Step['kind'], text: string, label: string = kind): Step {
  return { kind, label: shorten(oneLine(label), 200), text }
}

function stepOf({ role, content = '', tool_call, tool_result }: TranscriptEntry): Step {
  if (tool_call) {
    const { name, arguments: given } = tool_call
    return { ...step('call', JSON.stringify(given), `call ${name}`), reported: shorten(name, LONGEST_LABEL) }
  }
  if (tool_result) {
    const { status = '', content: output = '' } = tool_result
    return {
      ...step('result', output, `result ${status}`),
      reported: shorten(status, LONGEST_LABEL),
      isFailure: isToolFailure(tool_result) || undefined,
    }
  }
  if (role === 'assistant') return step('agent', content)
  return step(role === 'user' || role === 'system' || role === 'error' ? role : 'result', content)
}

/** Each file follows its message, or else the last one, since a transcript may word a message in its own way. */
function addAttachments(steps: Step[], { messages, attachments = [] }: Turn, read?: ReadFile): void {
  for (const { message, name, media_type, path } of attachments.toReversed()) {
    const own = steps.findIndex(({ kind, text }) => kind === 'user' && text === messages[message])
    const index = own < 0 ? steps.findLastIndex(({ kind }) => kind === 'user') : own
    const { text = '', isTooLarge } = read?.(path) ?? {}
    const file = { name, path: path.toWellFormed(), isImage: mediaKindOf(media_type) === 'image', isTooLarge }
    steps.splice(index + 1, 0, {
      ...step('attachment', mediaKindOf(media_type) === 'text' ? text : ''),
      file,
    })
  }
}

/** A transcript may lack what was said or the reply that was graded, so the turn's own record completes it. */
function stepsOfTurn(turn: Turn, read?: ReadFile): Step[] {
  const told = turn.transcript.map(stepOf).filter(({ kind, text }) => text || kind !== 'agent')
  const said = told.some(({ kind }) => kind === 'user') ? [] : turn.messages.map((text) => step('user', text))
  const steps = [...said, ...told]
  addAttachments(steps, turn, read)
  const last = steps.findLast(({ kind }) => kind === 'agent')
  if (turn.response !== undefined && last?.text !== turn.response) steps.push(step('agent', turn.response))
  for (const text of turn.retrieved ?? []) steps.push(step('result', text, 'retrieved'))
  const captures = Object.entries(turn.captures).map(([name, value]) => `${name}=${value}`)
  if (captures.length > 0) steps.push(step('remark', captures.join('\n'), 'captured'))
  if (turn.reason && turn.status !== 'error')
    steps.push(step('remark', turn.reason, turn.status === 'skipped' ? 'not sent' : turn.status))
  return steps
}

function stepsOf({ history, turns }: AttemptRecord, read?: ReadFile): Step[] {
  const earlier = history ? [step('turn', '', 'Earlier messages, from the case'), ...history.map(stepOf)] : []
  const taken = turns.flatMap((turn) => [
    ...(history || turns.length > 1 ? [step('turn', '', `Turn ${turn.turn_number}`)] : []),
    ...stepsOfTurn(turn, read),
  ])
  return [...earlier, ...taken]
}

interface CheckView extends Item {
  state: 'PASS' | 'FAIL' | 'SKIP'
  label: string
  score?: string
  criterion?: string
}

/** `label` is its path, and `text` what it holds, as far as the page has that. */
export interface FileView extends Item {
  label: string
  isTooLarge?: boolean
}

export interface AttemptTexts {
  problem: Item[]
  checks: CheckView[]
  steps: Step[]
  files: FileView[]
  /** What a model judge gave its verdicts on, as the JSON of a label's columns. It is never cut. */
  judged?: string
}

const located = ({ message, at }: Problem): string => (at ? `${message}\n  at ${formatPlace(at)}` : message)

function problemOf({ error, skip_reason, warnings }: AttemptRecord): Item[] {
  const cause = error && causeOf(error.message)
  const parts = [
    cause && !error.message.startsWith(cause) && { label: 'cause', text: cause },
    error && { label: 'error', text: located(error) },
    skip_reason && { label: 'skipped', text: skip_reason },
    ...warnings.map((warning) => ({ label: 'warning', text: formatProblem('', warning) })),
  ]
  return parts.flatMap((part) => part || [])
}

function checkOf(check: Assertion): CheckView {
  const { text, passed, skipped, evidence, failures } = check
  const said = failures.map(located).join('\n') || evidence
  return {
    state: passed ? 'PASS' : skipped ? 'SKIP' : 'FAIL',
    label: shorten(oneLine(text), LONGEST_LABEL),
    text: text.length > LONGEST_LABEL && !said.includes(text.trim()) ? `${text}\n\n${said}` : said,
    score: describeScores(scoresOfCheck(check)).join(', ') || undefined,
    criterion: check.criterion,
  }
}

/** A member of a `judges` list is one check, so the criteria of model judges follow those checks. */
function checksOf({ assertions, judge_results = [] }: AttemptRecord): CheckView[] {
  const criteria = judge_results.flatMap(({ id, type, assertions: own }) =>
    type === 'agent_judge' ? own.map((each) => ({ ...each, text: `${id}: ${each.text}` })) : [],
  )
  return [...assertions, ...criteria].map(checkOf)
}

function judgedOf(attempt: AttemptRecord): string {
  const hasCalls = answeredTurns(attempt).every(({ tools_reported }) => tools_reported)
  return JSON.stringify({
    reply: finalReply(attempt),
    transcript: hasCalls ? wholeTranscript(attempt) : undefined,
    retrieved: retrievedIn(attempt),
  })
}

/** All of the attempt, uncut. `read` is there when its folder is, and only then are its files listed. */
export function textsOf(attempt: AttemptRecord, read?: ReadFile): AttemptTexts {
  const checks = checksOf(attempt)
  return {
    problem: problemOf(attempt),
    checks,
    judged: checks.some(({ criterion }) => criterion) ? judgedOf(attempt) : undefined,
    steps: stepsOf(attempt, read),
    files: read ? [{ label: ATTEMPT_FILE, text: '' }, ...attempt.artifacts.map(read)] : [],
  }
}

export function sizeOfTexts({ problem, checks, steps, files, judged = '' }: AttemptTexts): number {
  return sizeOf([...problem, ...checks, ...steps, ...files]) + judged.length
}

const notShown = (left: number, noun: string): Item => ({
  text: `${count(left, noun)} not shown`,
  isCut: true,
})

function fitChecks(checks: CheckView[], room: number): CheckView[] {
  const most = itemsThatFit(checks, room)
  if (most >= checks.length) return fit(checks, room)
  const failedFirst = checks.toSorted((a, b) => Number(b.state === 'FAIL') - Number(a.state === 'FAIL'))
  const rest: CheckView = { state: 'SKIP', label: '…', ...notShown(checks.length - most, 'more check') }
  return [...fit(failedFirst.slice(0, most), room), rest]
}

function fitSteps(steps: Step[], room: number): Step[] {
  const half = Math.ceil(itemsThatFit(steps, room) / 2)
  const excess = steps.length - 2 * half
  const gap = { ...step('remark', `${count(excess, 'step')} not shown`, '…'), isCut: true }
  return fit(excess > 1 ? steps.toSpliced(half, excess, gap) : steps, room).map((each) =>
    each.kind === 'agent' && !each.isCut ? { ...each, html: renderReply(each.text) } : each,
  )
}

function fitFiles(files: FileView[], room: number): FileView[] {
  const most = itemsThatFit(files, room)
  const kept = fit(files.slice(0, most), room)
  return most >= files.length ? kept : [...kept, { label: '', ...notShown(files.length - most, 'more file') }]
}

export function fitTexts(texts: AttemptTexts, room: number): AttemptTexts {
  const { problem, checks, steps, files, judged } = texts
  const claims = [problem, checks, steps, files].map((items) => ({ size: sizeOf(items), weight: 1 }))
  const share = fairShare(claims, room)
  return {
    problem: fit(problem, share),
    checks: fitChecks(checks, share),
    steps: fitSteps(steps, share),
    files: fitFiles(files, share),
    judged: sizeOfTexts({ ...texts, files: [] }) <= room ? judged : undefined,
  }
}
