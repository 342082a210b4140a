// Results of the libraries that the scripted model does not bring about.
import { expect, test } from 'vitest'
import { readGeneration } from '../../../src/engine/module/ai-sdk.js'
import { readGraphState } from '../../../src/engine/module/langgraph.js'
import { SoFar } from '../../../src/engine/module/so-far.js'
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

test('a generation that waits for approval is unfinished', () => {
  const content = [{ type: 'tool-call', toolName: 'refund' }, { type: 'tool-approval-request' }]
  expect(readGeneration({ steps: [{ content, finishReason: 'tool-calls' }] }).fault).toContain('approval')
})

test("a library's stream has the limit of a result", () => {
  const [soFar, half] = [new SoFar(), 'a'.repeat(LIMITS.resultBytes / 2 + 1)]
  soFar.addText(half)
  expect(() => soFar.addText(half)).toThrow('over the limit')
})
