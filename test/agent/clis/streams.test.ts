// Events that the scripted model does not make the real CLIs print.
import { expect, test } from 'vitest'
import { decodeCodex } from '../../../src/agent/decoders/codex.js'
import { decodeOpencode } from '../../../src/agent/decoders/opencode.js'
import { decodeQwenCode, decodeStreamJson } from '../../../src/agent/decoders/stream-json.js'
import { fold } from '../../../src/agent/fold.js'

const call = { servers: [], turn: 1 }
const [readCodex, readOpencode, readQwenCode, readStreamJson] = [
  decodeCodex,
  decodeOpencode,
  decodeQwenCode,
  decodeStreamJson,
].map((decode) => (lines, context) => {
  const warnings = []
  const result = fold(decode(lines, context), { warn: (message) => warnings.push(message) })
  return { ...result, entries: result.transcript, error: result.fault?.message, warnings }
})
const toolNames = ({ entries }) => entries.flatMap((entry) => entry.tool_call?.name ?? [])

test("a subagent's tool calls are seen, and its words are not the agent's", () => {
  const content = [
    { type: 'thinking', thinking: 'hm' },
    { type: 'text', text: 'from the subagent' },
    { type: 'tool_use', id: 't2', name: 'Bash', input: {} },
  ]
  const stream = readStreamJson([{ type: 'assistant', parent_tool_use_id: 't1', message: { content } }], call)

  expect(stream.entries).toEqual([
    { role: 'tool_call', tool_call: { id: 't2', name: 'Bash', arguments: {} } },
  ])
})

test('a denied tool is a warning', () => {
  const stream = readStreamJson(
    [{ type: 'result', result: '', permission_denials: [{ tool_name: 'Bash' }] }],
    call,
  )

  expect(stream.warnings).toEqual(['the agent was denied the use of Bash'])
})

test.for([
  ['[API Error: 500 down]', true],
  ['[API Error: 429 slow]\nPlease wait and try again later.', true],
  ['I will now edit the file.[API Error: terminated]', true],
  ['The log has [API Error: 500] in it, which I fixed.', false],
])('qwen_code: the reply %j is an error: %s', ([result, failed]) => {
  expect(readQwenCode([{ type: 'result', subtype: 'success', result }], call).error !== undefined).toBe(
    failed,
  )
})

test('codex: a command that never completed is seen, and a retry is no error', () => {
  const events = [
    { type: 'error', message: 'Reconnecting... 1/5' },
    { type: 'item.started', item: { id: 'item_0', type: 'command_execution', command: 'sleep 9' } },
    { type: 'item.completed', item: { id: 'item_1', type: 'file_change', changes: [], status: 'failed' } },
    { type: 'turn.completed' },
  ]
  const [first, second] = [1, 2].map((turn) => readCodex(events, { servers: [], turn }))

  expect(first).toMatchObject({ error: undefined, reply: '' })
  expect(toolNames(first)).toEqual(['command_execution', 'file_change'])
  expect(first.entries.flatMap((entry) => entry.tool_result?.status ?? [])).toEqual(['error'])
  expect(first.entries[0].tool_call.id).not.toBe(second.entries[0].tool_call.id)
})

test('opencode: a tool belongs to the server with the longest name that fits', () => {
  const events = ['git_hub_list', 'git_log', 'bash'].map((tool) => ({ type: 'tool_use', part: { tool } }))
  const stream = readOpencode(events, {
    servers: ['git', 'git_hub'],
    turn: 1,
    stderr: '',
  })

  expect(toolNames(stream)).toEqual(['mcp__git_hub__list', 'mcp__git__log', 'bash'])
})

test('qwen_code: the call inside tool_call counts, under the name that was run', () => {
  const input = { name: 'MCP__shop__Refund', arguments: '{"id":"1"}' }
  const { entries } = readQwenCode([
    { type: 'system', subtype: 'init', tools: ['mcp__shop__refund'] },
    { type: 'assistant', message: { content: [{ type: 'tool_use', id: 'c', name: 'tool_call', input }] } },
  ])

  expect(entries).toEqual([
    { role: 'tool_call', tool_call: { id: 'c', name: 'mcp__shop__refund', arguments: { id: '1' } } },
  ])
})

test.for([
  [2, false],
  [3, true],
])('qwen_code: an answer that it continued %i times is an error: %s', ([times, failed]) => {
  const continued = { type: 'system', subtype: 'retry', data: { preserveText: true } }
  const events = [
    continued,
    { type: 'user' },
    ...Array(times).fill(continued),
    { type: 'result', result: 'ha' },
  ]
  expect(readQwenCode(events, call).error !== undefined).toBe(failed)
})

test("claude_code: subagents' tokens count, and its cost does unless it is a guess", () => {
  const totalsWith = (costBasis) => {
    const model = { inputTokens: 60, cacheReadInputTokens: 40, outputTokens: 10, costBasis }
    return readStreamJson(
      [{ type: 'result', total_cost_usd: 0.5, modelUsage: { big: model, small: model } }],
      call,
    )
  }

  expect(totalsWith('list')).toMatchObject({ input_tokens: 200, output_tokens: 20, cost_usd: 0.5 })
  expect(totalsWith('unknown').cost_usd).toBeUndefined()
})

test('a subagent whose calls are not printed leaves the transcript incomplete', () => {
  const spawned = { type: 'item.completed', item: { id: 'i', type: 'collab_tool_call', tool: 'spawn_agent' } }

  expect(readCodex([spawned], call).omitsCalls).toBe(true)
  expect(
    readOpencode([{ type: 'tool_use', part: { tool: 'task' } }], { ...call, stderr: '' }).omitsCalls,
  ).toBe(true)
})

test.for([
  ['max_tokens', 'the answer was cut off at its limit of tokens'],
  ['tool_use', undefined],
])('a result with no stop reason, after a message with %s, has the error %s', ([stop_reason, reason]) => {
  const events = [
    { type: 'assistant', message: { stop_reason } },
    { type: 'result', result: 'The first ha' },
  ]
  expect(readStreamJson(events, call).error).toBe(reason)
})
