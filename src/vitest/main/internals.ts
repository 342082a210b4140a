// The parts of Vitest that evalcase relies on and that are not documented extension points. Each has an end-to-end
// test, which CI runs on every supported major. The JUnit subclass in junit.ts is the only other one.
import { isAbsolute } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { RunnerTask, RunnerTestCase, RunnerTestFile, TestAnnotation, UserConsoleLog } from 'vitest'
import type {
  TestCase,
  TestModule,
  TestProject,
  TestSpecification,
  Vitest,
  VitestPluginContext,
} from 'vitest/node'
import { IN_HASH_FOLDER } from '../../system/hash-folders.js'

type Specifications = TestSpecification[]

interface Internals {
  specifications: { filterTestsBySource(specifications: Specifications): Promise<Specifications> }
  reporters: { summary?: { createSummary?(): string[] } }[]
  _testRun: { log(log: UserConsoleLog): Promise<void> }
  state: { blobs?: { executionTimes: number[] } }
}

const inside = (vitest: Vitest): Internals => vitest as unknown as Internals

export function neverCache(context: VitestPluginContext, isOurs: (id: string) => boolean): void {
  type Define = VitestPluginContext['experimental_defineCacheKeyGenerator']
  const define =
    (context as { defineCacheKeyGenerator?: Define }).defineCacheKeyGenerator ??
    context.experimental_defineCacheKeyGenerator
  define(({ id }) => (isOurs(id) ? false : undefined))
}

/** Vitest has Node import a package by its path, which both read as a URL, and so cut at a `#` or a `?`. */
export function importPackagesByUrl(project: TestProject): void {
  type Resolver = { shouldExternalize(id: string): Promise<string | false | undefined> }
  const resolver = (project as unknown as { _resolver?: Resolver })._resolver
  if (!resolver) return
  const own = Object.getPrototypeOf(resolver).shouldExternalize.bind(resolver)
  resolver.shouldExternalize = async (id) => {
    const answer = await own(id)
    const isPackage = answer || (answer === undefined && /\/node_modules\/.*\.js$/.test(id))
    return isPackage && isAbsolute(id) && IN_HASH_FOLDER.test(id) ? pathToFileURL(id).href : answer
  }
}

/** `change` gets the filters and the files that Vitest found by itself. */
export function changeTestFiles(
  project: TestProject,
  change: (filters: string[], found: Promise<string[]>) => Promise<string[]>,
): void {
  const globTestFiles = project.globTestFiles.bind(project)
  project.globTestFiles = async (filters = []) => {
    const found = globTestFiles(filters)
    return {
      ...(await found),
      testFiles: await change(
        filters,
        found.then(({ testFiles }) => testFiles),
      ),
    }
  }
}

/** Takes some modules out of Vitest's hands for `--changed`, `related` and `--shard`: `select` decides for them. */
export function takeOverSelection(
  vitest: Vitest,
  isOurs: (specification: TestSpecification) => boolean,
  select: (ours: Specifications) => Promise<Specifications>,
): void {
  const { specifications } = inside(vitest)
  // From the prototype, since the object outlives a restart and would be wrapped again.
  const filterBySource = Object.getPrototypeOf(specifications).filterTestsBySource.bind(specifications)
  specifications.filterTestsBySource = async (all) => {
    // This call also fills in `config.related` for `--changed`.
    const others = await filterBySource(all.filter((each) => !isOurs(each)))
    return [...others, ...(await select(all.filter(isOurs)))]
  }
  const { sequence, shard } = vitest.config
  if (!shard) return
  const Sequencer = sequence.sequencer
  sequence.sequencer = class extends Sequencer {
    constructor(context: Vitest) {
      super(context)
      const deal = this.shard.bind(this)
      this.shard = async (all) => [
        ...(await deal(all.filter((each) => !isOurs(each)))),
        ...all.filter(isOurs),
      ]
    }
  }
}

/** Vitest types a specification's filters as read-only, and reads them only when the worker starts. */
export function replaceFilters(specification: TestSpecification, testNamePattern: RegExp): void {
  Object.assign(specification, { testIds: undefined, testNamePattern })
}

