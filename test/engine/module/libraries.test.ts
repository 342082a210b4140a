import fs from 'node:fs'
import { join } from 'node:path'
import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import { convertToModelMessages, stepCountIs, streamText, tool } from 'ai'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { createProject, REPOSITORY, runSuite } from '../../support/project.js'
import { serve } from '../../support/server.js'
import { STATEFUL, suiteFiles } from '../../support/suite.js'
import { SHOP_CASES, SHOP_OUTCOME, shopModel, shopOutcome } from './shop-model.js'

const SHARED = `import { z } from 'zod'
const schema = z.object({ id: z.string() })
const actions = Object.entries({ get_order: async () => '$20', refund: async () => { throw new Error('the till is shut') } })
const baseURL = process.env.MODEL_URL
`

const AGENTS = {
  'ai-sdk.ts': `${SHARED}
import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import { generateText, stepCountIs, streamText, tool } from 'ai'
const model = createOpenAICompatible({ name: 'shop', baseURL })('shop')
const tools = Object.fromEntries(actions.map(([name, execute]) => [name, tool({ inputSchema: schema, execute })]))
const settings = { model, tools, stopWhen: stepCountIs(5) }
export const whole = ({ messages, signal }) => generateText({ ...settings, messages, abortSignal: signal })
export const streamed = ({ messages }) => streamText({ ...settings, messages })
`,
  'openai-agents.ts': `${SHARED}
import { Agent, OpenAIProvider, run, setTracingDisabled, tool, user } from '@openai/agents'
setTracingDisabled(true)
const model = await new OpenAIProvider({ baseURL, apiKey: 'none', useResponses: false }).getModel('shop')
const tools = actions.map(([name, execute]) => tool({ name, description: name, parameters: schema, execute }))
const agent = new Agent({ name: 'shop', model, tools })
async function talk({ prompt, state }, stream) {
  state.last = await run(agent, [...(state.last?.history ?? []), user(prompt)], { stream })
  return state.last
}
export const whole = (input) => talk(input, false)
export const streamed = (input) => talk(input, true)
`,
  'langgraph.ts': `${SHARED}
import { tool } from '@langchain/core/tools'
import { MemorySaver } from '@langchain/langgraph'
import { createReactAgent } from '@langchain/langgraph/prebuilt'
import { ChatOpenAI } from '@langchain/openai'
const llm = new ChatOpenAI({ model: 'shop', apiKey: 'none', configuration: { baseURL } })
const tools = actions.map(([name, execute]) => tool(execute, { name, schema }))
const [remembering, forgetting] = [new MemorySaver(), undefined].map((checkpointer) => createReactAgent({ llm, tools, checkpointer }))
export const thread = ({ prompt, conversation_id }) =>
  remembering.invoke({ messages: [{ role: 'user', content: prompt }] }, { configurable: { thread_id: conversation_id } })
export const whole = ({ messages }) => forgetting.invoke({ messages })
`,
}

test.each([
  ['ai-sdk.ts', ['whole', 'streamed']],
  ['openai-agents.ts', ['whole', 'streamed']],
  ['langgraph.ts', ['whole', 'thread']],
])('what %s returns gives each turn its own calls, tool errors and tokens', async (path, exports) => {
  const { url } = await shopModel()
  const project = createProject({ '.env': `MODEL_URL=${url}\nLANGSMITH_TRACING=false\n` })
  for (const name of exports) {
    const custom = { transport: 'module', module: { path, export: name }, local: undefined }
    project.write(
      suiteFiles({ name, folder: name, custom, cases: SHOP_CASES, files: { [path]: AGENTS[path] } }),
    )
  }
  fs.mkdirSync(project.path('node_modules'))
  for (const name of ['ai', 'zod', '@ai-sdk', '@openai', '@langchain'])
    fs.symlinkSync(join(REPOSITORY, 'node_modules', name), project.path(`node_modules/${name}`))

  const { out } = await project.run()

  for (const name of exports)
    expect(shopOutcome(project.results(`.evalcase/${name}`)), out).toEqual(SHOP_OUTCOME)
})

test("a server that answers with the AI SDK's own stream helper needs only its address", async () => {
  const model = createOpenAICompatible({ name: 'shop', baseURL: (await shopModel()).url })('shop')
  const inputSchema = z.object({ id: z.string() })
  const tools = {
    get_order: tool({ inputSchema, execute: async () => '$20' }),
    refund: tool({ inputSchema, execute: () => Promise.reject(new Error('the till is shut')) }),
  }
  const { url, requests } = await serve(async ({ body, response }) => {
    const messages = await convertToModelMessages(body.messages)
    streamText({ model, tools, messages, stopWhen: stepCountIs(5) }).pipeUIMessageStreamToResponse(response, {
      messageMetadata: ({ part }) => (part.type === 'finish' ? { usage: part.totalUsage } : undefined),
    })
  })

  const run = await runSuite({ url, custom: { ...STATEFUL, response_format: 'ai_sdk' }, cases: SHOP_CASES })

  expect(shopOutcome(run), run.out).toEqual(SHOP_OUTCOME)
  expect(new Set(requests.map(({ body }) => body.id)).size).toBe(2)
})
