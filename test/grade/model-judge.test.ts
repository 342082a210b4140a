import { expect, test } from 'vitest'
import { chatEngine, completion, lastMessage, verdicts } from '../support/models.js'
import { runSuite } from '../support/project.js'
import { serve } from '../support/server.js'
import { contains } from '../support/suite.js'

const SECRET = 'made-up-secret-0001'
const TRIES_OF_ONE_CALL = 3
const markOf = (request) => /MARK-(\w+)/.exec(lastMessage(request))[1]
const judge = (mark, rest = {}) => ({ type: 'agent_judge', criteria: [`Is polite MARK-${mark}`], ...rest })

test('verdicts, corrections and broken judges', async () => {
  const asked = (mark) => server.requests.filter((request) => markOf(request) === mark).map(lastMessage)
  const server = await serve((request) => {
    const mark = markOf(request)
    const first = asked(mark).length === 1
    if (mark === 'slow') return undefined
    if (mark === 'cut') return completion(verdicts(true), 'length')
    if (mark === 'prose' || (mark === 'corrected' && first)) return completion('Looks fine.')
    return completion(mark === 'three' ? verdicts(true, false, true) : verdicts(true))
  })
  const three = { criteria: ['Is polite MARK-three', 'Is brief', 'Is right'] }
  const { statuses, rows, out, read, calls, result } = await runSuite({
    agent: "return { exit_code: 0, final_message: 'Hello', input_tokens: 7, output_tokens: 1 }",
    suite: { judge: { engine: chatEngine(server.url) }, cases: { parallelism: 4 } },
    cases: {
      good: { judge: judge('good') },
      strict: { judge: judge('', three) },
      lenient: { judge: judge('', { ...three, pass_threshold: 0.6 }) },
      corrected: { judge: judge('corrected') },
      prose: { judge: judge('prose') },
      cut: { judge: judge('cut') },
      slow: { judge: judge('slow', { timeout_seconds: 1 }) },
      gated: { judge: judge('gated'), ...contains('absent') },
      modelless: {
        judge: judge('modelless', { engine: { name: 'openai_chat', model: { base_url: server.url } } }),
      },
    },
  })

  expect(statuses).toEqual({
    good: 'PASS',
    strict: 'FAIL',
    lenient: 'PASS',
    corrected: 'PASS',
    prose: 'ERROR',
    cut: 'ERROR',
    slow: 'ERROR',
    gated: 'FAIL',
    modelless: 'ERROR',
  })
  expect(rows.strict.grading.assertion_results.map(({ text, passed }) => [text, passed])).toEqual([
    ['Is polite MARK-three', true],
    ['Is brief', false],
    ['Is right', true],
  ])
  expect(out).toMatch(/Is brief \(lacks 2\).*strict.yaml:7/)
  expect(JSON.stringify(result.warnings)).toMatch(
    /the threshold is met, but the judge found this unmet: Is brief .*pass_threshold 0.6/,
  )
  const [prompt, correction] = asked('corrected')
  expect(correction.startsWith(prompt)).toBe(true)
  expect(correction).toContain('not one JSON object')
  expect(read('corrected/with_skill/outputs/judge/call-1/answer.txt')).toBe('Looks fine.')
  expect(read('corrected/with_skill/outputs/judge/call-2/prompt.md')).toBe(correction)
  expect([asked('prose').length, asked('gated').length]).toEqual([2, 0])
  expect(rows.cut.error).toContain('cut off')
  expect(rows.slow.error).toContain('judge.timeout_seconds')
  expect(rows.modelless.error).toContain('needs a model')
  expect(calls.map(({ id }) => id)).not.toContain('modelless')
  expect(rows.prose).toMatchObject({ input_tokens: 7, output_tokens: 1 })
  expect(JSON.parse(read('prose/with_skill/attempt.json')).judge_usage).toEqual({
    input_tokens: 60,
    output_tokens: 8,
  })
})

