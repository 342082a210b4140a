// What the frameworks return that need a later Node, are very large, or start a CLI.
import { expect, test } from 'vitest'
import { SHOP_CASES, SHOP_OUTCOME, shopModel, shopOutcome } from '../agent/module/shop-model.js'
import { answerAsModel, USAGE } from '../engines/model.mjs'
import { serve } from '../support/server.js'
import { contains, turns } from '../support/suite.js'
import { asks, runAgents } from './stage.js'

const forEach = (names, cases) => Object.fromEntries(names.map((name) => [name, cases]))
const orders = { one: asks('call get_order', { tool_not_called: { name: 'get_order' } }) }

test.each([
  ['ai-sdk.mjs', ['whole', 'streamed', 'agent']],
  ['mastra.mjs', ['whole', 'streamed']],
])('what %s returns from %j gives each turn its own calls, tool errors and tokens', async (path, names) => {
  for (const run of Object.values(await runAgents(path, forEach(names, SHOP_CASES), await shopModel())))
    expect(shopOutcome(run), run.out).toEqual(SHOP_OUTCOME)
})

test('AI SDK 7: a call that waits for approval is ERROR, and one that was approved counts', async () => {
  const { waiting, ...approved } = await runAgents(
    'ai-sdk.mjs',
    forEach(['waiting', 'approved', 'approvedStream'], orders),
    await shopModel(),
  )

  expect(waiting.rows.one.error, waiting.out).toContain('approval')
  for (const { statuses, out } of Object.values(approved)) expect(statuses, out).toEqual({ one: 'FAIL' })
})

test('Mastra: only what the user gets is graded', async () => {
  const card = { one: { input: { prompt: 'card 4111' }, ...contains('card') } }
  const suites = {
    ...forEach(['redacted', 'redactedStream', 'blocked'], card),
    ...forEach(['waiting', 'waitingStream'], orders),
  }
  const { redacted, redactedStream, blocked, waiting, waitingStream } = await runAgents(
    'mastra.mjs',
    suites,
    await shopModel(),
  )

  for (const { rows, out } of [redacted, redactedStream])
    expect(rows.one, out).toMatchObject({ status: 'PASS', response: 'Heard: card [redacted].' })
  expect(blocked.rows.one.error).toContain('guard blocked the answer: off policy')
  for (const { rows } of [waiting, waitingStream]) expect(rows.one.error).toContain('approval')
})

test("LangChain: the retry middleware's last words are no reply", async () => {
  const cases = { one: { expect: { must_not_contain: ['password'] } } }
  const { down } = await runAgents('langchain.mjs', { down: cases }, {})

  expect(down.rows.one.error, down.out).toContain('the graph gave up: Model call failed after 2 attempts')
})

test("the Claude Agent SDK's query gives calls, each turn's own tokens, and its errors", async () => {
  const model = await serve((request) => void answerAsModel(request, String(request.raw), request.response))
  const writes = asks('[do:file] Write a note.', { tool_called: { name: 'Bash' } })
  const cases = {
    writes: { ...writes, expect: { ...writes.expect, files_exist: ['note.txt'] } },
    talk: { ...turns('one', 'two'), expect: { rules: [{ tool_not_called: { name: 'Bash' } }] } },
    denied: asks('[do:deny] Hello.', { tool_not_called: { name: 'Bash' } }),
  }
  const { streamed, gathered, limited } = await runAgents(
    'claude.mjs',
    { streamed: cases, gathered: { writes }, limited: { writes } },
    model,
  )
  const [first, second] = streamed.json('talk/with_skill/attempt.json').turns

  expect(streamed.statuses, streamed.out).toEqual({ writes: 'PASS', talk: 'PASS', denied: 'ERROR' })
  expect(streamed.rows.writes).toMatchObject({
    input_tokens: 2 * USAGE.input,
    output_tokens: 2 * USAGE.output,
  })
  expect([first.input_tokens, second.input_tokens]).toEqual([USAGE.input, USAGE.input])
  expect(second.cost_usd).toBeCloseTo(first.cost_usd, 9)
  expect(streamed.rows.denied.error).toMatch(/401|key/)
  expect(gathered.statuses).toEqual({ writes: 'PASS' })
  expect(limited.rows.writes.error).toMatch(/turns/)
})
