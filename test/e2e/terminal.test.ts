import { expect, test } from 'vitest'
import { createProject, waitFor } from '../support/project.js'
import { serve } from '../support/server.js'
import { contains, STATEFUL, suiteFiles, turns } from '../support/suite.js'
import { parseXml } from '../support/xml.js'

const ok = contains('hi')

test('a long run says which case and turn is in flight, and ends with a summary', async () => {
  const project = createProject(
    suiteFiles({
      custom: STATEFUL,
      suite: { benchmark: { enabled: true } },
      agent: `while (said === 'wait' && !fs.existsSync(log + '.go')) await sleep(20)
        return { exit_code: 0, session_id: 's', output_tokens: 5, final_message: fs.existsSync('SKILL.md') ? 'hi' : 'no' }`,
      cases: { slow: { ...turns('one', 'wait', 'three'), ...ok }, next: ok, later: { skip: 'not today' } },
    }),
  )
  const { output, done } = project.startVitest(['run'], { inOrder: true })
  await waitFor(() =>
    expect(output()).toContain(
      'evalcase: 3 cases left; in flight: demo > slow: turn 2 of 3, attempt 1 of 2\n',
    ),
  )
  project.write({ [`${project.env.CALL_LOG}.go`]: '' })
  const { code, out } = await done

  expect(code).toBe(0)
  expect(out).toContain(
    'evalcase: 4 attempts planned for 3 cases in 1 suite, at most 1 at once (1 worker × parallelism 1)',
  )
  expect(out).toMatch(
    /evalcase: demo: 2 passed, 0 failed, 0 errors, 1 skipped; 40 tokens, cost unknown; [\d.]+ s\n {2}With the skill, the pass rate rose by 100 points/,
  )
  expect(out.trimEnd()).toMatch(/results: \.evalcase\/demo\/iteration-1\nevalcase: passed$/)
  expect(out).not.toContain('\u001b')
})

test('each turn is a step, with what it captured', async () => {
  const project = createProject(
    suiteFiles({
      custom: STATEFUL,
      agent: "return { exit_code: 0, session_id: 's', final_message: 'hi, ticket 41' }",
      cases: {
        a: {
          ...turns({ content: 'open', capture: [{ variable: 'n', pattern: '(\\d+)' }] }, 'close {{n}}'),
          ...ok,
        },
      },
    }),
  )
  const { out } = await project.vitest(['run', '--reporter=verbose'])
  expect(out).toMatch(/turn 1\n\s+↳ open → hi, ticket 41 \(captured n=41\)\n[\s❯]+turn 2\n\s+↳ close 41 → /)
})

test("the github-actions reporter annotates the case file's line, and is silent for passes", async () => {
  const project = createProject(
    suiteFiles({ cases: { good: ok, wrong: 'input: {prompt: hi}\nexpect:\n  must_contain: [bye]\n' } }),
  )
  const { out } = await project.vitest(['run', '--reporter=github-actions'])
  const commands = out.split('\n').filter((line) => line.startsWith('::'))
  expect(commands).toHaveLength(1)
  expect(commands[0]).toMatch(
    /^::error file=.*\/evals\/cases\/wrong\.yaml,title=.*wrong,line=3,column=18::AssertionFailure/,
  )
})

test('a suite that cannot load is red in every reporter, under a name filter too, and others still run', async () => {
  const project = createProject({
    ...suiteFiles({ folder: 'good', cases: { fine: ok } }),
    'bad/evals/eval.yaml': 'engine:\n  name: nobody\ncases:\n  parallelism: 0\n',
  })
  const reporters = ['default', 'junit', 'json', 'github-actions', 'tap-flat'].map(
    (name) => `--reporter=${name}`,
  )
  const { code, out } = await project.vitest([
    'run',
    '-t',
    'fine',
    ...reporters,
    '--outputFile.junit=j.xml',
    '--outputFile.json=j.json',
  ])

  expect([code, project.calledIds()]).toEqual([1, ['fine']])
  expect(out).toContain('bad/evals/eval.yaml:2:9: unsupported agent "nobody": missing engine.custom')
  expect(out).toContain('bad/evals/eval.yaml:4:16: cases.parallelism must be from 1 to 256')
  expect(out).toMatch(/2\| {3}name: nobody/)
  expect(out).toMatch(/^::error file=.*bad\/evals\/eval\.yaml,.*line=2/m)
  expect(out).toMatch(/^not ok \d+ - bad\/evals\/eval\.yaml/m)
  expect(out).toContain('1 suite could not run')
  expect(JSON.parse(project.read('j.json')).success).toBe(false)
  expect(parseXml(project.read('j.xml')).named('testsuites')[0].attributes).toMatchObject({
    failures: '0',
    errors: '1',
  })
})

