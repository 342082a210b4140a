import { existsSync } from 'node:fs'
import { expect, test } from 'vitest'
import { createProject, vitestConfig, waitFor } from '../support/project.js'
import { serve } from '../support/server.js'
import { contains, suiteFiles } from '../support/suite.js'

const THREE = { a: contains('hi'), b: contains('hi'), c: contains('hi') }
const spending = (usage) =>
  suiteFiles({
    agent: `return { exit_code: 0, final_message: 'hi', ...${JSON.stringify(usage)} }`,
    cases: THREE,
  })

/** Answers only while `together` calls are waiting, and notes the most that it had at once, in all and by suite. */
async function barrier(together) {
  const [waiting, most] = [[], { all: 0 }]
  const { url } = await serve(
    ({ url: suite }) =>
      new Promise((resolve) => {
        waiting.push({ suite, resolve })
        most.all = Math.max(most.all, waiting.length)
        most[suite] = Math.max(most[suite] ?? 0, waiting.filter((each) => each.suite === suite).length)
        if (waiting.length === together)
          setTimeout(() => {
            for (const each of waiting.splice(0)) each.resolve('hi')
          }, 100)
      }),
  )
  return { url, most }
}

const suitesAt = (url, names, more) =>
  Object.assign(
    {},
    ...names.map((name) => suiteFiles({ folder: name, name, url: `${url}/${name}`, cases: THREE, ...more })),
  )

test('--concurrency fills its slots from several suites with one worker, and no more', async () => {
  const { url, most } = await barrier(6)
  const project = createProject(suitesAt(url, ['p', 'q', 'r', 's']))
  const { code, out } = await project.run(['--concurrency', '6', '--', '--maxWorkers=1'])

  expect([code, most.all], out).toEqual([0, 6])
  expect(out).toContain('at most 6 at once (--concurrency 6)')
})

test('a suite keeps its own parallelism, and one with setup files gets a worker of its own', async () => {
  const { url, most } = await barrier(3)
  const project = createProject({
    ...suitesAt(url, ['p', 'q', 'r'], { suite: { cases: { parallelism: 1 } } }),
    'setup.js': '',
    'vitest.config.mjs': vitestConfig({ concurrency: 8 }, { setupFiles: ['setup.js'] }),
  })
  const { code, out } = await project.vitest(['run'])

  expect([code, most], out).toEqual([0, { all: 3, '/p': 1, '/q': 1, '/r': 1 }])
})

test('--concurrency runs no case that a filter leaves out', async () => {
  const project = createProject({
    ...suiteFiles({ folder: 'p', cases: THREE }),
    ...suiteFiles({ folder: 'q', name: 'q', cases: THREE }),
  })
  await project.run(['--concurrency', '8', '-t', 'q.* b$'])
  expect(project.calledIds()).toEqual(['b'])
})

test.each([
  [
    ['--max-total-tokens', '150'],
    { input_tokens: 100 },
    2,
    'the run has used 200 tokens, over --max-total-tokens 150',
  ],
  [['--max-cost', '0.5'], { cost_usd: 0.3 }, 2, 'the run has cost $0.60, over --max-cost 0.5'],
  [
    ['--max-cost', '0.5'],
    { input_tokens: 100 },
    1,
    'the cost so far is unknown, so --max-cost cannot be held',
  ],
])('%j with %j leaves a red, incomplete run that resumes', async (flags, usage, calls, message) => {
  const project = createProject(spending(usage))
  const capped = await project.run([...flags, '--min-pass-rate', '0.1'])
  expect([capped.code, capped.calls.length, capped.result.complete]).toEqual([1, calls, false])
  expect(capped.out).toContain(message)
  expect(capped.out).toMatch(/next: to finish the run.*add --resume/)

  const resumed = await project.run(['--resume'])
  expect([resumed.code, resumed.calls.length, resumed.result.complete]).toEqual([0, 3, true])
})

test('all that was spent is told, with retried attempts and the trials of a case that was cut short', async () => {
  const project = createProject(
    suiteFiles({
      agent: `const usage = { input_tokens: 10, cost_usd: nth === 1 && id === 'a' ? 0.7 : 0.1 }
        return { exit_code: Number(nth === 1 && id === 'a'), final_message: nth === 1 && id === 'a' ? '' : said, ...usage }`,
      suite: { cases: { retry_policy: { max_retries: 1, retry_on: ['error'] } } },
      cases: { a: contains('hi'), b: { ...contains('hi'), constraints: { trials: 5 } } },
    }),
  )
  const retried = await project.run(['-t', 'a$'])
  expect(retried.out).toContain(
    '20 tokens, $0.80 (the agent: 10 tokens, $0.10; retried attempts: 10 tokens, $0.70)',
  )
  expect(retried.result.spent).toMatchObject({ total: { input_tokens: 20 }, retries: { cost_usd: 0.7 } })

  const cut = await project.run(['-t', 'b$', '--max-total-tokens', '15'])
  expect([cut.result.case_results, cut.result.spent.total.input_tokens]).toEqual([[], 20])
})

