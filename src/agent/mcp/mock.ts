// The mocked MCP server: a program that the agent's CLI starts, and that ends when its input does.
import { readFileSync } from 'node:fs'
import { ProtocolError, ProtocolErrorCode, Server } from '@modelcontextprotocol/server'
import { serveStdio } from '@modelcontextprotocol/server/stdio'
import * as jsonpath from 'jsonpath-rfc9535'
import * as re2js from 're2js'
import { messageOf } from '../../system/errors.js'
import { provideLibrary } from '../../system/library.js'
import type { MockSpec } from './servers.js'
import { filesystemTools, mockedTool } from './tools.js'

provideLibrary('jsonpath-rfc9535', jsonpath)
provideLibrary('re2js', re2js)

const { name, workspace, source }: MockSpec = JSON.parse(readFileSync(String(process.argv[2]), 'utf8'))
const tools = source.kind === 'filesystem' ? filesystemTools(workspace) : source.tools.map(mockedTool)

// The low-level server, since a mock passes a suite's schemas on as written and answers any arguments.
serveStdio(() => {
  const server = new Server({ name, version: '1.0.0' }, { capabilities: { tools: {} } })
  server.setRequestHandler('tools/list', () => ({ tools: tools.map(({ call, ...listed }) => listed) }))
  server.setRequestHandler('tools/call', ({ params }) => {
    const tool = tools.find((each) => each.name === params.name)
    if (!tool) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `Unknown tool: ${params.name}`)
    try {
      return { content: [{ type: 'text', text: tool.call(params.arguments ?? {}) }] }
    } catch (error) {
      return { content: [{ type: 'text', text: messageOf(error) }], isError: true }
    }
  })
  return server
})