test('a failure shows a tool that failed, and the last screen says what is red and what to run', async () => {
  const transcript = [
    { role: 'tool_call', tool_call: { id: '1', name: 'refund', arguments: { id: 7 } } },
    { role: 'tool_result', tool_result: { call_id: '1', status: 'error', content: 'the card was declined' } },
  ]
  const agent = `return { exit_code: 0, final_message: said, input_tokens: 5, cost_usd: 0.25, transcript: ${JSON.stringify(transcript)} }`
  const project = createProject(suiteFiles({ agent, cases: { good: ok, wrong: contains('bye') } }))
  const { out } = await project.run(['--format', 'html'], { inOrder: true })

  expect(out).toContain('tool   refund {"id":7} failed: the card was declined')
  expect(out).toMatch(/evalcase: demo: 1 passed, 1 failed, 0 errors; 10 tokens, \$0\.50; /)
  expect(out.trimEnd().split('\n').slice(-6)).toEqual([
    'evalcase: 1 case is red:',
    '  FAIL in 1 case: the reply should contain "bye"',
    '    wrong (evals/cases/wrong.yaml:5:7)',
    'evalcase: failed: 1 of 2 cases did not pass',
    'evalcase: report: .evalcase/demo/iteration-1/report.html',
    'evalcase: next: to run only the red cases again, add --failed',
  ])
})

test('of many suites, the last screen lists only the red ones, and one report has them all', async () => {
  const { url } = await serve(() => 'hi')
  const names = Array.from({ length: 9 }, (_, index) => `s${index}`)
  const suites = names.map((name) =>
    suiteFiles({ folder: name, name, url, cases: { a: name === 's4' ? contains('bye') : ok } }),
  )
  const project = createProject(Object.assign({}, ...suites))
  const { out } = await project.run(['--format', 'markdown', '--concurrency', '9'])

  expect(out.match(/^evalcase: s\d:/gm)).toEqual(['evalcase: s4:'])
  expect(out).toContain(
    'evalcase: in all: 8 passed, 1 failed, 0 errors; tokens unknown\nevalcase: 1 case is red:\n',
  )
  expect(out).toContain(
    's4 > a (s4/evals/cases/a.yaml:5:7)\nevalcase: failed: 1 of 9 suites did not pass (s4)\nevalcase: report: .evalcase/report.md\n',
  )
  expect(project.read('.evalcase/report.md')).toContain('s8/evals/eval.yaml')
})

test('a run says when a built-in engine has no skill, and when the eval file is above the folder', async () => {
  const project = createProject({
    'evals/eval.yaml': { engine: { name: 'codex' }, cases: { files: ['evals/cases/*.yaml'] } },
    'evals/cases/a.yaml': { input: { prompt: 'hi' }, ...ok },
  })
  expect((await project.evalcase(['run', '--dry-run'])).out).toContain('no skill is installed for project')
  const below = await project.evalcase(['run'], { cwd: project.path('evals/cases') })
  expect(below.out).toContain(`There is one above this folder: ${project.path('evals/eval.yaml')}`)
})

/** Each suite has a cause that all share, one of its own, a crash that all share, a flaky case and a pass. */
async function redRepository() {
  const long = Array.from({ length: 60 }, (_, line) => `Line ${line} of a long reply.`).join('\n')
  const calls = new Map()
  const { url } = await serve(({ body: { case_id, variant, messages } }) => {
    const key = `${messages[0].content} ${case_id} ${variant}`
    calls.set(key, (calls.get(key) ?? 0) + 1)
    if (case_id === 'crash') return { exit_code: 0, error: `request req_${calls.size}0000 has no credit` }
    const isRight = variant === 'with_skill' && (case_id !== 'shaky' || calls.get(key) % 2 === 0)
    return `${isRight ? 'hi' : 'no'}\n${long}`
  })
  const suites = Array.from({ length: 24 }, (_, index) => {
    const name = `skill-${index + 10}`
    const all = { shared: contains('approval'), own: contains(`own ${name}`), crash: ok, shaky: ok, good: ok }
    const cases = Object.entries(all).map(([id, each]) => [id, { input: { prompt: name }, ...each }])
    return suiteFiles({ folder: name, name, url, cases: Object.fromEntries(cases) })
  })
  return createProject(Object.assign({}, ...suites))
}

