import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'

// Replace this with a call to your agent.
async function respond(messages) {
  const sum = /(\d+) plus (\d+)/.exec(messages.at(-1).content)
  return sum ? `That is ${Number(sum[1]) + Number(sum[2])}.` : 'I can only add numbers.'
}

createServer(async (request, response) => {
  if (request.method !== 'POST') return response.end('ready')
  response.setHeader('content-type', 'application/json')
  try {
    const { messages } = await json(request)
    response.end(JSON.stringify({ reply: await respond(messages) }))
  } catch (error) {
    response.writeHead(500).end(error.stack)
  }
}).listen(process.env.PORT, '127.0.0.1')
