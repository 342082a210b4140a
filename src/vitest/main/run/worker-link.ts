// The main process's end of one worker's connection.
import type { Socket } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { agentModuleOf } from '../../../suite/depends/dependencies.js'
import { messageOf } from '../../../system/errors.js'
import type { InWorker } from '../../../system/jobs.js'
import { openChannel } from '../../channel.js'
import type { MainCalls, WorkerCalls } from '../../protocol.js'
import { awaitCleanUpsOf, forgetWorker } from './clean-ups.js'
import type { ModuleRun } from './module-run.js'

/** How long a worker may leave an abort unanswered. Code that never yields would hang the run for ever. */
const STUCK_MS = 15_000

export interface Switchboard {
  moduleOf(key: string): ModuleRun
  onStuck(module: ModuleRun): void
}

export function linkWorker(socket: Socket, { moduleOf, onStuck }: Switchboard): void {
  let module: ModuleRun
  let pid: number
  let lastJobId = 0
  let cause =
    "the suite's worker ended: one of its functions killed the process, crashed it or ran out of memory"

  async function abort(jobId: number, reason: unknown): Promise<void> {
    const answered = worker.abortJob(jobId, messageOf(reason)).catch(() => {})
    const isStuck = await Promise.race([answered, sleep(STUCK_MS, true, { ref: false })])
    if (!isStuck || socket.destroyed) return
    cause = "the suite's worker was ended, since one of its functions never yields"
    socket.destroy()
    onStuck(module)
    // A thread has this process's id, and cannot be ended from here.
    if (pid !== process.pid) process.kill(pid, 'SIGKILL')
  }

  const inWorkerAt =
    (position: number): InWorker =>
    (name, input, signal, owner) =>
      new Promise((resolve, reject) => {
        signal.throwIfAborted()
        if (name === 'hook' && !socket.destroyed) awaitCleanUpsOf(pid)
        const jobId = ++lastJobId
        const giveUp = (): void => {
          reject(signal.reason)
          void abort(jobId, signal.reason).catch(() => {})
        }
        signal.addEventListener('abort', giveUp)
        worker
          .runJob(jobId, position, name, input, owner)
          .then(resolve as (output: unknown) => void, async (error: unknown) => {
            if (socket.destroyed) await lost
            reject(error)
          })
          .finally(() => signal.removeEventListener('abort', giveUp))
      })

  const calls: MainCalls = {
    open(key, selected, workerPid) {
      module = moduleOf(key)
      pid = workerPid
      return module.open(selected)
    },
    report: (position) => module.report(position, inWorkerAt(position)),
    finish: () => module.finish(),
    cancel: () => module.cancel(),
    log: (taskId, stream, text) => module.log(taskId, stream, text),
    noteFile(entry, file, wasWritten) {
      if (entry === agentModuleOf(module.suite)) module.suite.imports?.filesRead.note(file, wasWritten)
    },
  }
  const worker = openChannel<WorkerCalls, MainCalls>(socket, calls, "the suite's worker ended")
  socket.once('close', () => forgetWorker(pid))
  const lost = new Promise((resolve) => {
    // Only the user's own code is blamed for the end of a worker.
    socket.once('close', () => resolve(lastJobId > 0 ? module.loseWorker(cause) : module?.cancel()))
  })
}
