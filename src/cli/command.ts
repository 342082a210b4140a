// What the commands share: how they declare their options, and how arguments and help come from that.
import { existsSync, realpathSync } from 'node:fs'
import { parseArgs } from 'node:util'
import { OPTIONS, type OptionSpec, type Options } from '../options/options.js'
import { flagOf, parseOptions } from '../options/parse.js'
import { withAbsolutePaths } from '../run/plan.js'
import { UsageError } from '../system/errors.js'
import { nearest } from '../system/spelling.js'

export interface Arguments {
  positionals: string[]
  /** They are kept by the option's name in camel case. */
  values: Record<string, string | string[] | boolean | undefined>
  /** What follows `--`. */
  rest: string[]
}

export interface Command {
  usage: string
  summary: string
  options: Record<string, OptionSpec>
  /** Headings for the help, each with its options. Those under no heading come last. */
  sections?: Record<string, string[]>
  /** What to say of an unknown option that is like none of these. */
  unknownHint?: string
  /** Flags of skill-up's that this command lacks, each with what to do instead. */
  refused?: Record<string, string>
  /** Sets `process.exitCode` for a failure, and throws a `UsageError` for a mistake. */
  run(args: Arguments): Promise<void>
}

function unknownOption(
  { options, refused = {}, unknownHint = 'See --help' }: Command,
  typed: string,
): UsageError {
  if (Object.hasOwn(refused, typed)) return new UsageError(`${typed} is not supported: ${refused[typed]}`)
  const likely = nearest(typed.replace(/^-+/, ''), Object.keys(options).map(flagOf))
  return new UsageError(`unknown option ${typed}. ${likely ? `Did you mean --${likely}?` : unknownHint}`)
}

export function parseArguments(command: Command, argv: string[]): Arguments {
  const end = argv.includes('--') ? argv.indexOf('--') : argv.length
  const byFlag = new Map(
    Object.entries(command.options).flatMap(([name, spec]) =>
      [flagOf(name), spec.alias ?? []].flat().map((flag) => [flag, { name, ...spec }] as const),
    ),
  )
  const takesValue = ({ kind }: OptionSpec): boolean => kind !== 'flag' && kind !== 'flagOrText'
  const { tokens } = parseArgs({
    args: argv.slice(0, end),
    options: Object.fromEntries(
      [...byFlag].map(([flag, spec]) => [flag, { type: takesValue(spec) ? 'string' : 'boolean' }] as const),
    ),
    strict: false,
    tokens: true,
  })
  const parsed: Arguments = { positionals: [], values: {}, rest: argv.slice(end + 1) }
  for (const [index, token] of tokens.entries()) {
    if (token.kind === 'positional') {
      // `--changed main` names a ref, as in Vitest, and `--changed skills/` a path.
      const before = tokens[index - 1]
      const option = before?.kind === 'option' && !before.value ? byFlag.get(before.name) : undefined
      if (option?.kind === 'flagOrText' && !existsSync(token.value)) parsed.values[option.name] = token.value
      else parsed.positionals.push(token.value)
    }
    if (token.kind !== 'option') continue
    const option = byFlag.get(token.name)
    if (!option) throw unknownOption(command, token.rawName)
    const lacksValue = token.value === undefined || (!token.inlineValue && token.value.startsWith('--'))
    if (takesValue(option) && lacksValue) throw new UsageError(`${token.rawName} needs a value`)
    const earlier = (parsed.values[option.name] ?? []) as string[]
    parsed.values[option.name] =
      option.kind === 'list' ? [...earlier, token.value as string] : (token.value ?? true)
  }
  return parsed
}

function flagsInHelp(option: string, { value = '', alias }: OptionSpec): string {
  return `--${flagOf(option)}${alias ? `, ${alias.length > 1 ? '--' : '-'}${alias}` : ''} ${value}`
}

export function helpOf(name: string, { usage, summary, options, sections = {} }: Command): string {
  const width = Math.max(...Object.entries(options).map((entry) => flagsInHelp(...entry).length)) + 2
  const row = (option: string): string => {
    const spec = options[option] as OptionSpec
    return `  ${flagsInHelp(option, spec).padEnd(width)}${spec.help}${spec.kind === 'list' ? ' (repeatable)' : ''}`
  }
  const placed = Object.values(sections).flat()
  const others = Object.keys(options).filter((option) => !placed.includes(option))
  const blocks = Object.entries({ ...sections, [placed.length > 0 ? 'Other options' : 'Options']: others })
    .filter(([, names]) => names.length > 0)
    .map(([heading, names]) => [`${heading}:`, ...names.map(row)].join('\n'))
  return [`Usage: evalcase ${name} ${usage}`, summary, ...blocks].join('\n\n')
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
