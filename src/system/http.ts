// The one place that sends HTTP.
import { isIP, type LookupFunction } from 'node:net'
import type { Dispatcher } from 'undici'
import { unlessAborted } from './deadline.js'
import { asExecutionError, ExecutionError, errorCode, messageOf, startOf } from './errors.js'
import { decodeBody, decompressed } from './http-body.js'
import { overLimit } from './limits.js'
import { quote } from './text.js'

export interface Multipart {
  fields: Record<string, string>
  files: { field: string; name: string; content: Buffer }[]
}

export interface HttpRequest {
  method: 'GET' | 'POST'
  url: string
  headers?: Record<string, string>
  body?: string | Multipart
  signal: AbortSignal
  /** This limits the body once it is decompressed. */
  maxBytes: number
  /** Where the proxy variables are read: the suite's environment. Default: this process's. */
  env?: NodeJS.ProcessEnv
  /** The host's IP addresses, where they were looked up and checked. A second look-up could give others. */
  addresses?: string[]
  /** Follow 307 and 308 within the origin. No other redirect is followed: it would lose the body or leak a key. */
  followRedirects?: boolean
  /** Hears the body of a success as it arrives, decompressed. */
  onChunk?(chunk: Buffer, headers: HttpResponse['headers']): void
}

export interface HttpResponse {
  status: number
  headers: Record<string, string | string[] | undefined>
  /** It is decompressed, and `decodeBody` makes text of it. */
  body: Buffer
}

interface Client {
  undici: typeof import('undici')
  direct: Dispatcher
  /** They are kept by their proxy settings, which each suite's `.env` may change. */
  proxied: Map<string, Dispatcher>
}

/** No answer came, or only part of one. */
export class ConnectionError extends ExecutionError {}

const MOST_REDIRECTS = 10
/** Only the caller's signal limits time. Idle connections close before a server would drop them mid-request. */
const TIMING = { connectTimeout: 0, headersTimeout: 0, bodyTimeout: 0, keepAliveTimeout: 1000 }
let client: Promise<Client> | undefined

/** Imports undici on first use, which takes long enough to matter to a suite that sends nothing. */
export function loadHttpClient(): Promise<Client> {
  client ??= import('undici').then((undici) => ({
    undici,
    direct: new undici.Agent(TIMING),
    proxied: new Map(),
  }))
  return client
}

/** As curl and Go read them: an empty variable is unset, and `host:port` means http. */
function proxiesOf(env: NodeJS.ProcessEnv): { httpProxy: string; httpsProxy: string; noProxy: string } {
  const read = (variable: string): string => env[variable.toLowerCase()] || env[variable] || ''
  const proxy = (variable: string): string => {
    const given = read(variable)
    const url = !given || given.includes('://') ? given : `http://${given}`
    if (!url || URL.canParse(url)) return url
    throw new ExecutionError(`${variable} is not the URL of a proxy`, { kind: 'permanent' })
  }
  return { httpProxy: proxy('HTTP_PROXY'), httpsProxy: proxy('HTTPS_PROXY'), noProxy: read('NO_PROXY') }
}

function connectingTo(addresses: string[]): { autoSelectFamily: true; lookup: LookupFunction } {
  const found = addresses.map((address) => ({ address, family: isIP(address) }))
  return { autoSelectFamily: true, lookup: (_host, _options, done) => done(null, found) }
}

function dispatcherFor(
  { undici, direct, proxied }: Client,
  url: URL,
  { env = process.env, addresses }: HttpRequest,
): Dispatcher {
  if (isLoopback(url)) return direct
  const proxies = proxiesOf(env)
  if (addresses && !proxies.httpProxy && !proxies.httpsProxy)
    return new undici.Agent({ ...TIMING, connect: connectingTo(addresses) })
  const key = JSON.stringify(proxies)
  const dispatcher =
    proxied.get(key) ??
    new undici.EnvHttpProxyAgent({
      ...proxies,
      proxyTunnel: false,
      // undici passes no options to its connection to a plain proxy, which would give up after 300 s.
      factory: (origin, options) => new undici.Pool(origin, { ...options, ...TIMING }),
    })
  proxied.set(key, dispatcher)
  return dispatcher
}

function isLoopback({ hostname }: URL): boolean {
  return /^(127\.\d+\.\d+\.\d+|\[::1\]|0\.0\.0\.0|(.+\.)?localhost)$/.test(hostname)
}

export function parseUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url
  throw new ExecutionError(`${quote(text)} is not an http:// or https:// URL`, { kind: 'permanent' })
}

