import fs from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { runSuite } from '../support/project.js'
import { serve } from '../support/server.js'
import { contains } from '../support/suite.js'

/** An agent whose handler also gets how many times it has been called for the case and variant. */
async function countingAgent(handler) {
  const times = {}
  const { url } = await serve(({ body, response }) => {
    const key = `${body.case_id}${body.variant === 'with_skill' ? '' : ' baseline'}`
    times[key] = [...(times[key] ?? []), performance.now()]
    return handler({ ...body, id: body.case_id, nth: times[key].length, response })
  })
  return {
    url,
    times,
    counts: () => Object.fromEntries(Object.entries(times).map(([id, all]) => [id, all.length])),
  }
}

const busy = (response, seconds) => void response.writeHead(503, { 'retry-after': seconds }).end('slow down')

test('only an error is retried, after Retry-After, and every attempt keeps its evidence', async () => {
  const agent = await countingAgent(({ id, nth, response }) => {
    if (id === 'hopeless') return busy(response, 0)
    if (id === 'patient' && nth === 1) return busy(response, 3)
    return id === 'slow' ? undefined : 'hi'
  })
  const { statuses, json, folder, out } = await runSuite({
    url: agent.url,
    suite: { cases: { parallelism: 5, retry_policy: { max_retries: 2, retry_on: ['error'] } } },
    cases: {
      hopeless: contains('hi'),
      patient: contains('hi'),
      wrong: contains('bye'),
      slow: { ...contains('hi'), constraints: { timeout_seconds: 3 } },
      unloadable: { expect: { must_contian: ['hi'] } },
    },
  })

  expect(statuses).toEqual({
    hopeless: 'ERROR',
    patient: 'PASS',
    wrong: 'FAIL',
    slow: 'ERROR',
    unloadable: 'ERROR',
  })
  expect(agent.counts()).toEqual({ hopeless: 3, patient: 2, wrong: 1, slow: 1 })
  expect(agent.times.patient[1] - agent.times.patient[0]).toBeGreaterThan(2900)
  expect(fs.readdirSync(`${folder}/hopeless/with_skill`)).toEqual([
    'attempt.json',
    'outputs',
    'retry-1',
    'retry-2',
  ])
  expect(json('patient/with_skill/retry-1/attempt.json')).toMatchObject({
    status: 'ERROR',
    error: { message: expect.stringContaining('slow down') },
  })
  expect(json('patient/with_skill/attempt.json').retries).toBe(1)
  expect(out).toContain('retried 2 times')
})

test('when a judge breaks, only the judge runs again', async () => {
  const agent = await countingAgent(() => 'hi')
  const { statuses, result } = await runSuite({
    url: agent.url,
    suite: { cases: { retry_policy: { max_retries: 1 } } },
    files: { 'evals/judge.sh': '[ -e tried ] && exit 0; touch tried; sleep 60' },
    cases: { a: { judge: { type: 'script', script_path: 'evals/judge.sh', timeout_seconds: 3 } } },
  })

  expect([statuses, agent.counts()]).toEqual([{ a: 'PASS' }, { a: 1 }])
  expect(result.warnings.map(({ message }) => message).join()).toContain('a judge was run again')
})

test('parallelism is reached and never passed, variants and trials included', async () => {
  let [inFlight, most] = [0, 0]
  const workspaces = new Set()
  const { url } = await countingAgent(async ({ workspace }) => {
    workspaces.add(workspace)
    most = Math.max(most, ++inFlight)
    while (most < 3) await sleep(10)
    await sleep(50)
    inFlight--
    return 'hi'
  })
  const { code } = await runSuite({
    url,
    flags: ['--baseline', '--trials', '2', '--parallelism', '3'],
    cases: { a: contains('hi'), b: contains('hi'), c: contains('hi') },
  })

  expect([code, most, workspaces.size]).toEqual([0, 3, 12])
})

