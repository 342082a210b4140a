// A real model as the agent, the judge and the simulated user. It is far too small to judge well, so what is tested is
// the protocol, and that calibrate shows it to be a poor judge.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createServer } from 'node:net'
import { beforeAll, expect, test } from 'vitest'
import { readAnswer } from '../../src/grade/judge/answer.js'
import { chatEngine, PNG } from '../support/models.js'
import { createProject, waitFor } from '../support/project.js'
import { serve } from '../support/server.js'
import { suiteFiles } from '../support/suite.js'

const CACHE = process.env.MODEL_CACHE
const CONTEXT_TOKENS = 2048
let address = ''

beforeAll(async () => {
  const probe = createServer().listen(0, '127.0.0.1')
  await once(probe, 'listening')
  const { port } = probe.address()
  await once(probe.close(), 'close')
  address = `http://127.0.0.1:${port}`
  const flags = `--host 127.0.0.1 --port ${port} --threads 1 --parallel 1 --ctx-size ${CONTEXT_TOKENS} --seed 1 --cache-ram 0 --offline`
  const server = spawn(
    `${CACHE}/env/bin/llama-server`,
    ['--model', `${CACHE}/model.gguf`, ...flags.split(' ')],
    {
      env: { MKL_NUM_THREADS: '1', OMP_NUM_THREADS: '1' },
      stdio: 'ignore',
    },
  )
  await waitFor(async () => expect((await fetch(`${address}/health`)).ok).toBe(true), 240_000).catch(
    (error) => {
      server.kill()
      throw error
    },
  )
  return () => void server.kill()
})

async function complete(body) {
  const response = await fetch(`${address}/v1/chat/completions`, {
    method: 'POST',
    body: JSON.stringify(body),
  })
  return { status: response.status, answer: await response.json() }
}

/** A project whose models are reached through a relay, which keeps each exchange. */
async function projectWith(cases, files, afterEach = () => {}) {
  const exchanges = []
  const { url } = await serve(async ({ body, response }) => {
    const { status, answer } = await complete(body)
    exchanges.push({ body, status, answer })
    await afterEach(body)
    response.statusCode = status
    return answer
  })
  const suite = {
    judge: { engine: chatEngine(url) },
    user_simulator: { provider: 'openai', model: 'm' },
    cases: { defaults: { timeout_seconds: 900 } },
  }
  const all = suiteFiles({ cases, suite, files })
  all['evals/eval.yaml'].engine = chatEngine(url, { kwargs: { temperature: 0, max_tokens: 200 } })
  const project = createProject(all)
  project.env.OPENAI_BASE_URL = `${url}/v1`
  return { project, exchanges }
}

const judged = (...criteria) => ({ judge: { type: 'agent_judge', criteria } })
const tokensOf = (exchanges) => exchanges.reduce((sum, { answer }) => sum + answer.usage.total_tokens, 0)
const asks =
  (start) =>
  ({ body }) =>
    JSON.stringify(body.messages.at(-1).content).includes(start)

test('it plays the agent, the user and the judge, and each has its own tokens', async () => {
  const tone = { name: 'tone', text: 'Is warm', scale: { 1: 'curt', 5: 'warm' } }
  const { project, exchanges } = await projectWith({
    capital: {
      user_simulator: { scenario: 'You are planning a trip.' },
      input: {
        turns: [{ content: 'What is the capital of France?' }, { respond: 'Say thank you in three words.' }],
      },
      ...judged('Names Paris', tone),
    },
  })
  const { json, out } = await project.run()
  const { status, turns, assertions, usage, judge_usage, simulator_usage } = json(
    'capital/with_skill/attempt.json',
  )
  const [ofJudge, ofUser] = [
    exchanges.filter(asks('You are the judge')),
    exchanges.filter(asks('You play a person')),
  ]
  console.log(
    JSON.stringify(
      { turns: turns.map(({ messages, response }) => [messages, response]), assertions },
      null,
      1,
    ),
  )

  expect(['PASS', 'FAIL'], out).toContain(status)
  expect(turns[0].response).toContain('Paris')
  expect([1, 2, 3, 4, 5]).toContain(assertions[1].scores.tone)
  expect([usage, judge_usage, simulator_usage].map((each) => each.input_tokens + each.output_tokens)).toEqual(
    [tokensOf(exchanges) - tokensOf(ofJudge) - tokensOf(ofUser), tokensOf(ofJudge), tokensOf(ofUser)],
  )
})

test('a prompt over the context is an error, and an image that it cannot see is named as unseen', async () => {
  const ask = { prompt: 'What is the capital of France?' }
  const withFile = (path) => ({
    input: ask,
    judge: { ...judged('Names Paris').judge, context: { attachments: [{ path }] } },
  })
  const { project, exchanges } = await projectWith(
    { long: withFile('evals/long.txt'), image: withFile('evals/map.png') },
    { 'evals/long.txt': 'Paris is a city. '.repeat(CONTEXT_TOKENS), 'evals/map.png': PNG },
  )
  const { rows } = await project.run()
  const last = exchanges.at(-1)
  console.log(
    rows.long.error,
    rows.image.status,
    rows.image.error,
    exchanges.map(({ status }) => status),
  )

  expect(rows.long).toMatchObject({ status: 'ERROR', error: expect.stringMatching(/context size/) })
  expect(last.status).toBe(200)
  expect(last.body.response_format).toBeDefined()
  expect(last.body.messages[0].content).toMatch(/What you are not shown.*map\.png/s)
})

test('50 answers are well formed with the schema, and calibrate finds it a poor judge', async () => {
  const forms = ['It is _.', '_.', 'The capital is _.', 'That would be _.', 'I believe it is _.']
  const wrong = ['Rome', 'Lyon', 'Berlin', 'Madrid', 'Oslo']
  const right = ['Paris', 'Paris, of course', 'the city of Paris', 'Paris, on the Seine', 'surely Paris']
  const rows = forms.flatMap((form) =>
    [...right, ...wrong].map((city) => ({
      case_id: 'a',
      reply: form.replace('_', city),
      passed: right.includes(city),
    })),
  )
  let malformedWithout = 0
  async function askWithoutSchema({ response_format, ...body }) {
    const { answer } = await complete({ ...body, max_tokens: 200 })
    if (readAnswer(answer.choices[0].message.content, [{}]).faults) malformedWithout++
  }
  const { project, exchanges } = await projectWith(
    {
      a: { input: { prompt: 'What is the capital of France?' }, ...judged('Says that the capital is Paris') },
    },
    { 'labels.json': rows },
    process.env.WITHOUT_SCHEMA ? askWithoutSchema : undefined,
  )
  const { code, stdout } = await project.evalcase(
    'calibrate --labels labels.json --min-agreement 0.9 --format json'.split(' '),
  )
  const { disagreements, unjudged, ...found } = JSON.parse(stdout)
  console.log(
    found,
    disagreements.slice(0, 3).map(({ criteria }) => criteria),
    unjudged,
  )
  if (process.env.WITHOUT_SCHEMA)
    console.log(`Without the schema, ${malformedWithout} of 50 answers were malformed.`)

  // A malformed answer would have been sent back, which makes a further call.
  expect([exchanges.length, found.n, found.errors]).toEqual([50, 50, 0])
  expect(found.usage.input_tokens + found.usage.output_tokens).toBe(tokensOf(exchanges))
  expect(found.kappa).toBeLessThan(0.6)
  expect(code).toBe(1)
})
