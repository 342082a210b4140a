// What the commands share: how they declare their options, and how arguments and help come from that.
import { existsSync, realpathSync } from 'node:fs'
import { parseArgs } from 'node:util'
import { flagOf, OPTIONS, type OptionSpec, type Options, parseOptions } from '../options/options.js'
import { withAbsolutePaths } from '../run/request.js'
import { UsageError } from '../system/errors.js'
import { nearest } from '../system/spelling.js'

export interface Arguments {
  positionals: string[]
  /** By the option's name in camel case. */
  values: Record<string, string | string[] | boolean | undefined>
  /** What follows `--`. */
  rest: string[]
}

export interface Command {
  usage: string
  summary: string
  options: Record<string, OptionSpec>
  /** Sets `process.exitCode` for a failure, and throws a `UsageError` for a mistake. */
  run(args: Arguments): Promise<void>
}

export function parseArguments({ options }: Command, argv: string[]): Arguments {
  const end = argv.includes('--') ? argv.indexOf('--') : argv.length
  const names = new Map(Object.keys(options).map((name) => [flagOf(name), name]))
  const config = Object.fromEntries(
    Object.entries(options).map(([name, { kind }]) => [
      flagOf(name),
      { type: kind === 'flag' ? ('boolean' as const) : ('string' as const), multiple: kind === 'list' },
    ]),
  )
  const { tokens, values, positionals } = parseArgs({
    args: argv.slice(0, end),
    options: config,
    strict: false,
    tokens: true,
  })
  for (const token of tokens) {
    if (token.kind !== 'option') continue
    const likely = nearest(token.name, [...names.keys()])
    if (!names.has(token.name))
      throw new UsageError(
        `unknown option ${token.rawName}${likely ? `. Did you mean --${likely}?` : '. See --help'}`,
      )
    const lacksValue = token.value === undefined || (!token.inlineValue && token.value.startsWith('--'))
    if (config[token.name]?.type === 'string' && lacksValue)
      throw new UsageError(`${token.rawName} needs a value`)
  }
  const named = Object.entries(values).map(([flag, value]) => [names.get(flag), value])
  return { positionals, values: Object.fromEntries(named), rest: argv.slice(end + 1) }
}

export function helpOf(name: string, { usage, summary, options }: Command): string {
  const rows = Object.entries(options).map(
    ([option, { value = '', help, kind }]) =>
      [`--${flagOf(option)} ${value}`, `${help}${kind === 'list' ? ' (repeatable)' : ''}`] as const,
  )
  const width = Math.max(...rows.map(([flag]) => flag.length)) + 2
  return [
    `Usage: evalcase ${name} ${usage}`,
    '',
    summary,
    '',
    ...rows.map(([flag, help]) => `  ${flag.padEnd(width)}${help}`),
  ].join('\n')
}

export function pickOptions(...names: (keyof Options)[]): Record<string, OptionSpec> {
  return Object.fromEntries(names.map((name) => [name, OPTIONS[name]]))
}

/** The run options among a command's values. */
export function flagsOf({ values }: Arguments): Options {
  const given = Object.fromEntries(Object.entries(values).filter(([name]) => Object.hasOwn(OPTIONS, name)))
  return withAbsolutePaths(
    parseOptions(given, (name) => `--${flagOf(name)}`),
    process.cwd(),
  )
}

export function existingPaths({ positionals }: Arguments): string[] {
  return positionals.map((path) => {
    if (!existsSync(path)) throw new UsageError(`there is no file or folder ${path}`)
    return realpathSync(path)
  })
}
