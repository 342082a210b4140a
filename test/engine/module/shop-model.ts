import { serve } from '../../support/server.js'

const usage = { prompt_tokens: 10, completion_tokens: 3, total_tokens: 13 }

/**
 * A Chat Completions server, whole or streamed. To a message `call NAME` it calls that tool for order 7, and then
 * says what it has been told so far. `cut` runs out of tokens. Each answer takes 10 tokens in and 3 out.
 */
export function shopModel() {
  let ids = 0
  return serve(({ body: { messages, stream }, response }) => {
    const text = ({ content }) =>
      typeof content === 'string' ? content : content.map((part) => part.text).join('')
    const asked = messages.filter(({ role }) => role === 'user').map(text)
    const name = messages.at(-1).role === 'user' && /^call (\w+)/.exec(asked.at(-1))?.[1]
    const call = {
      index: 0,
      id: `call-${++ids}`,
      type: 'function',
      function: { name, arguments: '{"id":"7"}' },
    }
    const message = name
      ? { role: 'assistant', content: null, tool_calls: [call] }
      : { role: 'assistant', content: `Heard: ${asked.join(', ')}.` }
    const finish_reason = name ? 'tool_calls' : asked.at(-1) === 'cut' ? 'length' : 'stop'
    const head = { id: `answer-${ids}`, created: 1, model: 'shop' }
    if (!stream) return { ...head, choices: [{ index: 0, message, finish_reason }], usage }
    const chunks = [
      { choices: [{ index: 0, delta: message }] },
      { choices: [{ index: 0, delta: {}, finish_reason }], usage },
    ]
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    response.end(
      `${chunks.map((chunk) => `data: ${JSON.stringify({ ...head, ...chunk })}\n\n`).join('')}data: [DONE]\n\n`,
    )
  })
}

const heard = 'Heard: call get_order, call refund, bye.'

/** Cases for an agent on that model whose `get_order` answers "$20" and whose `refund` throws. */
export const SHOP_CASES = {
  talk: {
    input: { turns: ['call get_order', 'call refund', 'bye'].map((content) => ({ content })) },
    expect: { must_contain: [heard] },
    judge: {
      type: 'rule_based',
      success: [
        { tool_called_in_turn: { turn: 1, name: 'get_order', args: { id: '7' } } },
        { tool_not_called_in_turn: { turn: 2, name: 'get_order' } },
        { tool_called_in_turn: { turn: 2, name: 'refund' } },
        { tool_not_called_in_turn: { turn: 3, name: 'refund' } },
      ],
    },
  },
  cut: { input: { prompt: 'cut' }, expect: { must_contain: ['Heard'] } },
}

/** What a run of those cases stored, to compare with `SHOP_OUTCOME`. */
export function shopOutcome({ statuses, rows, json }) {
  const { turns } = json('talk/with_skill/attempt.json')
  return {
    statuses,
    cut: rows.cut.error?.includes('the answer was cut off'),
    tokens: turns.map((turn) => [turn.input_tokens, turn.output_tokens]),
    tools: turns.map(({ transcript }) => transcript.flatMap(({ tool_result }) => tool_result?.status ?? [])),
    order: turns[0].transcript.find(({ tool_result }) => tool_result)?.tool_result.content,
  }
}

export const SHOP_OUTCOME = {
  statuses: { talk: 'PASS', cut: 'ERROR' },
  cut: true,
  tokens: [
    [20, 6],
    [20, 6],
    [10, 3],
  ],
  tools: [['success'], ['error'], []],
  order: '$20',
}
