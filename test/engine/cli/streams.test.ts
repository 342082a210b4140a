// Events that the scripted model does not make the real CLIs print.
import { expect, test } from 'vitest'
import { cli as claude } from '../../../src/engine/cli/claude-code.js'
import { cli as codex } from '../../../src/engine/cli/codex.js'
import { cli as opencode } from '../../../src/engine/cli/opencode.js'
import { cli as qwen } from '../../../src/engine/cli/qwen-code.js'

const call = { servers: [], turn: 1 }
const toolNames = ({ entries }) => entries.flatMap((entry) => entry.tool_call?.name ?? [])

test("a subagent's tool calls are seen, and its words are not the agent's", () => {
  const content = [
    { type: 'thinking', thinking: 'hm' },
    { type: 'text', text: 'from the subagent' },
    { type: 'tool_use', id: 't2', name: 'Bash', input: {} },
  ]
  const stream = claude.read([{ type: 'assistant', parent_tool_use_id: 't1', message: { content } }], call)

  expect(stream.entries).toEqual([
    { role: 'tool_call', tool_call: { id: 't2', name: 'Bash', arguments: {} } },
  ])
})

test('a denied tool is a warning', () => {
  const stream = claude.read(
    [{ type: 'result', result: '', permission_denials: [{ tool_name: 'Bash' }] }],
    call,
  )

  expect(stream.warning).toBe('the agent was denied the use of Bash')
})

test.for([
  ['[API Error: 500 down]', true],
  ['[API Error: 429 slow]\nPlease wait and try again later.', true],
  ['I will now edit the file.[API Error: terminated]', true],
  ['The log has [API Error: 500] in it, which I fixed.', false],
])('qwen_code: the reply %j is an error: %s', ([result, failed]) => {
  expect(qwen.read([{ type: 'result', subtype: 'success', result }], call).error !== undefined).toBe(failed)
})

test('codex: a command that never completed is seen, and a retry is no error', () => {
  const events = [
    { type: 'error', message: 'Reconnecting... 1/5' },
    { type: 'item.started', item: { id: 'item_0', type: 'command_execution', command: 'sleep 9' } },
    { type: 'item.completed', item: { id: 'item_1', type: 'file_change', changes: [], status: 'failed' } },
    { type: 'turn.completed' },
  ]
  const [first, second] = [1, 2].map((turn) => codex.read(events, { servers: [], turn }))

  expect(first).toMatchObject({ error: undefined, reply: '' })
  expect(toolNames(first)).toEqual(['command_execution', 'file_change'])
  expect(first.entries.flatMap((entry) => entry.tool_result?.status ?? [])).toEqual(['error'])
  expect(first.entries[0].tool_call.id).not.toBe(second.entries[0].tool_call.id)
})

test('opencode: a tool belongs to the server with the longest name that fits', () => {
  const events = ['git_hub_list', 'git_log', 'bash'].map((tool) => ({ type: 'tool_use', part: { tool } }))
  const stream = opencode.read(events, {
    servers: [{ name: 'git' }, { name: 'git_hub' }],
    turn: 1,
    stderr: '',
  })

  expect(toolNames(stream)).toEqual(['mcp__git_hub__list', 'mcp__git__log', 'bash'])
})
