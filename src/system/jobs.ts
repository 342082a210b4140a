// Work that needs the user's own modules, which only the suite's Vitest worker can load.

export interface JobTools {
  /** Imports a file through Vite, as a unit test would. */
  load(file: string): Promise<Record<string, unknown>>
  signal: AbortSignal
}

/** Its input and output cross between processes, so they are plain data. A throw crosses as its message alone. */
export type Job<Input = never, Output = unknown> = (input: Input, tools: JobTools) => Promise<Output>

export type JobName = 'agent' | 'check' | 'enter'

/** Rejects with the signal's reason as soon as it aborts, whether or not the job ends. */
export type InWorker = <J extends Job>(
  name: JobName,
  input: Parameters<J>[0],
  signal: AbortSignal,
) => Promise<Awaited<ReturnType<J>>>