function encodeHeaders({ headers = {}, body }: HttpRequest, url: URL): Record<string, string> {
  const encoded: Record<string, string> = { 'user-agent': 'evalcase' }
  if (typeof body === 'string') encoded['content-type'] = 'application/json'
  if (url.username) {
    encoded.authorization = `Basic ${Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString('base64')}`
  }
  for (const [name, value] of Object.entries(headers)) {
    if (/[^\P{Cc}\t]/u.test(value)) {
      const message = `the header ${name} cannot be sent: its value has a line break or a control character`
      throw new ExecutionError(message, { kind: 'permanent' })
    }
    // undici writes a header's characters as single bytes.
    encoded[name.toLowerCase()] = Buffer.from(value).toString('latin1')
  }
  if (typeof body === 'object') delete encoded['content-type']
  delete encoded['content-length']
  return encoded
}

function encodeBody({ undici }: Client, body: HttpRequest['body']): Dispatcher.RequestOptions['body'] {
  if (typeof body !== 'object') return body
  const form = new undici.FormData()
  for (const [name, value] of Object.entries(body.fields)) form.append(name, value)
  for (const { field, name, content } of body.files) {
    // undici escapes quotes and line breaks, but a final backslash would escape the closing quote.
    form.append(field, new Blob([content]), name.replace(/\\$/, '%5C'))
  }
  return form
}

async function exchange(request: HttpRequest, url: URL, received: Buffer[]): Promise<HttpResponse> {
  const http = await loadHttpClient()
  request.signal.throwIfAborted()
  const sending = dispatcherFor(http, url, request).request({
    origin: url.origin,
    path: url.pathname + url.search,
    method: request.method,
    headers: encodeHeaders(request, url),
    body: encodeBody(http, request.body),
    signal: request.signal,
  })
  // undici notices an abort only once it is connected, which a silent host or proxy can put off for ever.
  const { statusCode, headers, body } = await unlessAborted(sending, request.signal)
  let size = 0
  received.length = 0
  if (Number(headers['content-length']) > request.maxBytes) {
    body.on('error', () => {}).destroy()
    throw new ExecutionError(overLimit('the response', request.maxBytes))
  }
  for await (const chunk of decompressed(body, headers['content-encoding'])) {
    size += chunk.length
    if (size > request.maxBytes) {
      received.length = Math.min(received.length, 1)
      throw new ExecutionError(overLimit('the response', request.maxBytes))
    }
    received.push(chunk)
    if (isSuccess({ status: statusCode })) request.onChunk?.(chunk, headers)
  }
  return { status: statusCode, headers, body: Buffer.concat(received) }
}

function redirectOf({ status, headers: { location } }: HttpResponse, from: URL): URL | undefined {
  if ((status !== 307 && status !== 308) || typeof location !== 'string') return undefined
  const to = URL.canParse(location, from.href) ? new URL(location, from) : undefined
  return to?.origin === from.origin ? to : undefined
}

/** Resolves for any status. A broken connection, an abort or an oversized body is thrown. */
export async function sendHttp(request: HttpRequest): Promise<HttpResponse> {
  const { signal } = request
  const received: Buffer[] = []
  let url = parseUrl(request.url)
  try {
    for (let redirects = 0; ; redirects++) {
      const response = await exchange(request, url, received)
      const next = request.followRedirects && redirects < MOST_REDIRECTS && redirectOf(response, url)
      if (!next) return response
      url = next
    }
  } catch (error) {
    const excerpts = [startOf('response', Buffer.concat(received))]
    if (signal.aborted) throw asExecutionError(signal.reason, { excerpts })
    if (error instanceof ExecutionError) throw asExecutionError(error, { excerpts })
    const cause = messageOf(error) || errorCode(error)
    const hint = errorCode(error) === 'ECONNREFUSED' ? '. Nothing is listening there' : ''
    throw new ConnectionError(`${request.method} ${url.origin}${url.pathname} failed: ${cause}${hint}`, {
      excerpts,
    })
  }
}

export function isSuccess({ status }: Pick<HttpResponse, 'status'>): boolean {
  return status >= 200 && status < 300
}

function retryAfterSeconds(header: unknown): number | undefined {
  if (typeof header !== 'string') return undefined
  const seconds = /^\d+(\.\d+)?$/.test(header) ? Number(header) : (Date.parse(header) - Date.now()) / 1000
  return Number.isNaN(seconds) ? undefined : Math.max(0, seconds)
}

/** The error for a status that is not a success. */
export function statusError(who: string, response: HttpResponse): ExecutionError {
  const { status, headers } = response
  const rule = `only 307 and 308 within the origin are, at most ${MOST_REDIRECTS} times`
  const redirect = headers.location
    ? `, a redirect to ${headers.location} that is not followed (${rule})`
    : ''
  return new ExecutionError(`${who} answered HTTP ${status}${redirect}`, {
    excerpts: [startOf('response', decodeBody(response).text)],
    retryAfterSeconds: retryAfterSeconds(headers['retry-after']),
    status,
  })
}
