// Runs in the suite's worker: imports the user's files ahead of time, and calls `before_each` and its clean-up.
import { types } from 'node:util'
import { callFunction, isPythonFile, type JobTools, type Memory, noFunction } from '../system/jobs.js'
import { plainPart } from '../system/json.js'
import { describeThrown, type Thrown } from '../system/stack.js'
import type { HookInput } from './hook.js'

interface HookRequest {
  path: string
  export: string
  input: Omit<HookInput, 'state' | 'signal'>
}

/** `state` has each value that is plain data, as JSON. */
type HookOutcome =
  { state: Record<string, string>; workspaceWasAsked: boolean } | { thrown: Thrown } | { misfit: string }

/** Gives a function that runs the hook's clean-up, only once however often it is called. */
function cleanUpAfter(path: string, returning: Promise<unknown>): Memory['cleanUp'] {
  let running: Promise<unknown> | undefined
  return (signal) => {
    running ??= returning.then((returned) => {
      // The stand-in for a Python function needs the signal to interrupt it.
      if (typeof returned === 'function') return isPythonFile(path) ? returned(signal) : returned()
    })
    return running
  }
}

/** A file that does not load fails again when its function is called, and is reported there. */
export async function importFile(
  { path, ownEnv }: { path: string; ownEnv?: Record<string, string> },
  { load }: JobTools,
): Promise<void> {
  await load(path, ownEnv).catch(() => {})
}

export async function runHook(
  { path, export: name, input }: HookRequest,
  tools: JobTools,
): Promise<HookOutcome> {
  const { load, memory, signal } = tools
  let workspaceWasAsked = false
  const argument: HookInput = {
    ...input,
    state: memory.state,
    signal,
    get workspace() {
      workspaceWasAsked = true
      return input.workspace
    },
  }
  try {
    const exports = await load(path)
    if (typeof exports[name] !== 'function')
      return { misfit: noFunction(exports, name, 'before_each.export') }
    const returning = Promise.resolve(callFunction(path, exports[name], argument, input))
    // It is kept before the hook settles, so that one which ends after its time limit is still cleaned up after.
    memory.cleanUp = cleanUpAfter(
      path,
      returning.catch(() => {}),
    )
    if (types.isGeneratorObject(await returning))
      return { misfit: 'has a hook that yields. Return the function that cleans up' }
    return { state: plainPart(memory.state), workspaceWasAsked }
  } catch (error) {
    return { thrown: describeThrown(error) }
  }
}

export async function cleanUp(
  _: { path: string },
  { memory, signal }: JobTools,
): Promise<Thrown | undefined> {
  return memory.cleanUp?.(signal).then(() => undefined, describeThrown)
}