test('trials are weighed against min_pass_rate, with errors apart from failures', async () => {
  const outcomes = { strict: 'PPPF', lenient: 'FPPP', doubtful: 'PPEF', beyond: 'PEFF', sure: 'EPPP' }
  const { url } = await countingAgent(
    ({ id, nth }) => ({ P: 'hi', F: 'no', E: { exit_code: 1 } })[outcomes[id][nth - 1]],
  )
  const cases = Object.fromEntries(Object.keys(outcomes).map((id) => [id, contains('hi')]))
  const { statuses, rows, out, json } = await runSuite({
    url,
    suite: { cases: { defaults: { trials: 4, min_pass_rate: 0.75 } } },
    cases: { ...cases, strict: { ...contains('hi'), constraints: { min_pass_rate: 1 } } },
  })

  expect(statuses).toEqual({
    strict: 'FAIL',
    lenient: 'PASS',
    doubtful: 'ERROR',
    beyond: 'FAIL',
    sure: 'PASS',
  })
  expect(rows.doubtful.trials.map(({ status }) => status)).toEqual(['PASS', 'PASS', 'ERROR', 'FAIL'])
  expect(rows.strict).toMatchObject({ response: 'no', evidence: 'strict/with_skill/trial-4' })
  expect(json('strict/with_skill/trial-4/attempt.json')).toMatchObject({ trial: 4, status: 'FAIL' })
  expect(out).toContain('3/4')
})

test('a baseline runs without the skill and never fails a test, and a skipped case calls nothing', async () => {
  const agent = await countingAgent(({ id, workspace }) => {
    const hasSkill = fs.existsSync(`${workspace}/SKILL.md`)
    if (id === 'fragile' && !hasSkill) return { exit_code: 1 }
    const usage = { duration_ms: hasSkill ? 3000 : 1000, input_tokens: hasSkill ? 30 : 10, output_tokens: 5 }
    return { exit_code: 0, final_message: hasSkill || id === 'easy' ? 'hi' : 'no', ...usage }
  })
  const { code, result, json } = await runSuite({
    url: agent.url,
    suite: { benchmark: { enabled: true } },
    cases: {
      helped: { title: 'Greets', ...contains('hi') },
      easy: contains('hi'),
      fragile: contains('hi'),
      later: { skip: 'not ready', ...contains('hi') },
    },
  })
  const { runs, run_summary } = json('benchmark.json')

  expect(code).toBe(0)
  expect(result.case_results.map((row) => `${row.case_id} ${row.configuration} ${row.status}`)).toEqual([
    'helped with_skill PASS',
    'helped without_skill FAIL',
    'easy with_skill PASS',
    'easy without_skill PASS',
    'fragile with_skill PASS',
    'fragile without_skill ERROR',
    'later with_skill SKIP',
  ])
  expect(agent.counts().later).toBeUndefined()
  expect(json('later/with_skill/attempt.json').skip_reason).toBe('not ready')
  expect(result).toMatchObject({ format_version: 1, complete: true, engine_name: 'stub', total_tokens: 135 })
  expect(Object.keys(result.skill_files)).toEqual(['SKILL.md', 'agent.mjs'])
  expect(result.case_results[0]).toMatchObject({ title: 'Greets', prompt: 'hi', duration_ms: 3000, turns: 1 })
  expect(result.case_results[5].grading).toBeNull()
  expect(json('helped/without_skill/grading.json')).toMatchObject({
    expectations: [{ text: 'expect.must_contain', passed: false, evidence: expect.stringContaining('"hi"') }],
    summary: { passed: 0, failed: 1, total: 1, pass_rate: 0 },
  })
  expect(runs[0]).toMatchObject({
    eval_name: 'Greets',
    run_number: 1,
    result: { time_seconds: 3, tokens: 35 },
  })
  expect(run_summary).toMatchObject({
    without_skill: { pass_rate: { mean: 0.5, stddev: 0.5, min: 0, max: 1 } },
    delta: { pass_rate: '+0.50', time_seconds: '+2.0', tokens: '+20.0' },
    errors: 1,
  })
})

test('--no-delete keeps the workspace and says where it is', async () => {
  const { json, out } = await runSuite({
    agent: "fs.writeFileSync('made.txt', 'kept'); return 'no'",
    flags: ['--no-delete'],
    cases: { a: contains('hi') },
  })
  const { workspace } = json('a/with_skill/attempt.json')

  expect(fs.readFileSync(`${workspace}/made.txt`, 'utf8')).toBe('kept')
  expect(out).toContain(workspace)
})

test('transcripts that together exceed the heap do not stay in memory', async () => {
  const content = 'x'.repeat(4_000_000)
  const { url } = await serve(() => ({
    exit_code: 0,
    final_message: 'hi',
    transcript: [{ role: 'tool_result', tool_result: { content } }],
  }))
  const ids = Array.from({ length: 40 }, (_, index) => `case-${index}`)
  const { code, result } = await runSuite({
    url,
    env: { NODE_OPTIONS: '--max-old-space-size=110' },
    cases: Object.fromEntries(ids.map((id) => [id, contains('hi')])),
  })

  expect([code, result.case_results.length]).toEqual([0, 40])
})
