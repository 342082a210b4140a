// How much of a command's output is kept.
import type { Readable } from 'node:stream'
import { LIMITS } from './limits.js'

/** A cut through a secret would leave a part that masking cannot know, so a cut takes this much or a whole line. */
const CUT_BYTES = 4096

function fromWholeLine(bytes: Buffer): Buffer {
  return bytes.subarray(bytes.subarray(0, CUT_BYTES).indexOf('\n') + 1 || CUT_BYTES)
}

/** Keeps the end of a stream. */
export function collectLog(stream: Readable | null): () => Buffer {
  const limit = LIMITS.stderrBytes
  const chunks: Buffer[] = []
  let size = 0
  stream?.on('data', (chunk: Buffer) => {
    chunks.push(chunk)
    size += chunk.length
    while (size - (chunks[0]?.length ?? 0) > limit) size -= chunks.shift()?.length ?? 0
  })
  return () => (size > limit ? fromWholeLine(Buffer.concat(chunks).subarray(-limit)) : Buffer.concat(chunks))
}

/** Keeps all of a stream. Of one that goes over the limit only the start is kept, up to a line's end if it has one. */
export function collectResult(stream: Readable | null, limit: number, onOverflow: () => void): () => Buffer {
  let chunks: Buffer[] = []
  let size = 0
  stream?.on('data', (chunk: Buffer) => {
    chunks.push(chunk)
    size += chunk.length
    if (size <= limit) return
    const start = Buffer.concat(chunks, Math.min(size, 16 * CUT_BYTES))
    chunks = [start.subarray(0, start.lastIndexOf('\n') + 1 || start.length)]
    stream.destroy()
    onOverflow()
  })
  return () => Buffer.concat(chunks.splice(0))
}

/** Hands a stream on as it comes, until it goes over the limit. */
export function forward(
  stream: Readable | null,
  limit: number | undefined,
  onOverflow: () => void,
  onData: (data: Buffer) => void,
): void {
  let size = 0
  stream?.on('data', (chunk: Buffer) => {
    size += chunk.length
    if (!limit || size <= limit) return onData(chunk)
    stream.destroy()
    onOverflow()
  })
}
