// Streams whose connection does not end as it should.
import { expect, test } from 'vitest'
import { runSuite } from '../../support/project.js'
import { serve } from '../../support/server.js'
import { contains } from '../../support/suite.js'

const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] })

const FORMATS = {
  paths: {
    custom: { http: { response: { reply: '$.text', tool_calls: '$.call' } } },
    answer: [{ call: { name: 'look' } }, { text: 'half' }],
  },
  openai_chat: {
    custom: { response_format: 'openai_chat' },
    answer: [
      chunk({ tool_calls: [{ id: 'c', function: { name: 'look' } }] }, 'tool_calls'),
      chunk({ content: 'half' }),
    ],
    finish: chunk({}, 'stop'),
  },
  ai_sdk: {
    custom: { response_format: 'ai_sdk' },
    answer: [
      { type: 'finish' },
      { type: 'tool-input-available', toolCallId: 'c', toolName: 'look' },
      { type: 'text-delta', delta: 'half' },
    ],
    finish: { type: 'finish' },
  },
}

test.for(Object.keys(FORMATS))(
  '%s: a stream is whole by its events, and keeps what had come when it is not',
  async (format) => {
    const { custom, answer, finish } = FORMATS[format]
    const done = [...(finish ? [finish] : []), '[DONE]']
    const endings = {
      done,
      'done-cut': done,
      cut: [],
      'close-cut': [],
      silent: [],
      ...(finish && { finish: [finish] }),
    }
    const { url } = await serve(({ headers: { 'x-case': id }, response }) => {
      const events = [...answer, ...endings[id]].map(
        (event) => `data: ${event.length ? event : JSON.stringify(event)}\n\n`,
      )
      response.writeHead(200, {
        'content-type': 'text/event-stream',
        ...(id === 'close-cut' && { connection: 'close' }),
      })
      response.write(events.join(''), () => id.endsWith('cut') && response.socket.end())
    })
    const cases = Object.fromEntries(Object.keys(endings).map((id) => [id, contains('half')]))
    cases.silent.constraints = { timeout_seconds: 4 }

    const { statuses, rows, json, read, result, out } = await runSuite({
      url,
      custom: { ...custom, http: { ...custom.http, headers: { 'x-case': '${case_id}' } } },
      suite: { cases: { parallelism: 6 } },
      cases,
    })

    const broken = { cut: 'ERROR', 'close-cut': 'ERROR', silent: 'ERROR' }
    expect(statuses, out).toEqual({
      done: 'PASS',
      'done-cut': 'PASS',
      ...broken,
      ...(finish && { finish: 'PASS' }),
    })
    expect(rows.silent.error).toContain('timed out after 4 s')
    expect(JSON.stringify(result.warnings ?? []).includes('stays open')).toBe(Boolean(finish))
    for (const id of Object.keys(broken)) {
      const [{ response, transcript }] = json(`${id}/with_skill/attempt.json`).turns
      expect([response, transcript[1].tool_call.name]).toEqual(['half', 'look'])
      expect(read(`${id}/with_skill/outputs/agent/run/response.txt`)).toContain('half')
    }
    expect(json('silent/with_skill/outputs/agent/run/session-result.json')).toMatchObject({
      exit_code: 124,
      final_message: 'half',
    })
  },
)
