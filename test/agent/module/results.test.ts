// Results of the libraries that the scripted model does not bring about.
import { expect, test } from 'vitest'
import { readGeneration } from '../../../src/agent/decoders/ai-sdk.js'
import { readGraphState } from '../../../src/agent/decoders/langgraph.js'
import { SoFar } from '../../../src/agent/transports/module/so-far.js'
import { LIMITS } from '../../../src/system/limits.js'

const user = { role: 'user', content: 'refund' }
const reply = { role: 'assistant', content: 'done' }
const calls = (name) => ({ role: 'assistant', tool_calls: [{ name }] })
const readGraph = (messages, talk = [user]) =>
  readGraphState({ messages }, { prompt: 'refund', messages: talk }, new Set())
const names = ({ entries }) => entries.flatMap(({ tool_call }) => tool_call?.name ?? [])

test("a graph's turn starts at the user's own message, though the graph repeats it", () => {
  const messages = [user, calls('f'), reply, user, calls('g'), reply]
  expect(names(readGraph(messages))).toEqual(['f', 'g'])
  expect(names(readGraph(messages, [user, reply, user]))).toEqual(['g'])
})

test.each([
  { finishReason: 'MAX_TOKENS' },
  { stopReason: 'max_tokens' },
  { done_reason: 'length' },
  { incomplete_details: { reason: 'max_output_tokens' } },
])("a graph's answer with %j is cut off", (response_metadata) => {
  expect(readGraph([user, { ...reply, response_metadata }]).fault).toContain('cut off')
})

test("a graph's summary hides calls only when it took the place of this turn's message", () => {
  const summary = { role: 'user', content: 'So far', additional_kwargs: { lc_source: 'summarization' } }
  expect(readGraph([summary, reply]).gap).toContain('summarised')
  expect(readGraph([summary, user, reply]).gap).toBeUndefined()
})

test('a graph that takes the prompt under a key of its own has lost nothing', () => {
  const state = { question: 'refund', messages: [{ ...reply, id: '1' }] }
  expect(readGraphState(state, { prompt: 'refund', messages: [user] }, new Set()).gap).toBeUndefined()
})

test("a graph's structured output is its reply, in place of the placeholder", () => {
  const messages = [user, { role: 'assistant', content: 'Returning structured response: {"total":3}' }]
  const state = { messages, structuredResponse: { total: 3 } }
  expect(readGraphState(state, { prompt: 'refund', messages: [user] }, new Set()).reply).toBe('{"total":3}')
})

test("a generation that ran out of steps warns that its reply is from before a tool's result", () => {
  const content = [
    { type: 'text', text: 'Let me check' },
    { type: 'tool-call', toolName: 'f' },
  ]
  const read = (...more) =>
    readGeneration({ steps: [{ content: [...content, ...more], finishReason: 'tool-calls' }] })
  expect(read({ type: 'tool-result' }).warning).toContain('raise stopWhen')
  expect(read().warning).toBeUndefined()
})

test('a generation that waits for approval is unfinished', () => {
  const content = [{ type: 'tool-call', toolName: 'refund' }, { type: 'tool-approval-request' }]
  expect(readGeneration({ steps: [{ content, finishReason: 'tool-calls' }] }).fault).toContain('approval')
})

test("a library's stream has the limit of a result", () => {
  const [soFar, half] = [new SoFar(), 'a'.repeat(LIMITS.resultBytes / 2 + 1)]
  soFar.addText(half)
  expect(() => soFar.addText(half)).toThrow('over the limit')
})