/** Adds lines to the live summary that Vitest draws on a terminal. The result is false when there is none. */
export function extendLiveSummary(vitest: Vitest, lines: () => string[]): boolean {
  const summary = inside(vitest).reporters.find((reporter) => reporter.summary?.createSummary)?.summary
  const own = summary?.createSummary?.bind(summary)
  if (summary && own) summary.createSummary = () => [...lines(), ...own()]
  return Boolean(own)
}

/** Vitest 4 hands its reporter the failed tasks, and 5 each error with the tasks that threw it. */
type Failed = RunnerTask | { sources: { task: RunnerTask }[] }

interface PrintingReporter {
  verbose: boolean
  printTestCase(state: unknown, test: TestCase): void
  printAnnotations(test: TestCase, ...rest: unknown[]): void
  printTaskErrors(failed: Failed[], ...rest: unknown[]): void
}

export interface Brevity {
  /** Whether the test gets a line under its file. */
  isListed(test: TestCase): boolean
  annotationsOf(test: TestCase): TestAnnotation[]
  /** The failed tests or files that are not printed, and a note to print after the others. */
  leaveOut(failed: RunnerTask[]): { tasks: Set<RunnerTask>; note?: string }
}

/** Makes Vitest's terminal reporters print less, unless they are verbose. No other reporter sees a difference. */
export function shortenReporters(vitest: Vitest, brevity: Brevity): void {
  for (const reporter of inside(vitest).reporters as Partial<PrintingReporter>[]) {
    // From the prototype, since a reporter outlives a run and would be wrapped again.
    const stock: PrintingReporter = Object.getPrototypeOf(reporter)
    if (reporter.verbose || !stock?.printTaskErrors) continue
    reporter.printTestCase = (state, test) => {
      if (brevity.isListed(test)) stock.printTestCase.call(reporter, state, test)
    }
    reporter.printAnnotations = (test, ...rest) => {
      const shortened = Object.create(test, { annotations: { value: () => brevity.annotationsOf(test) } })
      stock.printAnnotations.call(reporter, shortened, ...rest)
    }
    reporter.printTaskErrors = (failed, ...rest) => {
      const all = failed.flatMap((each) => ('sources' in each ? each.sources.map(({ task }) => task) : each))
      const { tasks, note } = brevity.leaveOut([...new Set(all)])
      const kept = failed.flatMap((each): Failed[] => {
        if (!('sources' in each)) return tasks.has(each) ? [] : [each]
        const sources = each.sources.filter(({ task }) => !tasks.has(task))
        return sources.length > 0 ? [{ ...each, sources }] : []
      })
      stock.printTaskErrors.call(reporter, kept, ...rest)
      if (note) vitest.logger.error(note)
    }
  }
}

/** Prints as a test's own `console` would. */
export function reportLog(
  vitest: Vitest,
  taskId: string,
  type: UserConsoleLog['type'],
  content: string,
): void {
  void inside(vitest)._testRun.log({ type, content, taskId, time: Date.now(), size: content.length })
}

/** For a case that ran before its test began. */
export function setDuration(test: TestCase, milliseconds: number): void {
  const { result } = (test as unknown as { task: RunnerTestCase }).task
  if (result) result.duration = milliseconds
}

/** Unless the user chose a number. Vitest 4 leaves that unset, and 5 fills in each project's default. */
export function setDefaultWorkers(vitest: Vitest, workers: number): void {
  type Config = { maxWorkers?: number; fileParallelism?: boolean; providedOptions?: { maxWorkers: boolean } }
  const configs: Config[] = [vitest, ...vitest.projects].map(({ config }) => config)
  const isChosen = ({ maxWorkers, fileParallelism, providedOptions }: Config): boolean =>
    fileParallelism === false || (providedOptions?.maxWorkers ?? maxWorkers !== undefined)
  if (!configs.some(isChosen)) for (const config of configs) config.maxWorkers = workers
}

export function mergedBlobCount(vitest: Vitest): number {
  return inside(vitest).state.blobs?.executionTimes.length ?? 0
}

export function taskOf(module: TestModule): RunnerTestFile {
  return (module as unknown as { task: RunnerTestFile }).task
}

/** Vitest ends a test's id with its position in its suite. */
export function positionOf({ id }: { id: string }): number {
  return Number(id.slice(id.lastIndexOf('_') + 1))
}
