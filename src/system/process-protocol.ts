// What a worker and its process host say to each other.
export interface Command {
  command: string
  args: string[]
  cwd: string
  env: Record<string, string>
  /** Standard input is closed when there is none. */
  stdin?: string
  /** Standard output is a result, and more than this ends the command. Without it, it is a log: its end is kept. */
  maxStdoutBytes?: number
}

export interface Exit {
  code: number | null
  signal: string | null
  stdout: Buffer
  stderr: Buffer
  overflowed: boolean
  startError?: { code?: string; message: string }
}

export type Request =
  | { type: 'start'; id: number; command: Command }
  /** Asks for the end of its standard error so far. */
  | { type: 'peek'; id: number }
  /** Ends the command and all that it started. */
  | { type: 'stop'; id: number }

export type Reply =
  | { type: 'started'; id: number; pid: number }
  /** `lingers` when other processes of the command's group are still there. */
  | { type: 'exited'; id: number; exit: Exit; lingers: boolean }
  | { type: 'peeked'; id: number; stderr: Buffer }
  | { type: 'stopped'; id: number }
