// How `evalcase run` reaches the plugin, which a user's config may have created from another copy of this module.
import type { Options } from '../../../options/options.js'

const SLOT = Symbol.for('evalcase.commandLine')

export interface CommandLine {
  flags: Options
  namesOneEvalFile(file: string): boolean
}

const holder = globalThis as { [SLOT]?: CommandLine }

/** Gives undefined when Vitest was started directly. */
export function commandLine(): CommandLine | undefined {
  return holder[SLOT]
}

export function setCommandLine(given: CommandLine): void {
  holder[SLOT] = given
}
