import type { SuiteEnvironment } from '../suite/isolation/types.js'
import { canStart, findShell } from '../system/process-lookup.js'
import type { Command } from '../system/processes.js'

/** False when a program is known to be missing. What a container has shows only when the command is run there. */
export function mayStart(suite: SuiteEnvironment, command: string, env = suite.env): boolean {
  return Boolean(suite.sandbox) || canStart(command, env)
}

/** The command that runs a suite's shell text: in bash where there is one, else in sh. */
export function shellCommand(suite: SuiteEnvironment, text: string): Pick<Command, 'command' | 'args'> {
  if (!suite.sandbox) return { command: findShell(suite.env), args: ['-c', text] }
  const choose = 'command -v bash >/dev/null && exec bash -c "$1"; exec sh -c "$1"'
  return { command: 'sh', args: ['-c', choose, 'sh', text] }
}
