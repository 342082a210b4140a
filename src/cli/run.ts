import { OPTIONS } from '../options/options.js'
import { startRun } from '../vitest/main/standalone/start.js'
import { type Command, existingPaths, flagsOf } from './command.js'

export const run: Command = {
  usage: '[eval files, case files, folders] [options] [-- Vitest arguments]',
  summary: 'Run suites with Vitest. With no path, all under the current folder.',
  options: {
    ...OPTIONS,
    config: { kind: 'text', value: 'FILE', help: 'a Vitest config to use; none is read otherwise' },
  },
  run: (args) =>
    startRun({
      paths: existingPaths(args),
      flags: flagsOf(args),
      config: args.values.config as string | undefined,
      vitestArgs: args.rest,
    }),
}
