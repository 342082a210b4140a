import { OPTIONS } from '../suite/options.js'
import { startRun } from '../vitest/start.js'
import { type Command, existingPaths, flagsOf } from './command.js'

export const run: Command = {
  usage: '[eval files, case files, folders] [options] [-- Vitest arguments]',
  summary: 'Run suites with Vitest. With no path, all under the current folder.',
  options: {
    ...OPTIONS,
    config: { kind: 'text', value: 'FILE', help: 'a Vitest config to use; none is read otherwise' },
    reporter: { kind: 'list', value: 'NAME', help: 'a Vitest reporter' },
    shard: { kind: 'text', value: 'I/N', help: 'run one of N parts' },
    watch: { kind: 'flag', help: 'run again when files change' },
    ui: { kind: 'flag', help: "open Vitest's UI" },
  },
  async run(args) {
    const { config, reporter, shard, watch, ui } = args.values
    const forwarded = Object.entries({ reporter, shard, watch, ui }).flatMap(([name, value]) =>
      [value ?? []].flat().map((each) => (each === true ? `--${name}` : `--${name}=${each}`)),
    )
    await startRun({
      paths: existingPaths(args),
      flags: flagsOf(args),
      config: config as string | undefined,
      vitestArgs: [...forwarded, ...args.rest],
    })
  },
}
