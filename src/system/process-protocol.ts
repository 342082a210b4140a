// What a run and its process host say to each other.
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
  /** `inside` names the isolated environment, whose files are not this machine's. */
  startError?: { code?: string; message: string; inside?: string }
}

export type Request =
  /** With `streams`, standard input stays open and standard output is sent as it comes. */
  | { type: 'start'; id: number; command: Command; streams: boolean }
  /** No data closes its standard input. */
  | { type: 'input'; id: number; data?: Uint8Array }
  /** Asks for the end of its standard error so far. */
  | { type: 'peek'; id: number }
  /** Ends the command and all that it started. */
  | { type: 'stop'; id: number }
  /** A command to start if the run ends first. None withdraws it. */
  | { type: 'last'; id: number; command?: Command }
  /** Ends what these commands, which have exited, left outside their process groups. */
  | { type: 'release'; ids: number[] }

export type Reply =
  /** It is sent only for a command that lasts, so that it can be ended if the host dies. */
  | { type: 'running'; id: number; pid: number }
  | { type: 'output'; id: number; data: Buffer }
  /** `lingers` when other processes of the command's group are still there. */
  | { type: 'exited'; id: number; exit: Exit; lingers: boolean }
  | { type: 'peeked'; id: number; stderr: Buffer }
  | { type: 'stopped'; id: number }
