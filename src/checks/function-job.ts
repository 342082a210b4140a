// Runs in the suite's worker: calls a check function, and makes plain data of what it returns or throws.

import { inspect } from 'node:util'
import { scoresProblem } from '../model/measure.js'
import type { JobTools } from '../system/jobs.js'
import { isObject, type Json } from '../system/json.js'
import { describeThrown } from '../system/stack.js'
import { applyWorkerEnv, type WorkerEnv } from '../system/worker-env.js'
import type { CheckInput, FunctionOutcome } from './function.js'

interface Request {
  path: string
  export: string
  env: WorkerEnv
  input: CheckInput<Json>
}

const RESULT_KEYS = ['pass', 'reason', 'score', 'scores']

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
    error: `it returned ${inspect(value, { maxStringLength: null })}. Return nothing, true, false or {pass, reason, score}, or {scores: {name: number}} to measure`,
  }
}

type Expect = ((...given: unknown[]) => unknown) & { soft: unknown }

let running = 0
let soft: unknown

/** Vitest books a soft failure on whichever test is current, and the check would go on to hold. So it throws here. */
async function withHardExpect<T>(load: JobTools['load'], work: () => T): Promise<Awaited<T>> {
  const expect = (await load('vitest')).expect as Expect
  if (running++ === 0) soft = expect.soft
  expect.soft = (...given: unknown[]) => expect(...given)
  try {
    return await work()
  } finally {
    if (--running === 0) expect.soft = soft
  }
}

export async function runCheck(
  { path, export: name, env, input }: Request,
  { load }: JobTools,
): Promise<FunctionOutcome> {
  applyWorkerEnv(env)
  let exports: Record<string, unknown>
  try {
    exports = await load(path)
  } catch (error) {
    const { message, stack, at } = describeThrown(error)
    return { error: `it could not be loaded: ${message}`, stack, at }
  }
  const check = exports[name]
  if (typeof check !== 'function') {
    const functions = Object.keys(exports).filter((each) => typeof exports[each] === 'function')
    const advice = functions.length > 0 ? `Set export to one of: ${functions.join(', ')}` : 'It exports none'
    return { error: `it has no function as its export ${name}. ${advice}` }
  }
  // Calls that were not reported look like no calls, so a verdict that rests on them is none.
  let lookedAtCalls = false
  const watched = new Proxy(input.toolCalls, {
    get(calls, key) {
      lookedAtCalls ||= key !== 'toJSON'
      return key === 'toJSON' ? () => calls : Reflect.get(calls, key)
    },
  })
  const toolCalls = input.turns.every((turn) => turn.tools_reported || turn.response === undefined)
    ? input.toolCalls
    : watched
  let outcome: FunctionOutcome
  try {
    outcome = outcomeOfReturn(await withHardExpect(load, () => check({ ...input, toolCalls })))
  } catch (error) {
    outcome = await outcomeOfThrow(error)
  }
  return 'error' in outcome ? outcome : { ...outcome, lookedAtCalls }
}
