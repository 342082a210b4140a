// What a CLI is asked about itself before it gets a prompt.
import { existsSync } from 'node:fs'
import { startDeadline, within } from '../../system/deadline.js'
import { ExecutionError, endOf } from '../../system/errors.js'
import { parseJsonOrUndefined } from '../../system/json.js'
import { LIMITS } from '../../system/limits.js'
import { type Exit, exitCodeOf } from '../../system/processes.js'
import { decode } from '../../system/text.js'
import type { Attempt } from '../../workspace/attempt.js'
import type { Driver } from './session.js'

const QUESTION_LIMIT = { seconds: 60, key: 'the limit of a question to the CLI' }

/** It runs outside the workspace, so that no case's files change the answer. */
function ask(attempt: Attempt, program: string, args: string[], env?: Record<string, string>): Promise<Exit> {
  const command = {
    command: program,
    args,
    cwd: attempt.privateFolder(),
    env: { ...attempt.env, ...env },
    maxStdoutBytes: LIMITS.resultBytes,
  }
  return within(startDeadline(QUESTION_LIMIT), new AbortController().signal, async (signal) => {
    const exit = await attempt.environment.run(command, signal)
    exitCodeOf(command, exit, signal)
    return exit
  })
}

export async function checkVersion(
  { command, config }: Driver,
  attempt: Attempt,
  wanted: string,
): Promise<void> {
  const exit = await ask(attempt, command, ['--version'])
  const found = /\d+\.\d+[\w.+-]*/.exec(decode(exit.stdout))?.[0]
  if (found === wanted) return
  const installed = found ? `is version ${found}` : 'did not print its version'
  throw new ExecutionError(
    `engine.version is ${config.version}, but ${command} ${installed}: install that version, or change engine.version`,
    { kind: 'permanent', at: config.at, excerpts: [endOf('stderr', exit.stderr)] },
  )
}

/** The MCP servers of the user's own settings. What the CLI prints may hold their keys, so it is never shown. */
export async function listUserServers({ cli, command, config }: Driver, attempt: Attempt): Promise<string[]> {
  const listing = cli.serverListing
  if (
    attempt.environment.isolated ||
    !listing?.settings(attempt.env).some((path) => path && existsSync(path))
  )
    return []
  const exit = await ask(attempt, command, listing.args, listing.env)
  const names = listing.read(parseJsonOrUndefined(decode(exit.stdout)))
  if (names) return names
  const message = `${[command, ...listing.args].join(' ')} did not list your own MCP servers, so the agent may have them too. Without environment.agent_home: user they are kept out`
  attempt.warn({ message, at: config.at })
  return []
}
