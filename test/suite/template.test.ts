import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Renderer } from '../../src/agent/transports/templates.js'
import { parseTemplate } from '../../src/suite/template/parse.js'
import { http, loadCustom, local } from '../support/custom-engine.js'

async function renderArg(arg, { values, kwargs, ...request } = {}) {
  const { errors, engine, renderer } = await loadCustom(local({ args: [arg] }, { kwargs }), request)
  return errors.length > 0 ? errors.join('\n') : renderer(values).visible(engine.transport.args[0])
}

test.each([
  ['${SET}/${SET}', 'one/one'],
  ['${SET:-other} ${UNSET:-other} ${EMPTY:-other} [${UNSET:-}]', 'one other other []'],
  ['${SET?needed} ${SET:?needed}', 'one one'],
  ['$SET $${SET} $$ $', '$SET ${SET} $$ $'],
  ['${NESTED}', '${SET} $& $1'],
  ['${case_id}', 'built-in'],
  ['${session_id:-new}', 'new'],
  ['${constructor:-none}', 'none'],
  ['${kwargs.mode} ${kwargs.other:-plain}', 'one-built-in plain'],
])('%s gives %s', async (arg, expected) => {
  const env = { SET: 'one', EMPTY: '', NESTED: '${SET} $& $1', case_id: 'environment' }
  expect(
    await renderArg(arg, { env, values: { case_id: 'built-in' }, kwargs: { mode: '${SET}-${case_id}' } }),
  ).toBe(expected)
})

test.each([
  ['${UNSET}', 'engine.custom.local.args[0] uses ${UNSET}, and that environment variable is not set'],
  ['${EMPTY}', 'is not set'],
  ['${UNSET?ask the owner}', 'needs ${UNSET}: ask the owner'],
  ['${input_fle}', 'Did you mean ${input_file}?'],
  ['${kwargs.mode}', 'does not declare'],
  ['${service_port}', 'needs engine.custom.service'],
  ['${OPEN', 'is not closed'],
  ['${A:-${B}}', 'is not a template'],
  ['${}', 'is not a template'],
])('%s is refused at load', async (arg, message) => {
  expect(await renderArg(arg, { env: { EMPTY: '' } })).toContain(message)
})

test('.env fills in what the environment lacks, and that of the skill wins', async () => {
  const files = { '.env': 'A=project\nB=project\nC=project\n', 'skill/.env': 'A=skill\nB=skill\nD=skill\n' }
  expect(await renderArg('${A} ${B} ${C} ${D}', { files, env: { A: 'own', D: '' } })).toBe(
    'own skill project skill',
  )
})

test.each([
  '\ufeffA=1\r\nB="2"\r\n',
  'A=1\n   \nB=2',
  'A=1\n  # a note\n\texport B=2\n',
  'export A = 1 # a note\nB=2\n# C=3',
  "A='1'\nstray words\nB=2\n",
])('the .env %j reads like a clean one', async (text) => {
  const { suite } = await loadCustom(local(), { files: { '.env': text } })
  expect(suite.env).toEqual({ HOME: expect.any(String), A: '1', B: '2' })
})

test('a request body has structure for a whole variable, at any depth, and text for the rest', async () => {
  const request_body = {
    deep: [{ all: '${messages}' }],
    text: '${messages_json}',
    mixed: '>${kwargs}',
    kwargs: '${kwargs}',
    turns: '${max_turns}',
    own: [1, true],
  }
  const { engine, renderer } = await loadCustom(http({ request_body }, { kwargs: { a: 'b' } }))
  const messages = [{ role: 'user', content: '"}\n\\ ${HOME}' }]
  expect(JSON.parse(renderer({ messages, max_turns: 3 }).json(engine.transport.body))).toEqual({
    deep: [{ all: messages }],
    text: JSON.stringify(messages),
    mixed: '>{"a":"b"}',
    kwargs: { a: 'b' },
    turns: '3',
    own: [1, true],
  })
})

test("a case's or an agent's text cannot change the structure of a URL", async () => {
  const url = '${kwargs.base}/${session_id}?q=${prompt}&v=1'
  const { engine, renderer } = await loadCustom(http({ url }, { kwargs: { base: 'http://127.0.0.1:1' } }))
  const sent = new URL(renderer({ session_id: 'a/b?c', prompt: 'x&v=2 #\n中%' }).url(engine.transport.url))
  expect(sent.pathname).toBe('/a/b%3Fc')
  expect([...sent.searchParams]).toEqual([
    ['q', 'x&v=2 #\n中%'],
    ['v', '1'],
  ])
})

const templateLike = fc
  .array(
    fc.oneof(
      fc.constantFrom('${', '$${', '}', '$', '$&', '$`', '${api_key}', '${prompt}', '${HOME}', '"', '\\'),
      fc.string({ maxLength: 3 }),
    ),
  )
  .map((pieces) => pieces.join(''))
const template = (source) => ({ parts: parseTemplate(source), field: 'field' })

test('inserted text is never expanded, directly, through a kwarg or in a body', () => {
  const config = { kwargs: { task: template('<${prompt}>') }, connection: {} }
  const property = fc.property(templateLike, templateLike, (prompt, case_id) => {
    const render = new Renderer(config, { prompt, case_id, api_key: 'leaked' })
    expect(render.text(template('${prompt}${case_id}|${kwargs.task}'))).toBe(
      `${prompt}${case_id}|<${prompt}>`,
    )
    const body = { list: [{ text: template('${prompt}') }, { text: template('${kwargs}') }] }
    expect(JSON.parse(render.json(body))).toEqual([prompt, { task: `<${prompt}>` }])
  })
  fc.assert(property, { seed: 7, numRuns: 500 })
})

test("an environment variable's value is never expanded", async () => {
  const property = fc.asyncProperty(templateLike, async (value) => {
    expect(await renderArg('${VALUE:-}{case_id}', { env: { VALUE: value } })).toBe(`${value}{case_id}`)
  })
  await fc.assert(property, { seed: 7, numRuns: 40 })
})

test('any text can be written as a literal', () => {
  const property = fc.property(templateLike, (text) => {
    expect(parseTemplate(text.replaceAll('${', () => '$${')).join('')).toBe(text)
  })
  fc.assert(property, { seed: 7, numRuns: 500 })
})