test('a red run of 24 suites with 5 trials says each cause once, and JUnit still has every case', async () => {
  const project = await redRepository()
  const fast = { EVALCASE_TRIALS: '5', EVALCASE_CONCURRENCY: '16' }
  const direct = await project.evalcase(['run', '--baseline'], { env: fast, inOrder: true })
  const junit = ['--reporter=default', '--reporter=junit', '--outputFile.junit=j.xml']
  const plugin = await project.vitest(['run', ...junit], { env: fast, inOrder: true })

  for (const { code, out } of [direct, plugin]) {
    const lines = out.trimEnd().split('\n')
    expect(code).toBe(1)
    expect(lines.length).toBeLessThan(300)
    const shown = out.match(/^ FAIL /gm).length
    expect(out.match(/^ {2}turn 1 /gm)).toHaveLength(shown)
    expect(out).not.toMatch(/↳ skill-\d+ →/)
    expect(out).toContain(`evalcase: ${96 - shown} more red cases are not shown here.`)
    const screen = lines.slice(-24).join('\n')
    expect(screen).toContain('evalcase: 96 cases are red:')
    expect(screen).toMatch(
      /FAIL in 24 cases: .*"approval"\n +skill-10 > shared \(skill-10\/evals\/cases\/shared\.yaml:\d+:\d+\)/,
    )
    expect(screen).toMatch(/ERROR in 24 cases: .*has no credit/)
    expect(screen).toContain('… and 19 more cases, with 19 other causes')
    expect(screen).toContain('evalcase: failed: 24 of 24 suites did not pass')
    expect(screen).toContain('run evalcase report')
  }
  expect(direct.out).toContain('add --failed. They took 960 attempts, and with --trials 1 they take 192')
  expect(plugin.out).toContain('They took 480 attempts, and with EVALCASE_TRIALS=1 they take 96')
  const xml = parseXml(project.read('j.xml'))
  expect([xml.named('failure').length, xml.named('error').length]).toEqual([72, 24])
  expect(project.read('j.xml').match(/name="trial 5, turn 1"/g)).toHaveLength(24 * 5)
}, 400_000)

test('a failure has one conversation, with what its other trials and its baseline did', async () => {
  const agent = `if (nth === 3) throw new Error('no credit'); return input.variant === 'with_skill' ? 'no' : 'hi'`
  const project = createProject({
    ...suiteFiles({ agent, cases: { a: ok } }),
    'unit.test.js': `import { test } from 'vitest'
      test('unit', async ({ annotate }) => { await annotate('a note of mine'); throw new Error('mine') })`,
  })
  const { out } = await project.vitest(['run'], { env: { EVALCASE_TRIALS: '3', EVALCASE_BASELINE: '1' } })

  expect(out).toMatch(/turn 1 +user +hi\n +agent +no\n/)
  expect(out).not.toContain('hi → ')
  expect(out).toMatch(/↳ ERROR in trial 3: .*no credit/)
  expect(out).toContain('↳ without the skill: 2/3 trials passed, 1 error')
  expect(out).not.toContain('↳ 0/3')
  expect(out).toContain('↳ a note of mine')
})

test('what repeats is printed once, unless the reporter is verbose', async () => {
  const { url } = await serve(() => 'no')
  const ids = Array.from({ length: 12 }, (_, index) => `c${index}`)
  const cases = Object.fromEntries(ids.map((id) => [id, { ...ok, colour: 'red' }]))
  const broken = ids.map((id) => [
    `${id}/evals/eval.yaml`,
    'engine:\n  name: nobody\ncases: {files: [a.yaml]}\n',
  ])
  const project = createProject({
    ...suiteFiles({ folder: 'demo', url, cases: { ...cases, last: contains('bye') } }),
    ...Object.fromEntries(broken),
  })
  const { out } = await project.run()
  expect(out.match(/^ FAIL /gm)).toHaveLength(3)
  expect(out).toContain('11 more red cases are not shown here')
  expect(out).toContain('11 more suites are not shown here')
  expect(out).toMatch(/12 suites could not run:\n.*unsupported agent "nobody"/)
  expect(out.match(/warning: .*colour.*/g)).toEqual([expect.stringContaining('(and in 11 more places)')])

  const verbose = await project.run(['--reporter', 'verbose'])
  expect(verbose.out.match(/^ FAIL /gm)).toHaveLength(25)
  expect(verbose.out).not.toContain('not shown here')
})

test('a run whose only case is skipped plans no attempt', async () => {
  const { out } = await createProject(suiteFiles({ cases: { later: { skip: 'not today' } } })).run()
  expect(out).toContain('evalcase: the agent will not be called for 1 case in 1 suite\n')
})
