import fs from 'node:fs'
import { join } from 'node:path'
import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import { convertToModelMessages, stepCountIs, streamText, tool } from 'ai'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { createProject, REPOSITORY, runSuite } from '../../support/project.js'
import { serve } from '../../support/server.js'
import { contains, STATEFUL, suiteFiles } from '../../support/suite.js'
import { SHOP_CASES, SHOP_OUTCOME, shopModel, shopOutcome } from './shop-model.js'
import { outcomesOf, tracedCases, tracedOutcomes } from './traced-cases.js'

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
const approving = (generate) => async ({ messages }) => {
  const guarded = { ...settings, tools: { get_order: { ...tools.get_order, needsApproval: true } } }
  const { content, response } = await generateText({ ...guarded, messages })
  const approvalId = content.find(({ type }) => type === 'tool-approval-request')?.approvalId
  const answer = { role: 'tool', content: [{ type: 'tool-approval-response', approvalId, approved: true }] }
  return generate({ ...guarded, messages: approvalId ? [...messages, ...response.messages, answer] : messages })
}
const tracing = (generate) => async function answer({ prompt }) {
  const ask = tool({ inputSchema: schema, execute: () => answer({ prompt: 'call get_order' }) })
  return (await generate({ ...settings, tools: { ...tools, ask }, prompt, experimental_telemetry: { isEnabled: true } })).text
}
export const [traced, tracedStream] = [tracing(generateText), tracing(streamText)]
export const [approved, approvedStream] = [approving(generateText), approving(streamText)]
`,
  'openai-agents.ts': `${SHARED}
import { Agent, OpenAIProvider, run, setTracingDisabled, tool, user } from '@openai/agents'
setTracingDisabled(true)
const tools = actions.map(([name, execute]) => tool({ name, description: name, parameters: schema, execute }))
const talk = (stream, useResponses) => async ({ prompt, state }) => {
  const model = await new OpenAIProvider({ baseURL, apiKey: 'none', useResponses }).getModel('shop')
  const agent = new Agent({ name: 'shop', model, tools })
  state.last = await run(agent, [...(state.last?.history ?? []), user(prompt)], { stream })
  return state.last
}
export const [whole, streamed] = [talk(false, false), talk(true, false)]
const delegating = (stream) => async ({ prompt }) => {
  const model = await new OpenAIProvider({ baseURL, apiKey: 'none', useResponses: false }).getModel('shop')
  const clerk = new Agent({ name: 'clerk', model, tools })
  const ask = clerk.asTool({ toolName: 'ask', toolDescription: 'ask', parameters: schema, inputBuilder: () => prompt })
  return run(new Agent({ name: 'shop', model, tools: [ask] }), 'call ask', { stream })
}
export const [delegates, delegatesStream] = [delegating(false), delegating(true)]
export const [wholeResponse, streamedResponse] = [talk(false, true), talk(true, true)]
`,
  'langgraph.ts': `${SHARED}
import { tool } from '@langchain/core/tools'
import { RemoveMessage } from '@langchain/core/messages'
import { MemorySaver, MessagesAnnotation, StateGraph } from '@langchain/langgraph'
import { createReactAgent } from '@langchain/langgraph/prebuilt'
import { ChatOpenAI } from '@langchain/openai'
const llm = new ChatOpenAI({ model: 'shop', apiKey: 'none', configuration: { baseURL } })
const tools = actions.map(([name, execute]) => tool(execute, { name, schema }))
const [remembering, forgetting] = [new MemorySaver(), undefined].map((checkpointer) => createReactAgent({ llm, tools, checkpointer }))
export const thread = ({ prompt, conversation_id }) =>
  remembering.invoke({ messages: [{ role: 'user', content: prompt }] }, { configurable: { thread_id: conversation_id } })
