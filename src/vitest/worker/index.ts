// What a generated module calls, inside a Vitest worker. Each test asks the main process for its case's report.
import { connect } from 'node:net'
import type { BirpcReturn } from 'birpc'
import type { RunnerTask, RunnerTestFile, RunnerTestSuite, TestContext, VitestUtils } from 'vitest'
import { MOST_PARALLELISM } from '../../options/options.js'
import type { JobTools } from '../../system/jobs.js'
import { openChannel } from '../channel.js'
import type { MainCalls, RunAddress, WorkerCalls } from '../protocol.js'
import { toError } from '../test-error.js'
import { JobRunner } from './jobs.js'

export { LocalFunctions } from './local.js'

export class SuiteTests {
  #main!: BirpcReturn<MainCalls, WorkerCalls>
  #jobs!: JobRunner
  #disconnect = (): void => {}
  #file!: RunnerTestFile
  #positions = new Map<RunnerTask, number>()

  constructor(
    private readonly vi: VitestUtils,
    private readonly load: JobTools['load'],
  ) {
    // Vitest fixes an upper bound while it collects. The suite's own limit is set when it starts.
    vi.setConfig({ maxConcurrency: MOST_PARALLELISM })
    // A case's checks are not calls of `expect`, so a project that requires those would fail every case.
    vi.setConfig({ expect: { requireAssertions: false } } as never)
  }

  async start({ port, token }: RunAddress, moduleKey: string, suite: RunnerTestSuite): Promise<void> {
    this.#file = suite.file
    this.#positions = new Map(suite.tasks.map((task, position) => [task, position]))
    const socket = connect(port, '127.0.0.1')
    socket.write(token)
    this.#jobs = new JobRunner(
      this.load,
      (position) => (stream, text) => {
        if (!this.#main.$closed) void this.#main.log.asEvent(suite.tasks[position]?.id ?? '', stream, text)
      },
      (...use) => {
        if (!this.#main.$closed) void this.#main.noteFile.asEvent(...use)
      },
    )
    this.#main = openChannel(socket, this.#jobs.calls, "the connection to Vitest's main process was lost")
    this.#disconnect = () => socket.end()
    const selected = suite.tasks.flatMap(({ mode }, position) => (mode === 'run' ? [position] : []))
    const { parallelism, earlier } = await this.#main.open(moduleKey, selected, process.pid)
    for (const position of earlier) (suite.tasks[position] as RunnerTask).mode = 'run'
    this.vi.setConfig({ maxConcurrency: parallelism })
  }

  async run({ task, signal, annotate, skip }: TestContext): Promise<void> {
    signal.addEventListener('abort', () => void this.#main.cancel().catch(() => {}))
    const position = this.#positions.get(task) as number
    const report = await this.#main.report(position).finally(() => signal.throwIfAborted())
    this.#jobs.forget(position)
    task.meta.evalcase = report.meta
    // In turn, since Vitest lists an attachment when it has copied it.
    for (const { message, type, path } of report.annotations)
      await annotate(message, type, path ? { path } : undefined)
    if (report.error) throw toError(report.error)
    if (report.skip !== undefined) skip(report.skip)
  }

  async finish(): Promise<void> {
    const { meta, error } = await this.#main.finish().finally(this.#disconnect)
    // If the main process has gone, Python is left running for the last clean-ups.
    await this.#jobs.close()
    this.#file.meta.evalcaseSuite = meta
    if (error) throw toError(error)
  }
}
