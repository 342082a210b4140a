import { existsSync, realpathSync } from 'node:fs'
import { OPTIONS } from '../options/options.js'
import { UsageError } from '../system/errors.js'
import { startRun } from '../vitest/main/standalone/start.js'
import { type Arguments, type Command, flagsOf } from './command.js'

/** A mistyped path beside a good one must not pass for a run of both. */
async function requireMatches(args: Arguments): Promise<void> {
  const parts = args.positionals.filter((filter) => !existsSync(filter))
  if (parts.length === 0) return
  const catalog = await (await import('./catalog.js')).catalogFor(args)
  for (const part of parts)
    if ((await catalog.select([part])).length === 0)
      throw new UsageError(`there is no file or folder ${part}`)
}

export const run: Command = {
  usage: '[paths, or parts of them] [options] [-- Vitest arguments]',
  summary: 'Run suites with Vitest. With no path, all under the current folder.',
  options: {
    ...OPTIONS,
    verbose: { kind: 'flag', help: 'show each case and its turns, as --reporter verbose does', alias: 'v' },
    config: { kind: 'text', value: 'FILE', help: 'a Vitest config to use; none is read otherwise' },
  },
  refused: {
    '--workspace':
      'each attempt gets a new workspace. context.repo_fixture fills it, --no-delete keeps it, and --output-dir says where results go',
    '--event-log':
      'each attempt.json is written as its attempt ends, and --reporter takes a Vitest reporter of your own for live events',
  },
  async run(args) {
    if (!args.values.config) await requireMatches(args)
    await startRun({
      filters: args.positionals.map((filter) => (existsSync(filter) ? realpathSync(filter) : filter)),
      flags: { ...(args.values.verbose && { reporter: ['verbose'] }), ...flagsOf(args) },
      config: args.values.config as string | undefined,
      vitestArgs: args.rest,
    })
  },
}
