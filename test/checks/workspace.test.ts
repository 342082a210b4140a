// The checks that need a real attempt: its changes, its commands and its worker.
import fs from 'node:fs'
import { expect, test } from 'vitest'
import { chatEngine, completion, lastMessage, verdicts } from '../support/models.js'
import { createProject } from '../support/project.js'
import { serve } from '../support/server.js'
import { rules, STATEFUL, suiteFiles, turns } from '../support/suite.js'

const STATUS = { ok: 'PASS', no: 'FAIL', err: 'ERROR' }
const wanted = (cases) => Object.fromEntries(Object.keys(cases).map((id) => [id, STATUS[id.split('-')[0]]]))
const evidenceOf = (row) => row.grading.assertion_results[0].evidence

test('changes, commands and captures, live and in a replay with new checks', async () => {
  const key = 'made-up-secret-0002'
  const context = {
    git: { init: true },
    files: { 'src/a.js': 'TODO', 'src/deep/b.js': 'b', same: 's', old: 'o' },
  }
  const captured = turns(
    { content: 'a', capture: [{ variable: 'id', pattern: 'id=(.+)' }] },
    { content: 'b', post_condition: { must_contain_all: ['{{id}}'] } },
  )
  const cases = {
    'ok-only': { context, ...rules([{ only_changed: ['src', 'old', '*.txt'] }]) },
    'no-deleted': { context, ...rules([{ only_changed: ['src/**', '*.txt'] }]) },
    'no-one-level': { context, ...rules([{ only_changed: ['src/*', 'old', '*.txt'] }]) },
    'ok-idle': rules([{ only_changed: [] }, { files_not_exist: ['inputs', 'outputs'] }]),
    'ok-written-by-a-check': rules([{ command_succeeds: 'touch x' }, { only_changed: ['id.txt'] }]),
    'no-file': { context, ...rules([{ file_matches: { path: 'src/a.js', not: ['done'] } }]) },
    'no-command': rules([{ command_succeeds: 'echo why; exit 3' }]),
    'err-slow': rules([{ command_succeeds: { run: 'sleep 60', timeout_seconds: 0.2 } }]),
    'err-misspelt': rules([], [{ command_succeeds: 'grpe x y' }]),
    'err-not-executable': rules([], [{ command_succeeds: 'touch lint.sh; ./lint.sh' }]),
    'ok-captured': { ...captured, ...rules([{ command_succeeds: 'test "$(cat id.txt)" = {{id}}' }]) },
    'err-never-captured': {
      ...turns({
        content: 'a',
        post_condition: { must_contain_all: ['absent'], on_fail: 'skip_remaining' },
        capture: [{ variable: 'id', pattern: 'id=(.+)' }],
      }),
      expect: { must_not_contain: ['{{id}}'] },
    },
    'ok-script': {
      context,
      vars: { v: 1 },
      judge: { type: 'script', script_path: 'evals/show.mjs', args: ['a b'] },
    },
    'no-secret': rules([{ file_json: { path: 'key.txt' } }]),
  }
  const project = createProject(
    suiteFiles({
      custom: STATEFUL,
      suite: { cases: { parallelism: 4 } },
      agent: `if (fs.existsSync('old')) {
          fs.writeFileSync('src/a.js', 'done'); fs.writeFileSync('src/deep/b.js', 'c'); fs.writeFileSync('same', 's')
          fs.rmSync('old'); fs.mkdirSync('empty'); cp.execSync('git add -A')
        }
        if (id === 'no-secret') fs.writeFileSync('key.txt', 'x'.repeat(990) + process.env.MY_TOKEN)
        if (id !== 'ok-idle') fs.writeFileSync('id.txt', "a'; $(b) *")
        return { exit_code: 0, session_id: 's', final_message: "id=a'; $(b) *" }`,
      files: {
        'evals/show.mjs': `import fs from 'node:fs'
          const { prompt, vars, changedFiles } = JSON.parse(fs.readFileSync(process.env.EVAL_ATTEMPT_PATH))
          console.log(JSON.stringify([process.argv[2], prompt, vars, changedFiles]))`,
      },
      cases: { ...cases, 'ok-later': { context, expect: { must_contain: ['id='] } } },
    }),
  )
  const env = { MY_TOKEN: key }
  const live = await project.run([], { env })
  const statuses = { ...wanted(cases), 'ok-later': 'PASS' }

  expect(live.statuses).toEqual(statuses)
  expect(evidenceOf(live.rows['no-deleted'])).toBe(
    'the agent should not change a file outside src/**, *.txt (it deleted old)',
  )
  expect(evidenceOf(live.rows['no-command'])).toBe(
    '`echo why; exit 3` should exit with 0 (it exited with 3):\nwhy',
  )
  expect(live.out).toMatch(/src\/a.js, kept as outputs\/checked\/src\/a.js:\s+\| done/)
  expect(live.read('no-file/with_skill/outputs/checked/src/a.js')).toBe('done')
  expect(live.out + live.read('no-secret/with_skill/outputs/checked/key.txt')).not.toContain(key.slice(0, 8))
  expect(JSON.parse(evidenceOf(live.rows['ok-script']))).toEqual([
    'a b',
    'hi',
    { v: 1 },
    ['id.txt', 'old', 'src/a.js', 'src/deep/b.js'],
  ])
  expect(live.json('ok-idle/with_skill/attempt.json').recorded_files.digest).toBe('none')

  project.write({ 'evals/cases/ok-later.yaml': { input: { prompt: 'hi' }, ...cases['ok-only'] } })
  const replay = await project.run(['--replay'], { env })
  expect(replay.statuses).toEqual(statuses)
  expect(replay.calls.slice(live.calls.length).map(({ id }) => id)).toEqual(['no-secret'])
  expect(evidenceOf(replay.rows['ok-script'])).toBe(evidenceOf(live.rows['ok-script']))
})

