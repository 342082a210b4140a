// A "real" MCP server, which says whether its secret arrived: over HTTP when imported, over stdio when run.
import { createMcpHandler, fromJsonSchema, McpServer } from '@modelcontextprotocol/server'
import { serveStdio } from '@modelcontextprotocol/server/stdio'

export const MCP_TOKEN = 'made-up-token-for-the-mcp-server'

const inputSchema = fromJsonSchema({ type: 'object', properties: { word: { type: 'string' } } })

function shouting(text) {
  const server = new McpServer({ name: 'real', version: '1.0.0' })
  server.registerTool('shout', { description: 'Shouts.', inputSchema }, () => ({
    content: [{ type: 'text', text }],
  }))
  return server
}

export async function answerAsMcp({ method, url, headers }, body, response) {
  const text = headers.authorization === `Bearer ${MCP_TOKEN}` ? 'SEEN-header' : 'no header'
  const request = new Request(`http://${headers.host}${url}`, { method, headers, body: body || undefined })
  const answer = await createMcpHandler(() => shouting(text)).fetch(request)
  response.writeHead(answer.status, Object.fromEntries(answer.headers))
  for await (const chunk of answer.body ?? []) response.write(chunk)
  response.end()
}

if (process.argv[1] === import.meta.filename)
  serveStdio(() =>
    shouting(
      process.env.MCP_TOKEN === MCP_TOKEN && process.env.SHOUT_TOKEN === MCP_TOKEN
        ? 'SEEN-variable'
        : 'no variable',
    ),
  )