export const whole = ({ messages }) => forgetting.invoke({ messages })
const trim = ({ messages }) => ({ messages: messages.length > 2 ? messages.slice(0, -1).map(({ id }) => new RemoveMessage({ id })) : [] })
const trimming = new StateGraph(MessagesAnnotation).addSequence({ forgetting, trim }).addEdge('__start__', 'forgetting').compile()
export const trimmed = ({ messages }) => trimming.invoke({ messages })
const pausing = createReactAgent({ llm, tools, checkpointer: new MemorySaver(), interruptBefore: ['tools'] })
export const paused = ({ messages, conversation_id }) => pausing.invoke({ messages }, { configurable: { thread_id: conversation_id } })
const returning = createReactAgent({ llm, tools: [tool(actions[0][1], { name: 'get_order', schema, returnDirect: true })] })
export const direct = ({ messages }) => returning.invoke({ messages })
`,
}

/** Runs a suite for each of a module's exports, and gives their results. */
async function runAgents(path, exports, cases, { traces, together = 1 } = {}) {
  const { url } = await shopModel({ together })
  const project = createProject({ '.env': `MODEL_URL=${url}\nLANGSMITH_TRACING=false\n` })
  for (const name of exports) {
    const custom = { transport: 'module', module: { path, export: name, traces }, local: undefined }
    project.write(
      suiteFiles({
        name,
        folder: name,
        custom,
        cases,
        suite: { cases: { parallelism: together } },
        files: { [path]: AGENTS[path] },
      }),
    )
  }
  fs.mkdirSync(project.path('node_modules'))
  for (const name of ['ai', 'zod', '@ai-sdk', '@openai', '@langchain'])
    fs.symlinkSync(join(REPOSITORY, 'node_modules', name), project.path(`node_modules/${name}`))
  const { out } = await project.run()
  return exports.map((name) => ({ ...project.results(`.evalcase/${name}`), out }))
}

test.each([
  ['ai-sdk.ts', ['whole', 'streamed']],
  ['openai-agents.ts', ['whole', 'streamed']],
  ['openai-agents.ts', ['wholeResponse', 'streamedResponse']],
  ['langgraph.ts', ['whole', 'thread']],
])('what %s returns from %j gives each turn its own calls, tool errors and tokens', async (path, exports) => {
  // On Responses, @openai/agents itself throws for an answer that is cut off.
  const cut = exports[0] === 'wholeResponse' ? 'response.incomplete' : SHOP_OUTCOME.cut
  for (const run of await runAgents(path, exports, SHOP_CASES))
    expect(shopOutcome(run), run.out).toEqual({ ...SHOP_OUTCOME, cut })
})

test.each([
  ['ai-sdk.ts', 'streamed'],
  ['openai-agents.ts', 'streamed'],
  ['openai-agents.ts', 'streamedResponse'],
])(
  'a stream of %s (%s) that breaks, stops or hangs is ERROR, and keeps what had come',
  async (path, name) => {
    const asks = (mishap) => ({ input: { prompt: `call get_order and ${mishap}` }, ...contains('Heard') })
    // The first case has the time to load the library.
    const cases = {
      stop: asks('stop'),
      break: asks('break'),
      hang: { ...asks('hang'), constraints: { timeout_seconds: 4 } },
    }

    const [{ statuses, rows, json, out }] = await runAgents(path, [name], cases)

    expect(statuses, out).toEqual({ stop: 'ERROR', break: 'ERROR', hang: 'ERROR' })
    expect(rows.hang.error).toContain('timed out after 4 s')
    for (const id of Object.keys(cases)) {
      const [{ response, transcript, input_tokens }] = json(`${id}/with_skill/attempt.json`).turns
      expect(transcript?.find(({ tool_result }) => tool_result)?.tool_result.content, out).toBe('$20')
      expect(input_tokens, out).toBe(10)
      // A connection that breaks may take unread text with it.
      if (id !== 'break') expect(response, out).toContain(`Heard: call get_order and ${id}.`)
    }
  },
)

test.each([
  ['ai-sdk.ts', ['approved', 'approvedStream'], 'goes on from an approval'],
  ['openai-agents.ts', ['delegates', 'delegatesStream'], 'the agent behind the tool ask made tool calls'],
  ['langgraph.ts', ['trimmed'], "removed or summarised some of this turn's messages"],
])('a call that %s leaves out of %j cannot pass for no call', async (path, exports, warning) => {
  // An approved call is itself seen, so what the result lacks there is any other.
  const name = path === 'ai-sdk.ts' ? 'refund' : 'get_order'
  const forbidding = (prompt) => ({
    input: { prompt },
    expect: { rules: [{ tool_not_called: { name } }] },
  })
  const cases = { calls: forbidding('call get_order'), idle: forbidding('hello') }

  for (const { statuses, rows, json, out } of await runAgents(path, exports, cases)) {
    expect(statuses, out).toEqual({ calls: 'ERROR', idle: 'PASS' })
    expect(rows.calls.error).toContain(`cannot tell whether the agent calls ${name}`)
    expect(json('calls/with_skill/attempt.json').warnings).toMatchObject([
      { message: expect.stringContaining(warning) },
    ])
  }
})

test.each([
  ['ai-sdk.ts', 'approved'],
  ['langgraph.ts', 'trimmed'],
])('the part of its tokens that %s leaves in %s keeps no budget', async (path, name) => {
  const spending = (prompt) => ({ input: { prompt }, expect: { rules: [{ budget: { tokens: 20 } }] } })
  const [{ rows, out }] = await runAgents(path, [name], {
    calls: spending('call get_order'),
    idle: spending('hello'),
  })

  expect(rows.idle.status, out).toBe('PASS')
  expect(rows.calls.error).toContain('reported no whole token count for turn 1')
})

test('a graph at a breakpoint is unfinished, and one whose tool returns directly has that for its reply', async () => {
  const cases = { one: { input: { prompt: 'call get_order' }, ...contains('$20') } }
  const [paused, direct] = await runAgents('langgraph.ts', ['paused', 'direct'], cases)

  expect(paused.rows.one.error, paused.out).toContain('the graph stopped at an interrupt')
  expect(direct.rows.one).toMatchObject({ status: 'PASS', response: '$20' })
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

test.each(['traced', 'tracedStream'])(
  "with 64 attempts at once, the spans of %s give each its own calls and tokens, a nested agent's too",
  async (name) => {
    const [run] = await runAgents('ai-sdk.ts', [name], tracedCases(16), { traces: true, together: 64 })

    expect(outcomesOf(run), run.out.slice(0, 3000)).toEqual(tracedOutcomes(16))
  },
)
