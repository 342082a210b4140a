// The options of a run, which are the same as flags, as variables and as arguments to the plugin.
import { UsageError } from '../system/errors.js'
import { nearest } from '../system/spelling.js'

export const REPORT_FORMATS = ['json', 'junit', 'html', 'markdown'] as const
export const MOST_PARALLELISM = 256

export type ReportFormat = (typeof REPORT_FORMATS)[number]

export interface Options {
  /** Globs of further eval files, from the project root. */
  include?: string[]
  /** Globs of eval files to leave out. */
  exclude?: string[]
  /** Run only the cases whose id matches one of these globs. */
  includeCaseName?: string[]
  /** Leave out the cases whose id matches one of these globs. */
  excludeCaseName?: string[]
  /** The reports to write, in place of the suite's `report.formats`. */
  format?: ReportFormat[]
  /** Where results go. The default is `.evalcase` in the project root. */
  outputDir?: string
  /** Replaces `engine.name`. */
  engine?: string
  /** Replaces `engine.model.provider`. */
  provider?: string
  /** Replaces `engine.model.name`, or with `provider/name` both. */
  model?: string
  /** Engine kwargs, each as `key=value`. */
  engineKwarg?: string[]
  /** A YAML file whose `engine` block replaces the suite's. */
  engineConfig?: string
  /** A YAML file whose `engine` block replaces every model judge's. */
  judgeEngineConfig?: string
  /** The value of `${api_key}`. */
  apiKey?: string
  /** Replaces `cases.parallelism`. */
  parallelism?: number
  /** Also run each case without the skill. */
  baseline?: boolean
  /** How many times to run each case. */
  trials?: number
  /** Another name for `trials`. */
  iteration?: number
  /** Keep each attempt's workspace. */
  noDelete?: boolean
  /** Run a suite that asks for a sandbox on this machine instead. */
  environment?: 'none'
  /** Treat warnings found at load as errors. */
  strict?: boolean
  /** Also run each `evals/evals.json`, Anthropic's format, that has no eval.yaml beside it. */
  auto?: boolean
  /** Grade recordings again in place of calling the agent, where they still stand for it. */
  replay?: boolean
  /** Run only the cases whose last result was FAIL or ERROR. */
  failed?: boolean
  /** Finish the newest incomplete run, in its own folder. */
  resume?: boolean
  /** Vitest's `--watch`. */
  watch?: boolean
  /** Vitest's `--ui`. */
  ui?: boolean
  /** Vitest's `--shard`, such as `1/3`. */
  shard?: string
  /** Vitest's `--reporter`. */
  reporter?: string[]
}

export interface OptionSpec {
  kind: 'text' | 'list' | 'flag' | 'count'
  /** What stands for the value in the help. */
  value?: string
  help: string
  allowed?: readonly string[]
  most?: number
}

export const OPTIONS: Record<keyof Options, OptionSpec> = {
  include: { kind: 'list', value: 'GLOB', help: 'further eval files' },
  exclude: { kind: 'list', value: 'GLOB', help: 'eval files to leave out' },
  includeCaseName: { kind: 'list', value: 'GLOB', help: 'run only the cases whose id matches' },
  excludeCaseName: { kind: 'list', value: 'GLOB', help: 'leave out the cases whose id matches' },
  format: {
    kind: 'list',
    value: 'NAME',
    help: `a report to write: ${REPORT_FORMATS.join(', ')}`,
    allowed: REPORT_FORMATS,
  },
  outputDir: { kind: 'text', value: 'DIR', help: 'where results go (.evalcase)' },
  engine: { kind: 'text', value: 'NAME', help: 'replace engine.name' },
  provider: { kind: 'text', value: 'NAME', help: 'replace engine.model.provider' },
  model: { kind: 'text', value: 'NAME', help: 'replace the model, as name or provider/name' },
  engineKwarg: { kind: 'list', value: 'KEY=VALUE', help: 'set a kwarg of the engine' },
  engineConfig: { kind: 'text', value: 'FILE', help: "replace the suite's engine with this file's" },
  judgeEngineConfig: {
    kind: 'text',
    value: 'FILE',
    help: "replace each model judge's engine with this file's",
  },
  apiKey: { kind: 'text', value: 'KEY', help: 'the value of ${api_key}' },
  parallelism: {
    kind: 'count',
    value: 'N',
    help: 'the most attempts in flight for a suite',
    most: MOST_PARALLELISM,
  },
  baseline: { kind: 'flag', help: 'also run each case without the skill' },
  trials: { kind: 'count', value: 'N', help: 'run each case N times', most: 10_000 },
  iteration: { kind: 'count', value: 'N', help: 'the same as --trials', most: 10_000 },
  noDelete: { kind: 'flag', help: 'keep the workspaces' },
  environment: {
    kind: 'text',
    value: 'none',
    help: 'run a docker or opensandbox suite on this machine',
    allowed: ['none'],
  },
  strict: { kind: 'flag', help: 'treat warnings found at load as errors' },
  auto: { kind: 'flag', help: 'also run evals/evals.json files' },
  replay: { kind: 'flag', help: 'grade recordings again without calling the agent' },
  failed: { kind: 'flag', help: 'run only the cases that last failed or broke' },
  resume: { kind: 'flag', help: 'finish the newest incomplete run' },
  watch: { kind: 'flag', help: 'run again what a change touches' },
  ui: { kind: 'flag', help: "serve Vitest's UI" },
  shard: { kind: 'text', value: 'I/N', help: 'run one of N parts' },
  reporter: { kind: 'list', value: 'NAME', help: 'a Vitest reporter' },
}

export const OPTION_NAMES = Object.keys(OPTIONS) as (keyof Options)[]

export function flagOf(name: string): string {
  return name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)
}

function variableOf(name: string): string {
  return `EVALCASE_${flagOf(name).replaceAll('-', '_').toUpperCase()}`
}

function convert({ kind, allowed, most = Infinity }: OptionSpec, given: unknown, source: string): unknown {
  const refuse = (wanted: string): never => {
    throw new UsageError(`${source} must be ${wanted}, but is ${JSON.stringify(given)}`)
  }
  if (kind === 'flag') {
    return (
      /^(1|true|yes|on)$/i.test(String(given)) ||
      (!/^(0|false|no|off)$/i.test(String(given)) && refuse('true or false'))
    )
  }
  if (kind === 'count') {
    const number = /^\d+$/.test(String(given)) ? Number(given) : 0
    return number >= 1 && number <= most ? number : refuse(`a whole number from 1 to ${most}`)
  }
  const texts = kind === 'list' ? [given].flat() : [given]
  if (texts.some((item) => typeof item !== 'string')) refuse(kind === 'list' ? 'a list of texts' : 'text')
  const items = allowed ? texts.flatMap((item) => String(item).split(',')) : texts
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
    options[name] = convert(OPTIONS[name as keyof Options], value, sourceOf(name))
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

/** A flag beats a variable, which beats the config. */
export function mergeOptions(
  config: object,
  env: Record<string, string | undefined>,
  flags: Options,
): Options {
  const configured = parseOptions({ ...config }, (name) => `the evalcase option "${name}"`)
  return { ...configured, ...optionsFromVariables(env), ...flags }
}