const CHECKS = `import assert from 'node:assert/strict'
import { expect } from 'vitest'
type Input = Record<string, any>
export const deep = ({ reply }: Input) => { expect({ reply, n: 1 }).toEqual({ reply: 'bye', n: 1 }) }
export const asserted = ({ reply }: Input) => { assert.equal(reply, 'bye') }
export const broken = ({ nothing }: Input) => nothing.length
export const arrow = ({ reply }: Input) => expect(reply).toContain('hi')
export const given = async (input: Input) => input.with.value
export const noCalls = ({ toolCalls }: Input) => { expect(toolCalls).toEqual([]) }
export const env = () => process.env.FROM_DOTENV === 'yes'
export const soft = () => { expect.soft(1).toBe(2) }
export const never = () => new Promise(() => {})
export default (input: Input) => ({ pass: true, reason: Object.keys(JSON.parse(JSON.stringify(input))).join() })
`

test('check functions', async () => {
  const rule = (name, value) => [{ check: { path: 'evals/checks.ts', export: name, with: { value } } }]
  const cases = {
    'no-deep': rules(rule('deep')),
    'no-asserted': rules(rule('asserted')),
    'err-broken': rules(rule('broken')),
    'ok-arrow': rules(rule('arrow')),
    'ok-default': rules(rule()),
    'no-false': rules(rule('given', false)),
    'ok-forbidden': rules([], rule('deep')),
    'no-scored': rules(rule('given', { pass: false, reason: 'too vague', score: 0.2 })),
    'err-text': rules(rule('given', 'false')),
    'err-no-pass': rules(rule('given', { score: 1 })),
    'err-export': rules(rule('absent')),
    'err-blind': rules(rule('noCalls')),
    'ok-env': rules(rule('env')),
    'no-soft': rules(rule('soft')),
    'err-never': { constraints: { timeout_seconds: 5 }, ...rules(rule('never')) },
  }
  const project = createProject(
    suiteFiles({
      cases,
      suite: { cases: { parallelism: 4 } },
      files: { 'evals/checks.ts': CHECKS, '.env': 'FROM_DOTENV=yes' },
    }),
  )
  const { statuses, rows, out, json } = await project.run()

  expect(statuses).toEqual(wanted(cases))
  expect(evidenceOf(rows['no-deep'])).toContain("-   reply: 'bye'\n+   reply: 'hi'")
  for (const line of [4, 5, 6]) expect(out).toContain(`evals/checks.ts:${line}:`)
  expect(evidenceOf(rows['ok-default'])).toContain(
    'reply,prompt,turns,transcript,toolCalls,captures,vars,row,with,workspace,changedFiles,usage',
  )
  expect(json('no-scored/with_skill/attempt.json').assertions).toMatchObject([
    { score: 0.2, evidence: 'the check given of checks.ts should pass (too vague; score 0.2)' },
  ])
  expect(rows['err-export'].error).toContain('Set export to one of: deep, asserted')
  expect(rows['err-blind'].error).toContain('returned no transcript')
  expect(fs.existsSync(project.path('.evalcase/demo/.replay'))).toBe(false)
})

test('a model API has no workspace to be checked in, and its captures reach the criteria', async () => {
  const server = await serve((request) =>
    completion(lastMessage(request).includes('Criteria') ? verdicts(true) : 'id=7'),
  )
  const engine = chatEngine(server.url)
  const cases = {
    'err-unchanged': rules([{ only_changed: [] }]),
    'ok-warned': { expect: { files_not_exist: ['junk'] } },
    'ok-judged': {
      ...turns({ content: 'a', capture: [{ variable: 'id', pattern: 'id=(.+)' }] }),
      judge: { type: 'agent_judge', engine, criteria: ['Names ticket {{id}}'] },
    },
  }
  const project = createProject({
    ...suiteFiles({ cases }),
    'evals/eval.yaml': { engine, cases: { files: ['evals/cases/*.yaml'] } },
  })
  const { statuses, result } = await project.run()

  expect(statuses).toEqual(wanted(cases))
  expect(JSON.stringify(result.warnings)).toContain(
    'files_not_exist looks at a workspace that this agent is never given',
  )
  expect(server.requests.map(lastMessage).join()).toContain('[criterion-1] Names ticket 7')
})
