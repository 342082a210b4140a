import { serve } from '../../support/server.js'

function asChat({ name, text, cut }, id) {
  const call = { index: 0, id: `call-${id}`, type: 'function', function: { name, arguments: '{"id":"7"}' } }
  const message = { role: 'assistant', ...(name ? { content: null, tool_calls: [call] } : { content: text }) }
  const finish_reason = name ? 'tool_calls' : cut ? 'length' : 'stop'
  const head = { id: `answer-${id}`, created: 1, model: 'shop' }
  const usage = { prompt_tokens: 10, completion_tokens: 3, total_tokens: 13 }
  return {
    whole: { ...head, object: 'chat.completion', choices: [{ index: 0, message, finish_reason }], usage },
    start: [{ ...head, choices: [{ index: 0, delta: message }] }],
    end: { ...head, choices: [{ index: 0, delta: {}, finish_reason }], usage },
  }
}

function asResponse({ name, text, cut }, id) {
  const status = cut ? 'incomplete' : 'completed'
  const item = name
    ? { type: 'function_call', call_id: `call-${id}`, name, arguments: '{"id":"7"}' }
    : { type: 'message', role: 'assistant', content: [{ type: 'output_text', text, annotations: [] }] }
  const response = {
    id: `answer-${id}`,
    model: 'shop',
    status,
    incomplete_details: cut ? { reason: 'max_output_tokens' } : null,
    output: [{ id: `item-${id}`, status, ...item }],
    usage: { input_tokens: 10, output_tokens: 3, total_tokens: 13 },
  }
  return {
    whole: response,
    start: [
      { type: 'response.created', response: { id: response.id } },
      ...(name ? [] : [{ type: 'response.output_text.delta', delta: text }]),
    ],
    end: { type: `response.${status}`, response },
  }
}

/**
 * A server for Chat Completions and Responses, whole or streamed. To a message `call NAME` it calls that tool for
 * order 7, and then says what it has been told so far. `cut` runs out of tokens. Each answer takes 10 tokens in and 3
 * out. After `and hang`, `and break` or `and stop`, the stream of its text does so before its last event. No
 * request is answered until `together` of them have come, which shows that so many attempts overlap.
 */
export function shopModel({ together = 1 } = {}) {
  let ids = 0
  const waiting = []
  return serve(async ({ body: { input, messages = input, stream }, response }) => {
    await new Promise((go) =>
      waiting.push(go) > together ? go() : waiting.length === together && waiting.map((each) => each()),
    )
    const textOf = ({ content }) =>
      typeof content === 'string' ? content : content.map((part) => part.text).join('')
    const asked = messages.filter(({ role }) => role === 'user').map(textOf)
    const name = messages.at(-1).role === 'user' && /^call (\w+)/.exec(asked.at(-1))?.[1]
    const answer = { name, text: `Heard: ${asked.join(', ')}.`, cut: asked.at(-1) === 'cut' }
    const { whole, start, end } = (input ? asResponse : asChat)(answer, ++ids)
    if (!stream) return whole
    const mishap = !name && /and (\w+)$/.exec(asked.at(-1))?.[1]
    const events = (...list) => list.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('')
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    response.write(events(...start), () => mishap === 'break' && response.socket.end())
    if (!mishap) response.end(`${events(end)}data: [DONE]\n\n`)
    if (mishap === 'stop') response.end()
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
    cut: rows.cut.error?.match(/the answer was cut off|response\.incomplete/)?.[0],
    tokens: turns.map((turn) => [turn.input_tokens, turn.output_tokens]),
    tools: turns.map(({ transcript }) => transcript.flatMap(({ tool_result }) => tool_result?.status ?? [])),
    order: turns[0].transcript.find(({ tool_result }) => tool_result)?.tool_result.content,
  }
}

export const SHOP_OUTCOME = {
  statuses: { talk: 'PASS', cut: 'ERROR' },
  cut: 'the answer was cut off',
  tokens: [
    [20, 6],
    [20, 6],
    [10, 3],
  ],
  tools: [['success'], ['error'], []],
  order: '$20',
}
