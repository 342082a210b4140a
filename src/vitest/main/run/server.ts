// Where workers reach the run. It listens on loopback, and hears only those that begin with its token.
import { randomBytes, timingSafeEqual } from 'node:crypto'
import { once } from 'node:events'
import { type AddressInfo, createServer, type Socket } from 'node:net'
import type { RunAddress } from '../../protocol.js'

export interface RunServer {
  address: RunAddress
  close(): void
}

export async function serveWorkers(onWorker: (socket: Socket) => void): Promise<RunServer> {
  const token = Buffer.from(randomBytes(16).toString('hex'))
  const sockets = new Set<Socket>()
  const server = createServer((socket) => {
    sockets.add(socket)
    socket.on('error', () => {}).once('close', () => sockets.delete(socket))
    socket.on('readable', function admit() {
      const given: Buffer | null = socket.read(token.length)
      if (!given) return
      socket.off('readable', admit)
      if (given.length === token.length && timingSafeEqual(given, token)) onWorker(socket)
      else socket.destroy()
    })
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    address: { port: (server.address() as AddressInfo).port, token: token.toString() },
    close() {
      server.close()
      for (const socket of sockets) socket.destroy()
    },
  }
}
