import { once } from 'node:events'
import { createServer } from 'node:http'
import { onTestFinished } from 'vitest'

/**
 * A loopback server for the length of a test. The handler gets `{url, method, headers, raw, body, form, response}`
 * and returns a reply's text, a whole JSON answer, or nothing when it has answered by itself.
 */
export async function serve(handler) {
  const requests = []
  const server = createServer(async (incoming, response) => {
    const { url, method, headers } = incoming
    const raw = Buffer.concat(await incoming.toArray())
    const form = headers['content-type']?.startsWith('multipart/')
      ? await new Response(raw, { headers: { 'content-type': headers['content-type'] } }).formData()
      : undefined
    const json = form ? form.get('payload') : raw.toString()
    const request = { url, method, headers, raw, form, body: json ? JSON.parse(json) : undefined, response }
    requests.push(request)
    const answer = await handler(request)
    if (answer === undefined) return
    response.setHeader('content-type', 'application/json')
    response.end(
      JSON.stringify(typeof answer === 'string' ? { exit_code: 0, final_message: answer } : answer),
    )
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => {
    server.closeAllConnections()
    server.close()
  })
  return { url: `http://127.0.0.1:${server.address().port}`, requests }
}