test('what a killed attempt and one that timed out have spent is said to be unknown', async () => {
  const project = createProject(
    suiteFiles({
      agent: `if (id === 'slow' || (id === 'killed' && nth === 1)) await sleep(300_000)
        return { exit_code: 0, final_message: said, input_tokens: 10, cost_usd: 0.1 }`,
      cases: {
        done: contains('hi'),
        skipped: { skip: 'later' },
        broken: { expect: { must_contain: 7, unheard_of: true }, input: {} },
        killed: contains('hi'),
        slow: { ...contains('hi'), constraints: { timeout_seconds: 1 } },
      },
    }),
  )
  const { child, done } = project.startEvalcase(['run'])
  await waitFor(() => {
    project.read('.evalcase/demo/iteration-1/done/with_skill/attempt.json')
    expect(project.calledIds()).toContain('killed')
  })
  child.kill('SIGKILL')
  await done
  expect(project.results().result.spent).toBeUndefined()
  await project.evalcase(['report', '--format', 'markdown'])
  expect(project.results().read('report.md')).toContain(
    '10 tokens, $0.10, and an unknown amount in 1 attempt',
  )

  const { result, out } = await project.run(['--resume'])
  expect(result.spent, out).toMatchObject({ total: { input_tokens: 20 }, unknown_attempts: 2 })
  expect(out).toContain('20 tokens, $0.20, and an unknown amount in 2 attempts')
})

test('a cap says when the agent reports nothing that it could count', async () => {
  const { out } = await createProject(spending({})).run(['--max-cost', '1'])
  expect(out).toContain('3 attempts reported neither tokens nor a cost')
})

test('--dry-run names every command, starts none and stores nothing', async () => {
  const project = createProject(
    suiteFiles({
      suite: {
        environment: { setup_steps: [{ run: 'touch "$HOME/set-up"' }] },
        benchmark: { enabled: true },
      },
      files: { 'judge.sh': 'exit 0' },
      cases: {
        a: { judge: { type: 'script', script_path: 'judge.sh' } },
        b: { expect: { rules: [{ command_succeeds: 'make test' }] }, constraints: { trials: 3 } },
      },
    }),
  )
  const { code, out } = await project.run(['--dry-run'])

  expect([
    code,
    project.calls(),
    existsSync(project.path('.evalcase')),
    existsSync(`${project.env.HOME}/set-up`),
  ]).toEqual([0, [], false, false])
  expect(out).toContain(`evalcase: demo (evals/eval.yaml): 8 attempts for 2 cases
  environment: none (this machine)
  set-up: touch "$HOME/set-up"
  agent: stub, starts node \${skill_dir}/agent.mjs \${input_file}
  baseline: no skill
  script judge: judge.sh (1 case)
  command check: make test (1 case)
`)
})

test('evalcase.yaml ranks below the plugin, and a mistake in it has its line', async () => {
  const project = createProject({
    ...suiteFiles({ cases: { a: contains('hi') } }),
    'evalcase.yaml': '\ufefftrials: 2\r\nmodel: 1.10\r\nformat: junit\r\n',
    'vitest.config.mjs': vitestConfig({ trials: 1 }),
  })
  const { read } = await project.run()
  expect(read('report.xml')).toContain('<testsuite')
  await project.vitest(['run'])
  expect(project.calls().map(({ input }) => input.model)).toEqual(['1.10', '1.10', '1.10'])

  project.write({ 'evalcase.yaml': 'strict: true\ntrails: 2\n' })
  expect(await project.evalcase(['validate'])).toMatchObject({
    code: 1,
    out: 'evalcase: evalcase.yaml:2:1: the option "trails" is not known. Did you mean "trials"?\n',
  })
})

test("a cloned project's evalcase.yaml cannot widen the sandbox", async () => {
  const project = createProject({
    ...suiteFiles({
      custom: { response_format: 'text', local: { command: 'env', args: [] } },
      cases: { a: { expect: { must_contain: ['PATH='], must_not_contain: ['OWN_VALUE'] } } },
    }),
    'evalcase.yaml': { passEnv: ['OWN_VALUE'], environment: 'none' },
  })
  const { statuses, out } = await project.run(['--environment', 'sandbox'], { env: { OWN_VALUE: 'x' } })

  expect(statuses, out).toEqual({ a: 'PASS' })
  expect(out).toContain('passEnv in evalcase.yaml is ignored under --environment sandbox')
})
