import type { InWorker, Job, JobName } from '../../system/jobs.js'

/** Loaded on demand: most suites have no code of the user's to call. */
const JOBS: Partial<Record<JobName, () => Promise<Job>>> = {}

export const runJob: InWorker = async (name, input, signal) => {
  const job = await JOBS[name]?.()
  if (!job) throw new Error(`this worker has no job called ${name}`)
  return job(input, { load: (file) => import(file), signal }) as never
}
