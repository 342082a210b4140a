// Feeds the template and result parsers for a while. FUZZ_SECONDS is for each test, and FUZZ_SEED repeats a run.
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { readPayload } from '../../src/agent/transports/payload.js'
import { describeConversation } from '../../src/report/conversation.js'
import { Redactor } from '../../src/run/redact.js'
import { parseTemplate, renderKnown } from '../../src/suite/template/parse.js'
import { ExecutionError } from '../../src/system/errors.js'

const seed = Number(process.env.FUZZ_SEED ?? Date.now())

function fuzz(arbitrary, check) {
  let runs = 0
  const counted = (value) => {
    runs++
    check(value)
  }
  const interruptAfterTimeLimit = Number(process.env.FUZZ_SECONDS ?? 20) * 1000
  fc.assert(fc.property(arbitrary, counted), {
    seed,
    numRuns: Number.MAX_SAFE_INTEGER,
    interruptAfterTimeLimit,
  })
  console.log(`${runs} inputs with seed ${seed}`)
}

const anyChar = fc.string({ unit: 'binary', minLength: 1, maxLength: 1 })
const templateText = fc.string({
  unit: fc.oneof(
    {
      weight: 9,
      arbitrary: fc.constantFrom('$', '${', '$${', '{', '}', ':-', '?', ':?', 'A', 'kwargs.', '\n', '$&'),
    },
    { weight: 1, arbitrary: anyChar },
  ),
  maxLength: 14,
})

test('a template is refused with a SyntaxError, or has only text and named references', () => {
  fuzz(templateText, (source) => {
    let parts = []
    try {
      parts = parseTemplate(source)
    } catch (error) {
      expect(error).toBeInstanceOf(SyntaxError)
      expect(source).toContain('${')
    }
    for (const part of parts) if (typeof part !== 'string') expect(source).toContain(`\${${part.name}`)
  })
})

test('escaped text comes back as it was, and an inserted value is never expanded', () => {
  fuzz(fc.tuple(templateText, templateText), ([literal, value]) => {
    const parts = parseTemplate(`\${A}${literal.replaceAll('${', () => '$${')}`)
    expect(renderKnown({ parts }, { A: value })).toBe(value + literal)
  })
})

const SECRET = 'made-up-0123456789'
const word = fc.oneof(
  fc.string(),
  fc.constantFrom(SECRET, `{"a": "${SECRET}"}`, '__proto__', 'constructor', ''),
)
const mostly = (arbitrary) =>
  fc.oneof({ weight: 15, arbitrary }, { weight: 1, arbitrary: fc.jsonValue({ maxDepth: 2 }) })
const some = (fields, requiredKeys = []) =>
  mostly(
    fc.record(Object.fromEntries(Object.entries(fields).map(([key, each]) => [key, mostly(each)])), {
      requiredKeys,
    }),
  )
const few = (item) => fc.array(item, { maxLength: 3 })
const data = fc.dictionary(word, fc.oneof(word, fc.jsonValue({ maxDepth: 1 })), { maxKeys: 2 })

const block = some(
  {
    type: fc.constantFrom('text', 'tool_use', 'tool_result', 'image'),
    text: word,
    id: word,
    name: word,
    input: data,
    tool_use_id: word,
    content: word,
  },
  ['type'],
)
const message = some(
  {
    role: fc.constantFrom('system', 'user', 'assistant', 'tool', 'error', 'tool_call', 'tool_result'),
    content: fc.oneof(word, few(block)),
    tool_call: some({ id: word, name: word, arguments: fc.oneof(data, word) }, ['name']),
    tool_result: some({ call_id: word, status: word, content: fc.oneof(word, data), duration_ms: fc.nat() }),
    tool_calls: few(
      some({ id: word, function: some({ name: word, arguments: word }, ['name']) }, ['function']),
    ),
  },
  ['role'],
)
const file = some({ name: word, path: word, url: word, content: word, content_base64: fc.base64String() }, [
  'name',
])
const result = some(
  {
    exit_code: fc.constantFrom(0, 0, 1),
    final_message: word,
    session_id: word,
    input_tokens: fc.nat(),
    transcript: few(message),
    artifacts: some({ logs: word, generated_files: few(word), files: few(file) }),
  },
  ['exit_code'],
).map((value) => JSON.stringify(value))
const damaged = fc
  .tuple(result, fc.nat(), fc.nat(5), fc.string({ maxLength: 2 }))
  .map(
    ([json, at, cut, added]) =>
      json.slice(0, at % json.length) + added + json.slice((at % json.length) + cut),
  )

test('a result is refused in our own words, or is one that can be masked and shown', () => {
  const redactor = new Redactor({ secrets: [SECRET], projectRoot: '/' })
  let accepted = 0
  fuzz(fc.oneof(result, result, damaged), (text) => {
    let parsed: ReturnType<typeof readPayload>
    try {
      parsed = readPayload(
        { transport: {} },
        { text, source: 'stdout', processExitCode: 0 },
        { messages: [] },
        () => {},
      )
    } catch (error) {
      expect(error).toBeInstanceOf(ExecutionError)
      expect(error.message).toMatch(/the result|the stdout/)
      expect(error.message).not.toMatch(/Cannot read|is not a function|is not iterable|Invalid (type|key)/)
      return
    }
    accepted++
    expect(Number.isInteger(parsed.exit_code)).toBe(true)
    if (parsed.exit_code === 0) expect(parsed.reply).toBeTypeOf('string')
    const turn = redactor.turn({
      turn_number: 1,
      messages: [],
      captures: {},
      response: parsed.reply,
      transcript: parsed.transcript,
    })
    expect(JSON.stringify(turn) + describeConversation([turn])).not.toContain(SECRET)
  })
  expect(accepted).toBeGreaterThan(0)
})
