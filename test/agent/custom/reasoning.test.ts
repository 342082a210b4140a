import { expect, test } from 'vitest'
import { withoutReasoning } from '../../../src/agent/reasoning.js'

const read = (reply) =>
  withoutReasoning({ exit_code: 0, reply, transcript: [{ role: 'assistant', content: reply }], excerpts: [] })

test.each([
  '<think>Paris, perhaps.</think>\nLyon',
  '\n<thinking>a</thinking> <think>b</think>Lyon',
  'Paris, perhaps.</think>Lyon',
  '<|channel|>analysis<|message|>Paris<|end|><|start|>assistant<|channel|>final<|message|>Lyon',
  '[THINK]Paris[/THINK]Lyon',
  'Paris, perhaps.\n</think>\n\nLyon',
])('%j is the reply Lyon', (text) => {
  expect(read(text)).toMatchObject({ reply: 'Lyon', transcript: [{ content: 'Lyon' }], fault: undefined })
})

test.each([
  'Models write <think>…</think> first.',
  'Close it:\n```\n</think>\n```',
  'End it with </think> or `</think>`.',
  ' spaced ',
  '',
])('%j stays', (text) => {
  expect(read(text)).toMatchObject({ reply: text, fault: undefined })
})

test.each(['<think>Paris, or', '<think>Paris</think>\n'])('%j is no reply', (text) => {
  expect(read(text)).toMatchObject({
    reply: '',
    fault: { message: expect.stringContaining('all reasoning') },
  })
})
