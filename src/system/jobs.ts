// Work that needs the user's own functions, which only the suite's Vitest worker calls.
import type { WorkerEnv } from './worker-env.js'

/** What the worker keeps for one attempt. It holds the user's own objects, so it cannot travel with each job. */
export interface Memory {
  /** The attempt's hook, agent and checks share it. */
  state: Record<string, unknown>
  /** Runs the function that the hook returned, if there is one. */
  cleanUp?(signal: AbortSignal): Promise<unknown>
  /** What a job keeps for a later one, under a name of its choice. */
  kept: Map<string, unknown>
}

export interface JobTools {
  /**
   * Imports a file through Vite, as a unit test would. Of a Python file it gives stand-ins, which `callFunction` can
   * call. `ownEnv` has variables to set first.
   */
  load(file: string, ownEnv?: Record<string, string>): Promise<Record<string, unknown>>
  memory: Memory
  signal: AbortSignal
}

/** Its input and output cross between processes, so they are plain data. A throw crosses as its message alone. */
export type Job<Input = never, Output = unknown> = (input: Input, tools: JobTools) => Promise<Output>

export type JobName = 'import' | 'hook' | 'agent' | 'check' | 'cleanUp' | 'enter'

export interface PythonSettings {
  /** The jobs of one suite share a process. */
  suiteFile: string
  command: string
  cwd: string
  env: Record<string, string>
  /** Where the user's modules are looked for. */
  roots: string[]
}

/** Whom a job works for. */
export interface JobOwner {
  attempt: number
  /** A replay has no state. */
  isReplay: boolean
  env?: WorkerEnv
  python?: PythonSettings
}

/** Rejects with the signal's reason as soon as it aborts, whether or not the job ends. */
export type InWorker = <J extends Job>(
  name: JobName,
  input: Parameters<J>[0],
  signal: AbortSignal,
  owner?: JobOwner,
) => Promise<Awaited<ReturnType<J>>>

export const isPythonFile = (file: string): boolean => file.endsWith('.py')

export const defaultExport = (file: string): string => (isPythonFile(file) ? 'main' : 'default')

/**
 * `argument` notices what a function reads, and `fields` is the same as plain data. Python is sent the fields, and what
 * it read of them is then read of `argument`. With `onSpans`, Python also sends the call's OpenTelemetry spans.
 */
export function callFunction(
  file: string,
  fn: unknown,
  argument: object,
  fields: object,
  onSpans?: (spans: never[]) => void,
): unknown {
  const call = fn as (...given: unknown[]) => unknown
  return isPythonFile(file) ? call(argument, fields, onSpans) : call(argument)
}

/** The end of the message for a file that lacks the function. `key` is where the suite names it. */
export function noFunction(exports: Record<string, unknown>, name: string, key: string, ifNone = ''): string {
  const functions = Object.keys(exports).filter((each) => typeof exports[each] === 'function')
  const advice =
    functions.length > 0 ? `Set ${key} to one of: ${functions.join(', ')}` : `It exports no function${ifNone}`
  return `has no function as its export ${name}. ${advice}`
}
