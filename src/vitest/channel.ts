// Calls between two processes over a socket. Each message is its length, then its structured clone.
import type { Socket } from 'node:net'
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
      if (length !== undefined) receive(deserialize(bytes))
      length = length === undefined ? bytes.readUInt32BE() : undefined
    }
  }
  socket.on('readable', drain)
  // Some may have arrived already, behind the token.
  queueMicrotask(drain)
}

function post(socket: Socket, message: unknown): void {
  const body = serialize(message)
  const length = Buffer.allocUnsafe(LENGTH_BYTES)
  length.writeUInt32BE(body.length)
  socket.write(Buffer.concat([length, body]))
}

/** Calls that are waiting reject when the socket closes. */
export function openChannel<Theirs extends object, Own extends object>(
  socket: Socket,
  own: Own,
  closedBecause: string,
): BirpcReturn<Theirs, Own> {
  const channel = createBirpc<Theirs, Own>(own, {
    post: (message) => post(socket, message),
    on: (receive) => onMessages(socket, receive),
    timeout: -1,
  })
  socket.setNoDelay().on('error', () => {})
  socket.once('close', () => channel.$close(new Error(closedBecause)))
  return channel
}
