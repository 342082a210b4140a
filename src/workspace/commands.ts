import { ExecutionError, endOf, failureOf } from '../system/errors.js'
import type { Place } from '../system/place.js'
import { type Command, type Exit, exitCodeOf } from '../system/processes.js'
import type { Attempt } from './attempt.js'

interface SetUpCommand extends Partial<Command> {
  command: string
  args: string[]
  /** What a message calls it. */
  name: string
  at?: Place
}

/** Runs a command in the workspace, and throws unless it succeeds. */
export async function runStep(
  attempt: Attempt,
  { name, at, ...step }: SetUpCommand,
  signal: AbortSignal,
): Promise<Exit> {
  const command = { cwd: attempt.workspace, env: attempt.env, ...step }
  try {
    const exit = await attempt.environment.run(command, signal)
    const code = exitCodeOf(command, exit, signal)
    if (code === 0) return exit
    throw new ExecutionError(`exit code ${code}`, {
      excerpts: [endOf('stderr', exit.stderr), endOf('stdout', exit.stdout)],
    })
  } catch (error) {
    throw failureOf(`${name} failed`, error, at)
  }
}
