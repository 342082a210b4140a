import type { SuiteEnvironment } from '../suite/isolation/types.js'
import { canStart, findShell } from '../system/process-lookup.js'
import type { Command } from '../system/processes.js'

/** Whether commands have an image's programs, and not this machine's. */
export function isElsewhere({ isolation }: SuiteEnvironment): boolean {
  return isolation !== undefined && isolation.type !== 'sandbox'
}

/** False when a program is known to be missing. What a container has shows only when the command is run there. */
export function mayStart(suite: SuiteEnvironment, command: string, env = suite.env): boolean {
  return isElsewhere(suite) || canStart(command, env)
}

/** The command that runs a suite's shell text: in bash where there is one, else in sh. */
export function shellCommand(suite: SuiteEnvironment, text: string): Pick<Command, 'command' | 'args'> {
  if (!isElsewhere(suite)) return { command: findShell(suite.env), args: ['-c', text] }
  const choose = 'command -v bash >/dev/null && exec bash -c "$1"; exec sh -c "$1"'
  return { command: 'sh', args: ['-c', choose, 'sh', text] }
}
