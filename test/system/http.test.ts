import { once } from 'node:events'
import { createServer } from 'node:net'
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib'
import { expect, onTestFinished, test } from 'vitest'
import { sendHttp } from '../../src/system/http.js'
import { decodeBody } from '../../src/system/http-body.js'
import { serve } from '../support/server.js'

const post = (request) =>
  sendHttp({ method: 'POST', body: '{}', signal: new AbortController().signal, maxBytes: 1000, ...request })

test('a header cannot start another, and its value is not shown', async () => {
  const { url, requests } = await serve(() => 'hi')
  const error = await post({ url, headers: { 'X-Task': 'private\r\nX-Admin: 1' } }).catch((thrown) => thrown)
  expect(error.message).toBe(
    'the header X-Task cannot be sent: its value has a line break or a control character',
  )
  expect(requests).toEqual([])
})

test('a configured Content-Type is kept, and a Content-Length is not', async () => {
  const { url, requests } = await serve(() => 'hi')
  await post({ url, headers: { 'CONTENT-TYPE': 'application/x+json', 'Content-Length': '99' } })
  expect(requests[0].headers).toMatchObject({ 'content-type': 'application/x+json', 'content-length': '2' })
})

test('a file name cannot leave its quotes, and an upload survives a 307', async () => {
  const { url, requests } = await serve((request) =>
    request.url === '/' ? void request.response.writeHead(307, { location: '/b' }).end() : 'hi',
  )
  const files = ['a"; name="payload', 'b\\'].map((name) => ({
    field: 'files',
    name,
    content: Buffer.from('x'),
  }))
  await post({ url, body: { fields: { payload: '{}' }, files }, followRedirects: true })
  expect(String(requests[1].raw).match(/filename=.*/g)).toEqual([
    'filename="a%22; name=%22payload"',
    'filename="b%5C"',
  ])
})

test('an abort ends a call that is still connecting', async () => {
  const controller = new AbortController()
  const silent = createServer((socket) => {
    onTestFinished(() => void socket.destroy())
    controller.abort(new Error('out of time'))
  }).listen(0, '127.0.0.1')
  onTestFinished(() => void silent.close())
  await once(silent, 'listening')
  await expect(
    post({ url: `https://127.0.0.1:${silent.address().port}`, signal: controller.signal }),
  ).rejects.toThrow('out of time')
})

async function answered(headers, bytes) {
  const { url } = await serve(({ response }) => void response.writeHead(200, headers).end(bytes))
  return decodeBody(await post({ url }))
}

test.each([
  [{ 'content-encoding': 'gzip' }, gzipSync('désolé')],
  [{ 'content-encoding': 'deflate' }, deflateSync('désolé')],
  [{ 'content-encoding': 'GZIP, br' }, brotliCompressSync(gzipSync('désolé'))],
  [{ 'content-encoding': 'identity' }, '\ufeffdésolé'],
  [{ 'content-type': 'text/plain; charset=iso-8859-1' }, Buffer.from('désolé', 'latin1')],
  [{ 'content-type': 'application/json; Charset="UTF-16LE"' }, Buffer.from('désolé', 'utf16le')],
  [{ 'content-type': 'text/plain; charset=UTF-16' }, Buffer.from('\ufeffdésolé', 'utf16le').swap16()],
  [{ 'content-type': 'text/plain; charset=iso-8859-1' }, '\ufeffdésolé'],
])('a body with %j is read as it declares', async (headers, bytes) => {
  expect(await answered(headers, bytes)).toEqual({ text: 'désolé' })
})

test("windows-1252's own characters are read", async () => {
  const headers = { 'content-type': 'text/plain; charset=windows-1252' }
  expect(await answered(headers, Buffer.from('can\x92t \x80', 'latin1'))).toEqual({ text: 'can’t €' })
})

test.each([
  [{}, Buffer.from('désolé', 'latin1'), 'has bytes that are not UTF-8 text'],
  [{}, Buffer.from('sorry', 'utf16le'), 'has NUL characters'],
  [{ 'content-type': 'text/plain; charset=klingon' }, 'a', 'declares the unknown charset klingon'],
])('text that does not decode says so', async (headers, bytes, flaw) => {
  expect((await answered(headers, bytes)).flaw).toContain(flaw)
})

test.each([
  ['gzip', gzipSync('a'.repeat(1001)), 'is over the limit'],
  ['gzip', gzipSync('a whole sentence').subarray(0, 20), 'unexpected end of file'],
  ['gzip', 'plain', 'incorrect header check'],
  ['compress', 'a', 'Content-Encoding: compress, which cannot be decoded'],
])('a %s body that is too large or cannot be unpacked is an error', async (coding, bytes, cause) => {
  await expect(answered({ 'content-encoding': coding }, bytes)).rejects.toThrow(cause)
})

test('each request goes through the proxy of its own environment', async () => {
  const [first, second] = [await serve(() => 'first'), await serve(() => 'second')]
  await post({ url: 'http://agent.invalid/a', env: { HTTP_PROXY: first.url } })
  await post({ url: 'http://agent.invalid/b', env: { http_proxy: second.url.replace('http://', '') } })
  expect([first, second].map(({ requests }) => requests.map(({ url }) => url))).toEqual([
    ['http://agent.invalid/a'],
    ['http://agent.invalid/b'],
  ])
})
