// Results of the libraries that the scripted model does not bring about.
import { expect, test } from 'vitest'
import { costOf } from '../../../src/agent/cost.js'
import { SoFar } from '../../../src/agent/decoders/events.js'
import { readReturned } from '../../../src/agent/decoders/returned.js'
import { fold } from '../../../src/agent/fold.js'
import { LIMITS } from '../../../src/system/limits.js'

const user = { role: 'user', content: 'refund' }
const reply = { role: 'assistant', content: 'done' }
const calls = (name) => ({ role: 'assistant', tool_calls: [{ name }] })
const names = ({ transcript }) => transcript.flatMap(({ tool_call }) => tool_call?.name ?? [])

async function read(value, messages = [user]) {
  const turn = { asked: { prompt: 'refund', messages }, seenIds: new Set(), soFar: new SoFar() }
  const { eventsJson, misfit } = await readReturned(value, turn)
  if (misfit) throw new Error(misfit)
  const result = fold(JSON.parse(eventsJson), { warn: () => {} })
  return { ...result, fault: result.fault?.message }
}
const readGraph = (messages, said) => read({ messages }, said)

test("a graph's turn starts at the user's own message, though the graph repeats it", async () => {
  const messages = [user, calls('f'), reply, user, calls('g'), reply]
  expect(names(await readGraph(messages))).toEqual(['f', 'g'])
  expect(names(await readGraph(messages, [user, reply, user]))).toEqual(['g'])
})

test.each([
  { finishReason: 'MAX_TOKENS' },
  { stopReason: 'max_tokens' },
  { done_reason: 'length' },
  { incomplete_details: { reason: 'max_output_tokens' } },
])("a graph's answer with %j is cut off", async (response_metadata) => {
  expect((await readGraph([user, { ...reply, response_metadata }])).fault).toContain('cut off')
})

test("a graph's summary hides calls only when it took the place of this turn's message", async () => {
  const summary = { role: 'user', content: 'So far', additional_kwargs: { lc_source: 'summarization' } }
  expect((await readGraph([summary, reply])).omitsCalls).toBe(true)
  expect((await readGraph([summary, user, reply])).omitsCalls).toBe(false)
})

test('a graph that takes the prompt under a key of its own has lost nothing', async () => {
  expect((await read({ question: 'refund', messages: [{ ...reply, id: '1' }] })).omitsCalls).toBe(false)
})

test("a graph's structured output is its reply, in place of the placeholder", async () => {
  const messages = [user, { role: 'assistant', content: 'Returning structured response: {"total":3}' }]
  expect((await read({ messages, structuredResponse: { total: 3 } })).reply).toBe('{"total":3}')
})

test.each(['Model call failed after 2 attempts with Error: 503', 'Model call limits exceeded: run level'])(
  '%j is a breakdown, unless a model wrote it',
  async (content) => {
    expect((await readGraph([user, { ...reply, content }])).fault).toContain(content)
    const written = { ...reply, content, response_metadata: { finish_reason: 'stop' } }
    expect((await readGraph([user, written])).fault).toBeUndefined()
  },
)

const checking = [
  { type: 'text', text: 'Let me check' },
  { type: 'tool-call', toolCallId: 'c', toolName: 'f' },
]
const generation = (content, finishReason = 'tool-calls') => read({ steps: [{ content, finishReason }] })

test("text from before a tool's result is no answer, but a generation may end with a call", async () => {
  expect((await generation([...checking, { type: 'tool-result' }])).fault).toContain('Raise stopWhen')
  expect((await generation(checking)).fault).toBeUndefined()
})

test("a generation that waits for approval, or for its provider's tool, is unfinished", async () => {
  expect((await generation([...checking, { type: 'tool-approval-request' }])).fault).toContain('approval')
  const searching = { ...checking[1], providerExecuted: true }
  expect((await generation([searching], 'stop')).fault).toContain('paused')
  expect(
    (await generation([searching, { type: 'tool-result', toolCallId: 'c' }], 'stop')).fault,
  ).toBeUndefined()
})

test('each request is priced by its own size and model', async () => {
  const requests = [
    ['claude-sonnet-4-5', 150_000],
    ['claude-sonnet-4-5', 150_000],
    ['gpt-4o-mini', 1000],
  ]
  const steps = requests.map(([modelId, inputTokens]) => ({
    content: [],
    usage: { inputTokens, outputTokens: 9 },
    response: { modelId },
  }))
  const messages = requests.map(([model_name, input_tokens]) => ({
    ...reply,
    usage_metadata: { input_tokens, output_tokens: 9 },
    response_metadata: { model_name },
  }))
  const cost = async (value) => costOf(await read(value), {})
  const alone = await Promise.all(steps.map((step) => cost({ steps: [step] })))

  for (const value of [{ steps }, { messages }])
    expect(await cost(value)).toBeCloseTo(alone[0] + alone[1] + alone[2], 9)
  expect(await cost({ steps: [...steps, { ...steps[0], response: { modelId: 'my-own' } }] })).toBeUndefined()
})

async function* streamOf(lines, thrown) {
  yield* lines.map((line) => ({ ...line, session_id: 's' }))
  if (thrown) throw new Error(thrown)
}

test.each([
  [{ result: 'done' }, { reply: 'done', fault: undefined }],
  [
    { structured_output: { total: 3 }, stop_reason: 'tool_use' },
    { reply: '{"total":3}', fault: undefined },
  ],
  [{ result: '', terminal_reason: 'tool_deferred' }, { fault: expect.stringContaining('approval') }],
  [{ result: 'do', terminal_reason: 'hook_stopped' }, { fault: expect.stringContaining('hook_stopped') }],
  [{ type: 'assistant' }, { fault: expect.stringContaining('broke off') }],
])('a query of the Claude Agent SDK that ends with %j', async (end, expected) => {
  expect(await read(streamOf([{ type: 'result', ...end }]))).toMatchObject(expected)
})

test("a query's own error says more than the throw after it, and another stream is refused", async () => {
  const failed = { type: 'result', subtype: 'error_max_turns', errors: ['too many turns'] }
  expect((await read(streamOf([failed], 'exit code 1'))).fault).toBe('too many turns')
  await expect(read(ReadableStream.from(['a']))).rejects.toThrow('returned a stream')
})

test("a library's stream has the limit of a result", () => {
  const soFar = new SoFar()
  const half = [{ type: 'text', text: 'a'.repeat(LIMITS.resultBytes / 2 + 1) }]
  soFar.add(half)
  expect(() => soFar.add(half)).toThrow('over the limit')
})
