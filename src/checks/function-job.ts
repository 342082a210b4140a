// Runs in the suite's worker: calls a check function, and makes plain data of what it returns or throws.

import { AsyncLocalStorage } from 'node:async_hooks'
import { setImmediate } from 'node:timers/promises'
import { inspect } from 'node:util'
import { scoresProblem } from '../model/measure.js'
import { callFunction, isPythonFile, type JobTools, noFunction } from '../system/jobs.js'
import { isObject } from '../system/json.js'
import { describeThrown } from '../system/stack.js'
import type { Evidence, FunctionOutcome } from './function.js'
import { type Recorded, WatchedInput } from './function-input.js'
import { type Survey, survey } from './function-source.js'

interface Request {
  path: string
  export: string
  input: Recorded
  /** The evidence that the agent did not give. */
  unreported: Evidence[]
}

const RESULT_KEYS = ['pass', 'reason', 'score', 'scores']
const NO_ASSERTION =
  'it returned nothing, and has no assertion in it that could fail it. Return true or false, or use expect(…) with a matcher, or node:assert'
const NO_ANSWER =
  'its last line works out an answer, but it returned undefined. Return that answer as true or false'

/** Chai and node:assert name theirs alike. A matcher of `expect.extend` has a class of its own. */
function isFailedAssertion(error: unknown): error is Error & Record<string, unknown> {
  if (!isObject(error)) return false
  return (
    error.name === 'AssertionError' || error.constructor?.name === 'JestExtendError' || 'showDiff' in error
  )
}

/** The message of node:assert has its diff, unless the caller gave a message. Chai's only abbreviates both sides. */
async function diffOf({
  actual,
  expected,
  showDiff,
  generatedMessage,
  operator,
}: Record<string, unknown>): Promise<string | undefined> {
  if (
    showDiff === false ||
    generatedMessage === true ||
    operator === '==' ||
    actual === undefined ||
    expected === undefined
  )
    return undefined
  const show = (value: unknown): string =>
    `${typeof value === 'string' ? value : inspect(value, { depth: 20, compact: false, sorted: true })}\n`
  const { diffLines } = await import('diff')
  const parts = diffLines(show(expected), show(actual), { timeout: 1000 }) ?? []
  if (parts.length < 2) return undefined
  const lines = parts.map(({ added, removed, value }) =>
    value.replace(/.*\n/g, `${added ? '+' : removed ? '-' : ' '} $&`),
  )
  return `- expected\n+ received\n${lines.join('')}`.trimEnd()
}

async function outcomeOfThrow(error: unknown): Promise<FunctionOutcome> {
  const { message, stack, at } = describeThrown(error)
  if (!isFailedAssertion(error)) return { error: message, stack, at }
  const [reason, ...rest] = error.message.trim().split('\n')
  const detail = [rest.join('\n').trim(), await diffOf(error)].filter(Boolean).join('\n')
  return { pass: false, reason, detail, at }
}

function outcomeOfReturn(value: unknown): FunctionOutcome {
  // `() => expect(a).toContain(b)` returns Chai's own object, once the assertion has held.
  if (value === undefined || (isObject(value) && '__flags' in value)) return { pass: true }
  if (typeof value === 'boolean') return { pass: value }
  if (isObject(value) && Object.keys(value).every((key) => RESULT_KEYS.includes(key))) {
    const { pass, reason, score, scores } = value
    const problem = 'scores' in value && scoresProblem(scores)
    if (problem) return { error: problem }
    const isScore = score === undefined || Number.isFinite(score)
    const onlyMeasures = !('pass' in value) && Object.keys(scores ?? {}).length > 0
    if (
      (typeof pass === 'boolean' || onlyMeasures) &&
      isScore &&
      (reason === undefined || typeof reason === 'string')
    )
      return { pass, reason, score, scores } as FunctionOutcome
  }
  return {
    error: `it returned ${inspect(value, { maxStringLength: null })}. Return true, false or {pass, reason, score}, or {scores: {name: number}} to measure`,
  }
}

type Expect = ((...given: unknown[]) => unknown) & { soft: unknown; getState(): { assertionCalls: number } }

let running = 0
let soft: unknown

/** Vitest books a soft failure on whichever test is current, and the check would go on to hold. So it throws here. */
async function withHardExpect<T>(expect: Expect, work: () => T): Promise<Awaited<T>> {
  if (running++ === 0) soft = expect.soft
  expect.soft = (...given: unknown[]) => expect(...given)
  try {
    return await work()
  } finally {
    if (--running === 0) expect.soft = soft
  }
}

/** The rejections that the running check has left unhandled. It is undefined once the check has ended. */
const currentCheck = new AsyncLocalStorage<{ rejections?: unknown[] }>()
let isListening = false

/** A listener of our own would make Vitest ignore every unhandled rejection, so a check's are taken before it hears. */
function takeRejections(): void {
  const emit = process.emit.bind(process) as (event: string, ...rest: unknown[]) => boolean
  const emitOthers: typeof emit = (event, ...rest) =>
    Boolean(event === 'unhandledRejection' && currentCheck.getStore()?.rejections?.push(rest[0])) ||
    emit(event, ...rest)
  Object.assign(process, { emit: emitOthers })
  isListening = true
}

/** A rejection that the check leaves unhandled is thrown, as if the check had awaited it. */
async function failingOnRejections<T>(work: () => T): Promise<Awaited<T>> {
  if (!isListening) takeRejections()
  const rejections: unknown[] = []
  const check: { rejections?: unknown[] } = { rejections }
  try {
    const value = await currentCheck.run(check, work)
    // Node reports a rejection only once the promises that are ready have all run.
    await setImmediate()
    if (rejections.length > 0) throw rejections[0]
    return value
  } finally {
    check.rejections = undefined
  }
}

export async function runCheck(
  { path, export: name, input, unreported }: Request,
  { load, memory }: JobTools,
): Promise<FunctionOutcome> {
  let exports: Record<string, unknown>
  try {
    exports = await load(path)
  } catch (error) {
    const { message, stack, at } = describeThrown(error)
    return { error: `it could not be loaded: ${message}`, stack, at }
  }
  const check = exports[name]
  if (typeof check !== 'function') return { error: `it ${noFunction(exports, name, 'export')}` }
  // Python's runner looks for the assertion itself.
  const { canFail, swallows, fault, endsInAnswer }: Survey = isPythonFile(path)
    ? { canFail: true }
    : await survey(check as () => unknown)
  if (fault) return { error: fault }
  const expect = (await load('vitest')).expect as Expect
  const watched = new WatchedInput(unreported, String(check))
  let outcome: FunctionOutcome
  try {
    const before = expect.getState().assertionCalls
    let hasAsserted = canFail
    const value = await withHardExpect(expect, () =>
      failingOnRejections(() => {
        const returned = callFunction(
          path,
          check,
          Object.assign(watched.of(input), { state: memory.state }),
          input,
        )
        // The count is shared by all checks, so it says something only until this one first waits.
        hasAsserted ||= !swallows && expect.getState().assertionCalls > before
        return returned
      }),
    )
    const lack = endsInAnswer ? NO_ANSWER : !hasAsserted && NO_ASSERTION
    outcome = value === undefined && lack ? { error: lack } : outcomeOfReturn(value)
  } catch (error) {
    outcome = await outcomeOfThrow(error)
  }
  if ('error' in outcome) return outcome
  return watched.mistake ? { error: watched.mistake } : { ...outcome, read: [...watched.read] }
}
