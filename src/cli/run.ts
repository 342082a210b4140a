import { existsSync, realpathSync } from 'node:fs'
import { basename } from 'node:path'
import { OPTIONS } from '../options/options.js'
import { isBroken } from '../suite/types.js'
import { UsageError } from '../system/errors.js'
import { startRun } from '../vitest/main/standalone/start.js'
import { type Arguments, type Command, flagsOf } from './command.js'
import { findVitestConfig, isInstalledFor } from './vitest-config.js'

const filtersOf = ({ positionals }: Arguments): string[] =>
  positionals.map((filter) => (existsSync(filter) ? realpathSync(filter) : filter))

/** A mistyped path beside a good one must not pass for a run of both. */
async function requireMatches(args: Arguments): Promise<void> {
  const parts = args.positionals.filter((filter) => !existsSync(filter))
  if (parts.length === 0) return
  const catalog = await (await import('./suites.js')).catalogFor(args)
  for (const part of parts)
    if ((await catalog.select([part])).length === 0)
      throw new UsageError(`there is no file or folder ${part}`)
}

/** The user's own functions may need the project's aliases and setup files. Other suites are spared its config. */
export async function configForUsersCode(args: Arguments): Promise<string | undefined> {
  const config = findVitestConfig(process.cwd())
  if (!config) return undefined
  const catalog = await (await import('./suites.js')).catalogFor(args)
  // A config runs outside any sandbox.
  if ((catalog.request.options.environment ?? 'none') !== 'none') return undefined
  const { callsUsersCode } = await import('../run/functions.js')
  const selected = await catalog.select(filtersOf(args))
  if (!selected.some(({ suite }) => !isBroken(suite) && callsUsersCode(suite))) return undefined
  if (config.hasPlugin && isInstalledFor(config.file)) return config.file
  console.warn(
    `evalcase: ${basename(config.file)} is not read, so your functions lack its aliases and setup files: install evalcase here and add the plugin to it, or pass --config`,
  )
  return undefined
}

export const run: Command = {
  usage: '[paths, or parts of them] [options] [-- Vitest arguments]',
  summary: 'Run suites. With no path, it runs every suite under the current folder.',
  options: {
    ...OPTIONS,
    verbose: {
      kind: 'flag',
      help: 'print every case, every trial and every failure, as --reporter verbose does',
      alias: 'v',
    },
    coverage: { kind: 'flag', help: "report which of your functions' code ran" },
    config: { kind: 'text', value: 'FILE', help: 'use this Vitest config' },
  },
  sections: {
    'Choose what runs': [
      'auto',
      'include',
      'exclude',
      'includeCaseName',
      'excludeCaseName',
      'testNamePattern',
      'sample',
      'seed',
      'shard',
    ],
    'Run again': ['failed', 'changed', 'replay', 'resume', 'watch'],
    'Trials, the baseline and gates': [
      'trials',
      'iteration',
      'baseline',
      'against',
      'failOnDecline',
      'minPassRate',
    ],
    'The agent and the judge': [
      'engine',
      'provider',
      'model',
      'engineKwarg',
      'engineConfig',
      'apiKey',
      'judgeEngineConfig',
      'passThreshold',
    ],
    'Pace and cost': ['dryRun', 'concurrency', 'parallelism', 'maxCost', 'maxTotalTokens'],
    'Workspaces and isolation': ['environment', 'passEnv', 'noDelete'],
    Output: ['format', 'outputDir', 'verbose', 'reporter', 'ui', 'eventLog', 'coverage'],
  },
  unknownHint: "See --help. A flag of Vitest's own goes after --, as in: evalcase run -- --bail 1",
  refused: {
    '--workspace':
      'each attempt gets a new workspace. context.repo_fixture fills it, --no-delete keeps it, and --output-dir says where results go',
  },
  async run(args) {
    if (!args.values.config) await requireMatches(args)
    await startRun({
      filters: filtersOf(args),
      flags: { ...(args.values.verbose && { reporter: ['verbose'] }), ...flagsOf(args) },
      config: (args.values.config as string | undefined) ?? (await configForUsersCode(args)),
      vitestArgs: [...(args.values.coverage ? ['--coverage.enabled'] : []), ...args.rest],
    })
  },
}
