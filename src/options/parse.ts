// Checks options as a flag, a variable or a config gives them.
import { UsageError } from '../system/errors.js'
import { nearest } from '../system/spelling.js'
import { OPTIONS, type OptionSpec, type Options } from './options.js'

const OPTION_NAMES = Object.keys(OPTIONS) as (keyof Options)[]

export function flagOf(name: string): string {
  return name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)
}

export function variableOf(name: string): string {
  return `EVALCASE_${flagOf(name).replaceAll('-', '_').toUpperCase()}`
}

function convert({ kind, allowed, most = Infinity }: OptionSpec, given: unknown, source: string): unknown {
  const refuse = (wanted: string): never => {
    throw new UsageError(`${source} must be ${wanted}, but is ${JSON.stringify(given)}`)
  }
  if (kind === 'flag' || kind === 'flagOrText') {
    if (/^(1|true|yes|on)$/i.test(String(given))) return true
    if (/^(0|false|no|off)$/i.test(String(given))) return false
    if (kind === 'flag') refuse('true or false')
  }
  const upTo = Number.isFinite(most) ? `to ${most}` : 'up'
  if (kind === 'amount') {
    const number = /^\d*\.?\d+$/.test(String(given)) ? Number(given) : 0
    return number > 0 && number <= most
      ? number
      : refuse(`a number above 0${Number.isFinite(most) ? ` and at most ${most}` : ''}`)
  }
  if (kind === 'count') {
    if (allowed?.includes(String(given))) return given
    const number = /^\d+$/.test(String(given)) ? Number(given) : 0
    return number >= 1 && number <= most
      ? number
      : refuse([`a whole number from 1 ${upTo}`, ...(allowed ?? [])].join(', or '))
  }
  const texts = kind === 'list' ? [given].flat() : [given]
  if (texts.some((item) => typeof item !== 'string')) refuse(kind === 'list' ? 'a list of texts' : 'text')
  const items = allowed && kind === 'list' ? texts.flatMap((item) => String(item).split(',')) : texts
  if (allowed && items.some((item) => !allowed.includes(String(item)))) refuse(allowed.join(' or '))
  return kind === 'list' ? items : given
}

/** Checks options from one source. `sourceOf` says how that source spells a name, for messages. */
export function parseOptions(given: Record<string, unknown>, sourceOf: (name: string) => string): Options {
  const options: Record<string, unknown> = {}
  for (const [name, value] of Object.entries(given)) {
    if (value === undefined || value === '') continue
    if (!Object.hasOwn(OPTIONS, name)) {
      const likely = nearest(name, OPTION_NAMES)
      const help = likely ? `Did you mean "${likely}"?` : `Allowed: ${OPTION_NAMES.join(', ')}`
      throw new UsageError(`${sourceOf(name)} is not known. ${help}`)
    }
    const written = name === 'seed' && typeof value === 'number' ? String(value) : value
    options[name] = convert(OPTIONS[name as keyof Options], written, sourceOf(name))
  }
  const { iteration, ...rest } = options as Options
  if (rest.engineKwarg?.some((pair) => !/^[^=]+=/.test(pair))) {
    throw new UsageError(`${sourceOf('engineKwarg')} must be written as key=value`)
  }
  const [index = 0, count = 0] =
    /^(\d+)\/(\d+)$/
      .exec(rest.shard ?? '1/1')
      ?.slice(1)
      .map(Number) ?? []
  if (index < 1 || index > count) {
    throw new UsageError(`${sourceOf('shard')} must be a part and a count, such as 1/3, but is ${rest.shard}`)
  }
  return iteration ? { trials: iteration, ...rest } : rest
}

/** A variable's items are split at commas, except inside a glob's braces. */
function splitList(text: string): string[] {
  return (text.match(/(?:\{[^}]*\}|[^,])+/g) ?? []).map((item) => item.trim())
}

function optionsFromVariables(env: Record<string, string | undefined>): Options {
  const given = OPTION_NAMES.map((name) => {
    const value = env[variableOf(name)]
    return [name, value && OPTIONS[name].kind === 'list' ? splitList(value) : value]
  })
  return parseOptions(Object.fromEntries(given), variableOf)
}

export function parsePluginOptions(config: object): Options {
  return parseOptions({ ...config }, (name) => `the evalcase option "${name}"`)
}

/** A flag beats a variable, which beats the config. */
export function mergeOptions(
  config: object,
  env: Record<string, string | undefined>,
  flags: Options,
): Options {
  return { ...parsePluginOptions(config), ...optionsFromVariables(env), ...flags }
}
