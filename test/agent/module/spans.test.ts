// Spans that the real frameworks do not emit on the scripted model.
import { createRequire } from 'node:module'
import { expect, test } from 'vitest'
import { withSpans } from '../../../src/agent/decoders/spans.js'
import { fold } from '../../../src/agent/fold.js'
import { runSuite } from '../../support/project.js'
import { rules } from '../../support/suite.js'

const span = (id, attributes, more) => ({ id, name: id, attributes, ended: true, ...more })
const usage = { 'gen_ai.usage.input_tokens': 10, 'gen_ai.usage.output_tokens': 3 }
const model = (id, attributes, more) =>
  span(id, { 'gen_ai.operation.name': 'chat', ...usage, ...attributes }, more)
const tool = (name, more) =>
  span(name, { 'gen_ai.tool.name': name, 'gen_ai.tool.call.arguments': '{"id":"7"}' }, more)
const asking = { 'gen_ai.response.finish_reasons': ['tool_calls'] }

function read(spans, returned = []) {
  const result = fold(withSpans([...returned, { type: 'end', reply: 'ok' }], spans), { warn() {} })
  return { ...result, calls: result.transcript.flatMap(({ tool_call }) => tool_call?.name ?? []) }
}

test("an agent's span and a client's twin add no tokens, and a model inside a tool does", () => {
  const agent = span('agent', { 'gen_ai.operation.name': 'invoke_agent', ...usage })
  const spans = [
    agent,
    model('a', {}, { parent: 'agent' }),
    model('twin', {}, { parent: 'a' }),
    tool('ask', { parent: 'a' }),
    model('b', {}, { parent: 'ask' }),
  ]
  expect(read(spans)).toMatchObject({ input_tokens: 20, calls: ['ask'], omitsCalls: false })
})

test("a call that the agent's own loop runs is seen in the model's span", () => {
  const messages = JSON.stringify([
    { parts: [{ type: 'tool_call', id: 'c', name: 'refund', arguments: {} }] },
  ])
  expect(read([model('a', { ...asking, 'gen_ai.output.messages': messages })])).toMatchObject({
    calls: ['refund'],
    omitsCalls: false,
  })
})

test.each([
  ['no span of a model', [tool('look')], ['look']],
  ['a request for a tool that no span names', [model('a', asking)], []],
  ['a tool outside any attempt', [model('a'), tool('look', { stray: true })], []],
])('with %s, calls may be missing', (_, spans, calls) => {
  expect(read(spans)).toMatchObject({ omitsCalls: true, calls })
})

test('a model with no count of its tokens leaves them partial, and its calls known', () => {
  const uncounted = span('b', { 'openinference.span.kind': 'LLM' })
  expect(read([model('a'), uncounted])).toMatchObject({ omitsTokens: true, omitsCalls: false })
})

test('what the result and the spans both show counts once, and the spans fill its gaps', () => {
  const used = { input_tokens: 10, output_tokens: 3 }
  const returned = [
    { type: 'tool_call', call: { id: 'c', name: 'ask', arguments: { id: '7' } } },
    { type: 'usage', of: 'request', used },
    { type: 'usage', of: 'turn', used },
    { type: 'gap', why: 'a subagent', lacks: ['calls'] },
  ]
  expect(read([model('a'), tool('ask'), model('b'), tool('refund')], returned)).toMatchObject({
    calls: ['ask', 'refund'],
    input_tokens: 20,
    omitsCalls: false,
  })
  expect(read([model('a'), tool('ask')], returned)).toMatchObject({
    calls: ['ask'],
    input_tokens: 10,
    omitsCalls: true,
  })
})

const AGENT = `import { trace } from '@opentelemetry/api'
import { BasicTracerProvider, ParentBasedSampler, AlwaysOffSampler } from '@opentelemetry/sdk-trace-base'
trace.setGlobalTracerProvider(new BasicTracerProvider({ sampler: new ParentBasedSampler({ root: new AlwaysOffSampler() }) }))
const emit = (attributes) => trace.getTracer('shop').startSpan('span', { attributes }).end()
export default ({ case_id }) => {
  if (case_id !== 'silent') emit({ 'gen_ai.operation.name': 'chat' })
  if (['refunds', 'throws'].includes(case_id)) emit({ 'gen_ai.tool.name': 'refund' })
  if (case_id === 'throws') throw new Error('down')
  return { final_message: 'done' }
}`

test("the team's own provider is listened to, and the calls before a throw are kept", async () => {
  const ids = ['idle', 'refunds', 'silent', 'throws']
  const { statuses, json, out } = await runSuite({
    custom: { transport: 'module', module: { path: 'agent.mjs', traces: true }, local: undefined },
    files: {
      'agent.mjs': AGENT.replace(/'(@opentelemetry\/.*)'/g, (_, name) =>
        JSON.stringify(createRequire(import.meta.url).resolve(name)),
      ),
    },
    cases: Object.fromEntries(ids.map((id) => [id, rules([{ tool_not_called: { name: 'refund' } }])])),
  })
  const roles = (id) => json(`${id}/with_skill/attempt.json`).turns[0].transcript.map(({ role }) => role)

  expect(statuses, out).toEqual({ idle: 'PASS', refunds: 'FAIL', silent: 'ERROR', throws: 'ERROR' })
  for (const id of ['refunds', 'throws'])
    expect(roles(id)).toEqual(['user', 'tool_call', 'tool_result', 'assistant'])
})

test('Python without the package names it', async () => {
  const { rows } = await runSuite({
    custom: { transport: 'module', module: { path: 'agent.py', traces: true }, local: undefined },
    files: { 'agent.py': 'import sys\nsys.modules["opentelemetry"] = None\ndef main(turn): return "done"\n' },
    cases: { a: rules([{ tool_not_called: { name: 'refund' } }]) },
  })

  expect(rows.a.error).toContain('module.traces needs the package opentelemetry-sdk')
})
