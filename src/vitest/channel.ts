// Calls between two processes over a socket. A frame is its length, then the structured clone of some messages.
import type { Socket } from 'node:net'
// Not the global one, which a project's setup files may fake.
import { setImmediate } from 'node:timers'
import { deserialize, serialize } from 'node:v8'
import { type BirpcReturn, createBirpc } from 'birpc'

const LENGTH_BYTES = 4

function onMessages(socket: Socket, receive: (message: unknown) => void): void {
  let length: number | undefined
  function drain(): void {
    for (;;) {
      const bytes: Buffer | null = socket.read(length ?? LENGTH_BYTES)
      // Less than was asked for is what a broken connection left.
      if (!bytes || bytes.length < (length ?? LENGTH_BYTES)) return
      if (length !== undefined) for (const message of deserialize(bytes)) receive(message)
      length = length === undefined ? bytes.readUInt32BE() : undefined
    }
  }
  socket.on('readable', drain)
  // Some may have arrived already, behind the token.
  queueMicrotask(drain)
}

/** The messages of one turn of the event loop go together, since each write wakes the other process. */
function senderTo(socket: Socket): (message: unknown) => void {
  const waiting: unknown[] = []
  function flush(): void {
    const body = serialize(waiting.splice(0))
    const length = Buffer.allocUnsafe(LENGTH_BYTES)
    length.writeUInt32BE(body.length)
    socket.write(Buffer.concat([length, body]))
  }
  return (message) => {
    if (waiting.push(message) === 1) setImmediate(flush)
  }
}

/** Calls that are waiting reject when the socket closes. */
export function openChannel<Theirs extends object, Own extends object>(
  socket: Socket,
  own: Own,
  closedBecause: string,
): BirpcReturn<Theirs, Own> {
  const channel = createBirpc<Theirs, Own>(own, {
    post: senderTo(socket),
    on: (receive) => onMessages(socket, receive),
    timeout: -1,
  })
  socket.setNoDelay().on('error', () => {})
  socket.once('close', () => channel.$close(new Error(closedBecause)))
  return channel
}
