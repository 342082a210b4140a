// The options of a run, which are the same as flags, as variables and as arguments to the plugin.

export const REPORT_FORMATS = ['json', 'junit', 'html', 'markdown', 'feedback'] as const
export const MOST_PARALLELISM = 256

export const ENVIRONMENT_TYPES = ['none', 'sandbox', 'docker', 'opensandbox'] as const

type EnvironmentType = (typeof ENVIRONMENT_TYPES)[number]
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
  /** Run only this many of each suite's cases. */
  sample?: number
  /** Decides which cases `sample` takes. The default is 1. */
  seed?: number | string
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
  /** The share of its criteria that a model judge needs met, where it has no `pass_threshold`. The default is 1. */
  passThreshold?: number
  /** The value of `${api_key}`. */
  apiKey?: string
  /** Replaces `cases.parallelism`. */
  parallelism?: number
  /** Also run each case without the skill. */
  baseline?: boolean
  /** How many times to run each case. With `auto`, only the doubtful cases run often. */
  trials?: number | 'auto'
  /** Another name for `trials`. */
  iteration?: number
  /** Keep each attempt's workspace. */
  noDelete?: boolean
  /** Replaces every suite's `environment.type`. */
  environment?: EnvironmentType
  /** Variables that commands get inside an isolated environment. */
  passEnv?: string[]
  /** The most attempts in flight over all suites. */
  concurrency?: number
  /** A git ref. The baseline is the whole agent as it was there. */
  against?: string
  /** Fail on a decline: a fall from the baseline that stands out from chance. */
  failOnDecline?: boolean
  /** Replaces `gate.min_pass_rate`. */
  minPassRate?: number
  /** Start no attempt once the run has used more tokens than this. */
  maxTotalTokens?: number
  /** Start no attempt once the run has cost more dollars than this. */
  maxCost?: number
  /** A file to which the run's progress is written as JSON lines. */
  eventLog?: string
  /** Print what would run, and start nothing. */
  dryRun?: boolean
  /** Treat warnings found at load as errors. */
  strict?: boolean
  /** Also run the evals in other formats: evals.json, lists of triggers, and the cases of `claude plugin eval`. */
  auto?: boolean
  /** Grade recordings again in place of calling the agent, where they still stand for it. */
  replay?: boolean
  /** Run only the cases whose last result was FAIL or ERROR. */
  failed?: boolean
  /** Finish the newest incomplete run, in its own folder. */
  resume?: boolean
  /** Vitest's `--changed`: true for uncommitted changes, or a git ref. */
  changed?: boolean | string
  /** Vitest's `--testNamePattern`. */
  testNamePattern?: string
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
  /** A `flag` takes no value, and a `flagOrText` may. An `amount` is a number above 0. */
  kind: 'text' | 'list' | 'flag' | 'flagOrText' | 'count' | 'amount'
  /** What stands for the value in the help. */
  value?: string
  help: string
  /** Its only values or, for a count, the words that it takes besides numbers. */
  allowed?: readonly string[]
  most?: number
  /** Another flag for it, without dashes. */
  alias?: string
}