test('a judge that broke is run again without the agent, and keeps each answer', async () => {
  const server = await serve(({ response }) =>
    server.requests.length <= TRIES_OF_ONE_CALL
      ? void response.writeHead(503, { 'retry-after': '0' }).end('busy')
      : completion(verdicts(true)),
  )
  const { statuses, calls, read, result } = await runSuite({
    suite: { cases: { retry_policy: { max_retries: 1 } } },
    cases: { a: { judge: judge('a', { engine: chatEngine(server.url) }) } },
  })

  expect([statuses.a, calls.length, result.judge_tokens]).toEqual(['PASS', 1, 34])
  expect(read('a/with_skill/outputs/judge/call-1/response.txt')).toBe('busy')
  expect(read('a/with_skill/outputs/judge/call-2/answer.txt')).toBe(verdicts(true))
})

test('what a judge without tools is shown', async () => {
  const server = await serve(() => completion(verdicts(true)))
  const context = { files: { 'old.txt': 'before\n', 'gone.txt': 'bye\n', 'same.txt': 'untouched\n' } }
  const shown = (mark, settings, rest) => ({
    input: { prompt: 'the-task' },
    context,
    judge: judge(mark, { context: settings, ...rest }),
  })
  const { statuses, rows, result } = await runSuite({
    env: { MY_TOKEN: SECRET },
    agent: `fs.writeFileSync('old.txt', 'after\\n'); fs.rmSync('gone.txt')
      fs.writeFileSync('.gitignore', '*'); fs.writeFileSync('.gitattributes', '* -diff')
      cp.execSync('git init -q nested'); fs.writeFileSync('nested/新.txt', 'key ' + process.env.MY_TOKEN)
      const transcript = [1, 2].map((turn) => ({ role: 'tool_call', turn, tool_call: { name: 'tool_' + turn } }))
      const artifacts = { files: [{ name: 'remote.txt', content: 'declared-content' }] }
      return { exit_code: 0, final_message: 'START ' + 'x'.repeat(2000) + process.env.MY_TOKEN + ' END', transcript, artifacts }`,
    suite: { judge: { engine: chatEngine(server.url) }, cases: { parallelism: 3 } },
    files: { 'evals/rubric.md': 'rubric-text', 'evals/grader/SKILL.md': 'grader-text' },
    cases: {
      standard: shown('standard'),
      minimal: shown('minimal', { profile: 'minimal', limits: { max_bytes: 20 } }),
      limited: shown('limited', {
        final_message: 'omit',
        generated_files: 'omit',
        limits: { transcript_max_turns: 1, workspace_diff_max_lines: 2 },
      }),
      cut: shown('cut', { limits: { max_bytes: 1500 } }),
      extras: shown(
        'extras',
        { generated_files: 'include', attachments: [{ path: 'evals/rubric.md', label: 'Rubric' }] },
        { skills: [{ path: 'evals/grader' }], output: { mode: 'file' } },
      ),
    },
  })
  const prompts = Object.fromEntries(
    server.requests.map((request) => [markOf(request), lastMessage(request)]),
  )
  const warnings = JSON.stringify(result.warnings)

  expect(statuses).toEqual({
    standard: 'PASS',
    minimal: 'PASS',
    limited: 'PASS',
    cut: 'ERROR',
    extras: 'PASS',
  })
  for (const { body } of server.requests) {
    expect(body.messages).toHaveLength(1)
    expect(body.messages[0].content).toContain('the-task')
    expect(body.messages[0].content).not.toContain(SECRET)
  }
  for (const part of [
    '[criterion-1] Is polite',
    '-before\n+after',
    '-bye',
    '+key ***REDACTED***',
    '新.txt',
    'tool_1',
  ])
    expect(prompts.standard).toContain(part)
  expect(prompts.standard).not.toMatch(/untouched|Be helpful|messages\.json|declared-content/)
  expect(prompts.minimal).toMatch(/START xxxx\n\[2,004 bytes left out\]\n.* END/)
  expect(prompts.minimal).not.toMatch(/tool_1|after/)
  expect(prompts.limited).toMatch(/1 earlier turn left out.*tool_2.*"assistant".*more lines left out/s)
  expect(prompts.limited).not.toMatch(/final reply|tool_1|\+after/)
  expect(prompts.extras).toMatch(/grader-text.*declared-content.*Rubric\n.*\nrubric-text/s)
  expect(prompts.cut).toBeUndefined()
  expect(rows.cut.error).toContain('final-message.txt has 2,024 bytes, and it can be shown 1,500')
  expect(prompts.standard).toMatch(/not shown\n.*\n- the content of "remote.txt"/)
  expect(warnings).toContain('output.mode: file is ignored')
})

