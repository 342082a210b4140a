import { once } from 'node:events'
import { createServer } from 'node:net'
import { expect, onTestFinished, test } from 'vitest'
import { sendHttp } from '../../src/system/http.js'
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
