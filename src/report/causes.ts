// Why attempts did not pass, in words that are the same for all that went wrong in the same way.
import type { AttemptRecord } from '../results/store/attempt-record.js'

const LONGEST_EXPECTATION = 6000
/** How an error quotes a program's stderr: on the label's line, or indented below it. */
const STDERR = /^(?:\w+ )?stderr[\w ]*:(.*(?:\n(?: {2}.*)?$)*)/m
const LIST_HEADING = /^.*: \d+ problems\n/
const STACK_NOISE = /^(at |File "|Node\.js v\d|[\^~\s{}]*$)/
const NAMED_ERROR = /^(?:Uncaught )?[\w.]*(?:error|exception|fatal|panic)\b[^:=(]{0,40}:/i

function firstLine(text: string): string {
  return text.split('\n', 1).join('')
}

/** Gives the line of stderr that names the error, or else its last line, or else the message's first problem. */
export function causeOf(message: string): string {
  const lines = (STDERR.exec(message)?.[1] ?? '')
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => !STACK_NOISE.test(line))
  return (
    lines.findLast((line) => NAMED_ERROR.test(line)) ??
    lines.at(-1) ??
    firstLine(message.replace(LIST_HEADING, ''))
  )
}

/** An error in one line, with its cause first. */
export function describeError(message: string): string {
  const [cause, what] = [causeOf(message), firstLine(message)]
  return what.includes(cause) ? what : `${cause} (${what})`
}

/** Gives what a check expected. It drops the closing brackets or output that tell what this one reply had instead. */
export function expectationOf(message: string, text: string): string {
  const expected = message.split(/:\n|(?<=\))\n/, 1).join('')
  if (!expected.endsWith(')')) return expected
  // Brackets in a quotation, or in a criterion's own words, are part of the expectation.
  const from = expected.includes(text) ? expected.indexOf(text) + text.length : 0
  const marks = [...expected.slice(0, LONGEST_EXPECTATION).matchAll(/"(?:[^"\\]|\\.)*"| \(/g)]
  return expected.slice(0, marks.find((mark) => mark[0] === ' (' && mark.index >= from)?.index)
}

export interface Fault {
  /** `PASS` is for a check that failed in a trial that passed, such as a criterion within a judge's threshold. */
  status: 'FAIL' | 'ERROR' | 'PASS'
  text: string
  trials: number[]
}

function faultsOfTrial({ status, error, assertions }: AttemptRecord): Omit<Fault, 'trials'>[] {
  if (error) return [{ status: 'ERROR', text: describeError(error.message) }]
  if (status !== 'FAIL' && status !== 'PASS') return []
  return assertions.flatMap((each) =>
    each.failures.map((failure) => ({ status, text: expectationOf(failure.message, each.text) })),
  )
}

/** Each distinct thing that went wrong, with the trials in which it did. */
export function faultsOf(trials: AttemptRecord[]): Fault[] {
  const faults = new Map<string, Fault>()
  for (const attempt of trials) {
    for (const found of faultsOfTrial(attempt)) {
      const key = `${found.status} ${found.status === 'ERROR' ? errorKey(found.text) : found.text}`
      const fault = faults.get(key) ?? { ...found, trials: [] }
      if (fault.trials.at(-1) !== attempt.trial) fault.trials.push(attempt.trial)
      faults.set(key, fault)
    }
  }
  return [...faults.values()]
}

/** An error without what differs each time that it happens: its place, and ids such as a request's or a folder's. */
export function errorKey(text: string): string {
  return text.replace(/(?<!\S)\S+:\d+:\d+: |\b(?=[\w-]{6})[A-Za-z_-]{0,64}\d[\w-]*/g, '')
}

/** Groups the items that have the same key, with the largest group first. */
export function commonestFirst<Item>(items: Item[], keyOf: (item: Item) => string): [Item, ...Item[]][] {
  const groups = new Map<string, [Item, ...Item[]]>()
  for (const item of items) {
    const key = keyOf(item)
    if (!groups.get(key)?.push(item)) groups.set(key, [item])
  }
  return [...groups.values()].sort((a, b) => b.length - a.length)
}
