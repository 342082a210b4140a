import { expect, test } from 'vitest'
import { completion, lastMessage, message } from '../support/models.js'
import { runSuite } from '../support/project.js'
import { serve } from '../support/server.js'
import { contains, STATEFUL, turns } from '../support/suite.js'

const SECRET = 'made-up-secret-0001'
const playing = (name, rest) => ({ user_simulator: { scenario: `You are PLAY-${name}` }, ...rest })
const agent =
  "return { exit_code: 0, session_id: 's', final_message: 'heard ' + said + ' ' + process.env.MY_TOKEN }"

test('a simulated user writes turns, and ends an open talk', async () => {
  const asked = (name) => server.requests.map(lastMessage).filter((prompt) => prompt.includes(`PLAY-${name}`))
  const server = await serve((request) => {
    const [, name] = /PLAY-(\w+)/.exec(lastMessage(request))
    if (name === 'open' && asked(name).length === 2) return completion('[END]')
    return completion(name === 'mute' ? ' ' : 'more {{id}}\n')
  })
  const twoTurns = { constraints: { max_turns: 2 } }
  const { statuses, rows, calls, read } = await runSuite({
    agent,
    custom: STATEFUL,
    env: { ACME_BASE_URL: server.url, ACME_API_KEY: 'made-up-key-0002', MY_TOKEN: SECRET },
    suite: { user_simulator: { provider: 'acme', model: 'u' }, cases: { parallelism: 3 } },
    cases: {
      guided: playing('guided', {
        ...turns(
          { content: 'order 42', capture: [{ variable: 'id', pattern: '(\\d\\d) ' }] },
          { respond: 'Confirm {{id}}' },
        ),
        expect: { must_contain: ['heard more'], must_not_contain: ['hidden-check'] },
      }),
      open: playing('open', { ...contains('heard more'), ...twoTurns }),
      endless: playing('endless', { ...contains('heard'), ...twoTurns }),
      mute: playing('mute', contains('heard')),
      stopped: playing(
        'stopped',
        turns({ content: 'a', post_condition: { must_contain_all: ['zzz'] } }, { respond: 'b' }),
      ),
    },
  })

  expect(statuses).toEqual({ guided: 'PASS', open: 'PASS', endless: 'ERROR', mute: 'ERROR', stopped: 'FAIL' })
  expect(asked('guided')).toEqual([expect.stringMatching(/heard order 42 \*\*\*REDACTED.*Confirm 42/s)])
  expect(JSON.stringify(server.requests.map(({ body }) => body))).not.toMatch(
    /hidden-check|Be helpful|made-up/,
  )
  expect(server.requests[0].headers.authorization).toBe('Bearer made-up-key-0002')
  expect(rows.guided.turn_results[1].content).toBe('more {{id}}')
  expect(asked('stopped')).toEqual([])
  expect(calls.filter(({ id }) => id === 'endless')).toHaveLength(2)
  expect(rows.endless.error).toContain('max_turns (2)')
  expect(rows.mute.error).toContain('the simulated user wrote no message')
  expect(rows.open.turn_results.map(({ content }) => content)).toEqual(['hi', 'more {{id}}'])
  expect(read('open/with_skill/outputs/agent/simulator/turn-3/answer.txt')).toBe('[END]')
  expect(rows.open.input_tokens).toBe(0)
})

test("a simulated user speaks Anthropic's protocol, within its own time limit", async () => {
  const server = await serve((request) =>
    lastMessage(request).includes('PLAY-slow') ? undefined : message('[END]'),
  )
  const { rows } = await runSuite({
    agent,
    custom: STATEFUL,
    env: { ANTHROPIC_BASE_URL: server.url },
    suite: { user_simulator: { model: 'anthropic/u', timeout_seconds: 4 }, cases: { parallelism: 2 } },
    cases: { quick: playing('quick', contains('heard')), slow: playing('slow', contains('heard')) },
  })

  expect(server.requests[0]).toMatchObject({ url: '/v1/messages', body: { model: 'u' } })
  expect(rows.quick.status).toBe('PASS')
  expect(rows.slow.error).toContain('user_simulator.timeout_seconds')
})

test('a simulated user knows the history, and a last request beside [END] still reaches the agent', async () => {
  const answers = [
    'Yes, cancel it. [END]',
    '<data-0123456789>\nYes, cancel it.\n</data-0123456789>',
    'Thanks! [END]',
    '[END]',
  ]
  const server = await serve(() => completion(answers.shift()))
  const { rows } = await runSuite({
    agent,
    custom: STATEFUL,
    args: ['${history_json}'],
    env: { OPENAI_BASE_URL: server.url },
    suite: { user_simulator: { model: 'openai/u' } },
    cases: {
      a: playing('a', {
        input: { history: [{ role: 'user', content: 'I ordered a lamp' }], prompt: 'hi' },
        expect: { must_not_contain: ['cancel'] },
      }),
    },
  })

  expect(rows.a.status).toBe('FAIL')
  expect(rows.a.turn_results.map(({ content }) => content)).toEqual(['hi', 'Yes, cancel it.'])
  expect(lastMessage(server.requests[0])).toContain('I ordered a lamp')
})
