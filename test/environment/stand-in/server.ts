// A loopback stand-in for an OpenSandbox server. A test type-checks it against the API types in the makers' SDK.
import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import fs from 'node:fs'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { buffer } from 'node:stream/consumers'
import type { ExecdPaths, LifecyclePaths } from '@alibaba-group/opensandbox/internal'
import { onTestFinished } from 'vitest'

type Json<Message> = Message extends { content: { 'application/json': infer Body } } ? Body : never
type Create = LifecyclePaths['/sandboxes']['post']
type Listed = Json<LifecyclePaths['/sandboxes']['get']['responses'][200]>
type Endpoint = Json<LifecyclePaths['/sandboxes/{sandboxId}/endpoints/{port}']['get']['responses'][200]>
type Failure = Json<Create['responses'][401]>
type Run = ExecdPaths['/command']['post']
type StreamEvent = Run['responses'][200]['content']['text/event-stream']

const API_KEY = 'key-of-the-stand-in'

const RUNNER = `while read -r -d '' id && read -r -d '' text; do
  (setsid bash -c "$text" >/dev/null 2>&1; echo "$id $?") </dev/null &
done`

/** A sandbox is a bubblewrap with a root of its own, this machine's programs, and no network. */
class Box {
  readonly root = fs.mkdtempSync(join(tmpdir(), 'evalcase-test-box-'))
  readonly #waiting = new Map<string, (code?: number) => void>()
  readonly #child
  readonly #closed

  constructor(env: Record<string, string>) {
    fs.mkdirSync(join(this.root, 'tmp'))
    const system = ['/usr', '/etc', '/bin', '/lib', '/lib64'].flatMap((path) => ['--ro-bind-try', path, path])
    const args = ['--bind', this.root, '/', ...system, '--ro-bind', process.execPath, '/opt/bin/node']
    const own = ['--proc', '/proc', '--dev', '/dev', '--unshare-all', '--die-with-parent', '--chdir', '/']
    this.#child = spawn('bwrap', [...args, ...own, 'bash', '-c', RUNNER], {
      env: { PATH: '/opt/bin:/usr/bin:/bin', HOME: '/tmp', ...env },
      stdio: ['pipe', 'pipe', 'ignore'],
    })
    this.#closed = once(this.#child, 'close')
    createInterface({ input: this.#child.stdout }).on('line', (line) => {
      const [id = '', code] = line.split(' ')
      this.#waiting.get(id)?.(Number(code))
    })
  }

  run(text: string): Promise<number | undefined> {
    const id = randomUUID()
    this.#child.stdin.write(`${id}\0${text}\0`)
    return new Promise((resolve) => this.#waiting.set(id, resolve))
  }

  async remove(): Promise<void> {
    for (const resolve of this.#waiting.values()) resolve()
    this.#child.stdin.end()
    this.#child.kill('SIGKILL')
    await this.#closed
    fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 5 })
  }
}

function send<Body>(response: ServerResponse, status: number, body: Body): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body))
}

async function serveBox(
  box: Box,
  url: URL,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<unknown> {
  const raw = await buffer(request)
  if (url.pathname.endsWith('/ping')) return response.end()
  if (url.pathname.endsWith('/files/upload')) {
    const headers = { 'content-type': request.headers['content-type'] ?? '' }
    const form = await new Response(raw, { headers }).formData()
    const { path } = JSON.parse(await (form.get('metadata') as Blob).text())
    fs.writeFileSync(join(box.root, path), Buffer.from(await (form.get('file') as Blob).arrayBuffer()))
    return response.end()
  }
  if (url.pathname.endsWith('/files/download'))
    return response.end(fs.readFileSync(join(box.root, url.searchParams.get('path') ?? '')))
  const { command }: Json<Run['requestBody']> = JSON.parse(raw.toString())
  const emit = (event: StreamEvent): unknown => response.write(`data: ${JSON.stringify(event)}\n\n`)
  response.writeHead(200, { 'content-type': 'text/event-stream' })
  emit({ type: 'init', text: randomUUID() })
  const code = await box.run(command)
  if (code === 0) emit({ type: 'execution_complete', execution_time: 1 })
  else if (code) emit({ type: 'error', error: { ename: 'CommandExecError', evalue: String(code) } })
  return response.end()
}

export async function serveOpenSandbox() {
  const boxes = new Map<string, Box>()
  const created: Json<Create['requestBody']>[] = []
  const renewed: string[] = []
  const remove = async (id: string): Promise<void> => {
    const box = boxes.get(id)
    boxes.delete(id)
    await box?.remove()
  }

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const url = new URL(request.url ?? '', `http://${request.headers.host}`)
    const [, area, first = '', id = ''] = url.pathname.split('/')
    if (area === 'v1' && request.headers['open-sandbox-api-key'] !== API_KEY)
      return send<Failure>(response, 401, { code: 'UNAUTHORIZED', message: 'the key is not known' })
    if (url.pathname === '/v1/sandboxes' && request.method === 'GET') {
      const pagination = { page: 1, pageSize: 1, totalItems: 0, totalPages: 0, hasNextPage: false }
      return send<Listed>(response, 200, { items: [], pagination })
    }
    if (url.pathname === '/v1/sandboxes') {
      const body: Json<Create['requestBody']> = JSON.parse((await buffer(request)).toString())
      const made = randomUUID()
      created.push(body)
      boxes.set(made, new Box(body.env ?? {}))
      return send<Json<Create['responses'][202]>>(response, 202, {
        id: made,
        status: { state: 'Running' },
        createdAt: new Date().toISOString(),
        entrypoint: body.entrypoint ?? [],
      })
    }
    const box = boxes.get(area === 'v1' ? id : first)
    if (!box) return send<Failure>(response, 404, { code: 'NOT_FOUND', message: 'no such sandbox' })
    if (area !== 'v1') return serveBox(box, url, request, response)
    if (url.pathname.endsWith('/renew-expiration')) {
      const { expiresAt } = JSON.parse((await buffer(request)).toString())
      renewed.push(expiresAt)
      return send<{ expiresAt: string }>(response, 200, { expiresAt })
    }
    if (request.method !== 'DELETE')
      return send<Endpoint>(response, 200, { endpoint: `${url.host}/box/${id}` })
    await remove(id)
    return response.writeHead(204).end()
  }

  const server = createServer((request, response) => {
    handle(request, response).catch((error: Error) =>
      send<Failure>(response, 500, { code: 'ERROR', message: error.message }),
    )
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const removeAll = (): Promise<unknown> => Promise.all([...boxes.keys()].map(remove))
  onTestFinished(async () => {
    await removeAll()
    server.closeAllConnections()
    server.close()
  })
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  return {
    env: { OPENSANDBOX_BASE_URL: url, OPENSANDBOX_API_KEY: API_KEY },
    created,
    renewed,
    boxes,
    removeAll,
  }
}
