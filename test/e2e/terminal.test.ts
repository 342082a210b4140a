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
  const { output, done } = project.startVitest(['run'])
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
    /evalcase: demo: 2 passed, 0 failed, 0 errors, 1 skipped; 40 tokens, cost unknown; [\d.]+ s\n {2}against the baseline: share of checks passed \+1\.00/,
  )
  expect(out.trimEnd()).toMatch(/results: \.evalcase\/demo\/iteration-1$/)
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
  const { out } = await project.run(['--format', 'html'])

  expect(out).toContain('tool   refund {"id":7} failed: the card was declined')
  expect(out).toMatch(/evalcase: demo: 1 passed, 1 failed, 0 errors; 10 tokens, \$0\.50; /)
  expect(out.trimEnd().split('\n').slice(-3)).toEqual([
    'evalcase: red: wrong',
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
    'evalcase: in all: 8 passed, 1 failed, 0 errors; tokens unknown\nevalcase: failed: 1 of 9 suites did not pass (s4)\nevalcase: red: s4 > a\nevalcase: report: .evalcase/report.md\n',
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