const LOCAL_JUDGE = `import fs from 'node:fs'
const prompt = JSON.parse(fs.readFileSync(process.argv[2], 'utf8')).messages[0].content
const read = (path) => (fs.existsSync(path) ? fs.readFileSync(path, 'utf8') : 'absent')
const files = [...prompt.matchAll(/Read the file (.*), all/g)].map(([, path]) => read(path))
const evidence = [read('made.txt'), read('rules/SKILL.md'), ...files]
const answer = JSON.stringify({ results: [{ criterion_id: 'criterion-1', passed: true, evidence }] })
const file = /Fill in the JSON file (.*) and save/.exec(prompt)?.[1]
if (file && !prompt.includes('MARK-lazy')) fs.writeFileSync(file, answer)
fs.rmSync('made.txt', { force: true })
fs.writeFileSync('by-judge.txt', '')
const unmasked = evidence.join().includes(process.env.MY_TOKEN)
console.log(JSON.stringify({ exit_code: Number(unmasked), final_message: prompt.includes('MARK-file') ? 'Saved.' : answer }))`

test('a judge with tools reads files, and leaves nothing for later checks', async () => {
  const local = { command: 'node', args: ['${eval_dir}/judge.mjs', '${input_file}'] }
  const engine = { name: 'grader', custom: { transport: 'local', local } }
  const inFile = { engine, output: { mode: 'file' } }
  const { statuses, rows } = await runSuite({
    env: { MY_TOKEN: SECRET },
    agent: `fs.writeFileSync('made.txt', 'made ' + process.env.MY_TOKEN)
      return fs.existsSync('rules') ? 'saw the rules' : 'done'`,
    suite: { cases: { parallelism: 3 } },
    files: {
      'evals/judge.mjs': LOCAL_JUDGE,
      'evals/grader/SKILL.md': 'grader-text',
      'evals/first.sh': 'echo x > by-script.txt',
      'evals/git.sh':
        'test -z "$(git ls-files made.txt)" && test "$(git rev-list --all --count)" = 1 && test -z "$(git fsck --unreachable)"',
    },
    cases: {
      list: {
        context: { git: { init: true } },
        ...contains('done'),
        judges: [
          { id: 'first', type: 'script', script_path: 'evals/first.sh' },
          { id: 'model', ...judge('list', { engine, skills: [{ path: 'evals/grader', target: 'rules' }] }) },
          { id: 'git', type: 'script', script_path: 'evals/git.sh' },
          {
            id: 'files',
            type: 'rule_based',
            success: [
              { files_exist: ['made.txt'], files_not_exist: ['by-judge.txt', 'rules', '.evalcase-judge'] },
            ],
          },
        ],
      },
      file: { judge: judge('file', inFile) },
      lazy: { judge: judge('lazy', inFile) },
    },
  })
  const seen = JSON.stringify(rows.list.judge_results[1])

  expect(statuses).toEqual({ list: 'PASS', file: 'PASS', lazy: 'ERROR' })
  expect(seen).toMatch(/made \*\*\*REDACTED\*\*\*; grader-text; .*\+made/)
  expect(seen).not.toContain('by-script')
})
