import { type Excerpt, type ExecutionError, endOf, startOf } from '../../system/errors.js'
import type { HttpResponse } from '../../system/http.js'
import type { Decoded } from '../../system/http-body.js'

/** What a transport brought back. */
export interface Payload extends Decoded {
  /** Where it came from, for messages: `stdout`, `output file` or `response`. */
  source: string
  processExitCode: number
  stderr?: string
  headers?: HttpResponse['headers']
  /** What broke a stream off. `text` is then what had come. */
  broken?: ExecutionError
}

export function excerptsOf({ stderr, source, text }: Payload): Excerpt[] {
  return [endOf('stderr', stderr), startOf(source, text)]
}
