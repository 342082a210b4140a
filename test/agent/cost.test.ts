import { expect, test } from 'vitest'
import { costOf } from '../../src/agent/cost.js'
import { decodeCompletion } from '../../src/agent/decoders/openai-chat.js'
import { fold } from '../../src/agent/fold.js'
import { SessionSpend } from '../../src/agent/spend.js'

const USED = { input_tokens: 1_000_000, output_tokens: 100_000 }
const price = { input: 1, output: 10 }
const model = 'gpt-4o-2024-08-06'

test.for([
  ["the engine's own figure", { ...USED, cost_usd: 7 }, { model, price }, 7],
  ["the suite's price", USED, { model, price }, 2],
  ['a price of nothing', USED, { model, price: { input: 0, output: 0 } }, 0],
  ['the table', USED, { model }, 3.5],
  ['the table, behind a gateway', USED, { model, baseUrl: 'http://127.0.0.1:1/v1' }, 3.5],
  ['the table, for the model that answered', { ...USED, model }, { model: 'alias' }, 3.5],
  [
    'the table, with cached input at its own price',
    { ...USED, cache_read_tokens: 1_000_000 },
    { model },
    2.25,
  ],
  ['nothing, for a model that the table lacks', USED, { model: 'm' }, undefined],
  ['nothing, for a provider that the table lacks', USED, { provider: 'acme', model }, undefined],
  ['nothing, with no tokens', { input_tokens: 0, output_tokens: 0 }, { model, price }, undefined],
  ['nothing, with half of the tokens', { output_tokens: 5 }, { model, price }, undefined],
  ['nothing, with counts that contradict', { ...USED, cache_read_tokens: 2_000_000 }, { model }, undefined],
])('cost is %s', async ([, result, connection, cost]) => {
  expect(await costOf(result, connection)).toBe(cost)
})

test("a turn's part of a session's totals, also from a version whose totals start again", () => {
  const secondTurn = (totals) => {
    const spend = new SessionSpend()
    spend.ofTurn({ input_tokens: 100 }, { input_tokens: 100, cost_usd: 1 })
    return spend.ofTurn({ input_tokens: 150 }, totals)
  }

  expect(secondTurn({ input_tokens: 400, cost_usd: 4 })).toEqual({ input_tokens: 300, cost_usd: 3 })
  expect(secondTurn({ input_tokens: 150, cost_usd: 1.5 })).toEqual({ input_tokens: 150, cost_usd: 1.5 })
})

const costOfEvents = (events, model) => costOf(fold(events, { warn() {} }), { model })

test('a cache write, a service tier and the figure of a gateway each change the cost', async () => {
  const cost = (model, usage, rest) =>
    costOfEvents(
      decodeCompletion({
        choices: [{ message: { content: 'a' } }],
        usage: { prompt_tokens: 100_000, completion_tokens: 9, ...usage },
        ...rest,
      }),
      model,
    )

  expect(await cost('gpt-5.6', { prompt_tokens_details: { cache_write_tokens: 90_000 } })).toBeGreaterThan(
    await cost('gpt-5.6'),
  )
  expect(await cost('o3', {}, { service_tier: 'flex' })).toBeLessThan(await cost('o3'))
  expect(await cost('o3', { cost: 0.0123 })).toBe(0.0123)
})

test('a total over several steps does not reach the price of one long request', async () => {
  const cost = (steps) =>
    costOfEvents(
      [
        { type: 'usage', of: 'turn', used: { input_tokens: 150_000 * steps, output_tokens: 0 } },
        { type: 'details', details: { steps } },
      ],
      'claude-sonnet-4-5',
    )

  expect(await cost(2)).toBeCloseTo(2 * (await cost(1)), 9)
})
