// Runs the user's own code for the main process: a module agent, or a check.
import { messageOf } from '../../system/errors.js'
import type { Job, JobName, JobTools } from '../../system/jobs.js'
import type { WorkerCalls } from '../protocol.js'
import { type Log, withLogs } from './logs.js'

/** Loaded on demand: most suites have no code of the user's to call. */
const JOBS: Record<JobName, () => Promise<Job>> = {
  agent: async () => (await import('../../agent/transports/module/job.js')).runAgent,
  check: async () => (await import('../../checks/function-job.js')).runCheck,
  enter: async () => (await import('../../run/against/working-folder.js')).enterCheckout,
}

export function jobRunner(load: JobTools['load'], logOf: (position: number) => Log): WorkerCalls {
  const running = new Map<number, AbortController>()
  const jobs: Partial<Record<JobName, Job>> = {}
  return {
    async runJob(jobId, position, name, input) {
      const controller = new AbortController()
      running.set(jobId, controller)
      try {
        const job = jobs[name] ?? (await JOBS[name]())
        jobs[name] = job
        return await withLogs(logOf(position), () => job(input as never, { load, signal: controller.signal }))
      } catch (error) {
        // What the user's code throws may not be cloneable.
        throw new Error(messageOf(error))
      } finally {
        running.delete(jobId)
      }
    },
    abortJob: (jobId, reason) => running.get(jobId)?.abort(new Error(reason)),
  }
}
