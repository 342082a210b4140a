import type { Readable } from 'node:stream'
import type { Command, Connected, Exit } from '../../system/processes.js'

export type Streams = Pick<Command, 'stdin' | 'maxStdoutBytes'>

/** One container. A signal or `stop` ends only the wait for a script: ending it inside is the caller's job. */
export interface Machine {
  start(signal: AbortSignal): Promise<void>
  /** Runs shell text. It holds no secret, since it may stand on a command line. */
  run(script: string, streams: Streams, signal: AbortSignal): Promise<Exit>
  connect(script: string, streams: Streams): Connected
  /** Unpacks a tar archive at `/`. */
  unpack(archive: Readable, signal: AbortSignal): Promise<void>
  /** A tar archive of the folder, under its own name. The stream fails when there is no such folder. */
  pack(folder: string, signal: AbortSignal): AsyncIterable<Uint8Array>
  /** Also for a machine that failed to start. For one that is kept, it gives a note for the user. */
  close(keep: boolean): Promise<string | undefined>
}