export const OPTIONS: Record<keyof Options, OptionSpec> = {
  include: { kind: 'list', value: 'GLOB', help: 'also take the eval files that match' },
  exclude: { kind: 'list', value: 'GLOB', help: 'leave out the eval files that match' },
  includeCaseName: { kind: 'list', value: 'GLOB', help: 'take only the cases whose id matches' },
  excludeCaseName: { kind: 'list', value: 'GLOB', help: 'leave out the cases whose id matches' },
  sample: { kind: 'count', value: 'N', help: "take only N of each suite's cases" },
  seed: { kind: 'text', value: 'S', help: 'choose other cases for --sample (default: 1)' },
  format: {
    kind: 'list',
    value: 'NAME',
    help: `write this report in place of the suite's report.formats: ${REPORT_FORMATS.join(', ')}`,
    allowed: REPORT_FORMATS,
  },
  outputDir: { kind: 'text', value: 'DIR', help: 'store the results in this folder (default: .evalcase)' },
  engine: { kind: 'text', value: 'NAME', help: 'replace engine.name' },
  provider: { kind: 'text', value: 'NAME', help: 'replace engine.model.provider' },
  model: { kind: 'text', value: 'NAME', help: 'replace the model, as name or provider/name' },
  engineKwarg: { kind: 'list', value: 'KEY=VALUE', help: 'set a kwarg of the engine', alias: 'ek' },
  engineConfig: { kind: 'text', value: 'FILE', help: "replace the suite's engine with this file's" },
  judgeEngineConfig: {
    kind: 'text',
    value: 'FILE',
    help: "replace each model judge's engine with this file's",
  },
  passThreshold: {
    kind: 'amount',
    value: 'SHARE',
    help: 'set the pass_threshold of model judges that have none (default: 1)',
    most: 1,
  },
  apiKey: { kind: 'text', value: 'KEY', help: 'set ${api_key}, which EVALCASE_API_KEY does more safely' },
  parallelism: {
    kind: 'count',
    value: 'N',
    help: 'run at most N attempts of one suite at once',
    most: MOST_PARALLELISM,
  },
  baseline: { kind: 'flag', help: 'also run each case without the skill, as the baseline' },
  trials: {
    kind: 'count',
    value: 'N|auto',
    help: 'run N trials of each case. With a baseline, auto runs more only of the cases that fail',
    most: 10_000,
    allowed: ['auto'],
  },
  iteration: { kind: 'count', value: 'N', help: 'the same as --trials', most: 10_000 },
  noDelete: { kind: 'flag', help: "keep each attempt's workspace" },
  environment: {
    kind: 'text',
    value: 'TYPE',
    help: `replace environment.type: ${ENVIRONMENT_TYPES.join(', ')}`,
    allowed: ENVIRONMENT_TYPES,
    alias: 'runtime',
  },
  passEnv: { kind: 'list', value: 'NAME', help: 'let a variable into an isolated environment' },
  concurrency: {
    kind: 'count',
    value: 'N',
    help: 'run at most N attempts at once over all suites',
    most: MOST_PARALLELISM,
  },
  against: {
    kind: 'text',
    value: 'REF',
    help: 'also run the whole agent as it was at this git ref, as the baseline',
  },
  failOnDecline: {
    kind: 'flag',
    help: 'fail on a decline from the baseline, and excuse the other red cases',
  },
  minPassRate: {
    kind: 'amount',
    value: 'RATE',
    help: 'pass when the pass rate reaches this, in place of gate.min_pass_rate',
    most: 1,
  },
  maxTotalTokens: { kind: 'count', value: 'N', help: 'start no attempt once the run has used more tokens' },
  maxCost: { kind: 'amount', value: 'DOLLARS', help: 'start no attempt once the run has cost more' },
  eventLog: { kind: 'text', value: 'FILE', help: "write the run's progress as JSON lines" },
  dryRun: { kind: 'flag', help: 'print what would run, and start nothing' },
  strict: { kind: 'flag', help: 'treat warnings found at load as errors' },
  auto: {
    kind: 'flag',
    help: 'also find evals.json files, lists of triggers and the cases of Claude Code plugins',
  },
  replay: { kind: 'flag', help: 'grade recordings again, and call the agent only where none still fits' },
  failed: { kind: 'flag', help: 'run only the cases that were last red, or have no result' },
  resume: { kind: 'flag', help: 'finish the newest incomplete run' },
  changed: {
    kind: 'flagOrText',
    value: '[REF]',
    help: 'run only the cases that depend on a file changed since the last commit, or since REF',
  },
  testNamePattern: {
    kind: 'text',
    value: 'REGEX',
    help: 'run only the tests whose name matches',
    alias: 't',
  },
  watch: { kind: 'flag', help: 'keep running, and run a case again when a file that it depends on is saved' },
  ui: { kind: 'flag', help: "serve Vitest's UI" },
  shard: { kind: 'text', value: 'I/N', help: 'split the cases into N parts, and run part I' },
  reporter: { kind: 'list', value: 'NAME', help: 'use this Vitest reporter' },
}
