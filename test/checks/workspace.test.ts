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
    'no-excepted': { context, ...rules([{ only_changed: ['src', '!src/deep', 'old', '*.txt'] }]) },
    'ok-idle': rules([{ only_changed: [] }, { files_not_exist: ['inputs', 'outputs'] }]),
    'ok-written-by-a-check': rules([{ command_succeeds: 'touch x' }, { only_changed: ['id.txt'] }]),
    'no-file': { context, ...rules([{ file_matches: { path: 'src/a.js', not: ['done'] } }]) },
    'no-command': rules([{ command_succeeds: 'echo why; exit 3' }]),
    'no-piped': rules([{ command_succeeds: 'test -e absent | cat' }]),
    'no-piped-ban': rules([], [{ command_succeeds: 'cat absent id.txt | grep -q a' }]),
    'no-negated': 'input: { prompt: hi }\nexpect:\n  rules:\n    - command_succeeds: ! test -e id.txt\n',
    'err-no-searcher': rules([{ command_succeeds: '! grpe secret id.txt' }]),
    'err-unsearched': rules([{ command_succeeds: 'test -z "$(grep secret absent)"' }]),
    'ok-optional-file': rules([{ command_succeeds: '! grep secret absent 2>/dev/null' }]),
    'err-printed': { judge: { type: 'script', script_path: 'evals/says.sh' } },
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
        'evals/says.sh': `echo looking; echo '{"pass": false}'`,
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
type Input = Record<string, any>; import { readFileSync } from 'node:fs'; import { setTimeout as sleep } from 'node:timers/promises'; import { isTwo, same } from './helpers'
export const deep = ({ reply }: Input) => { expect({ reply, n: 1 }).toEqual({ reply: 'bye', n: 1 }) }
export const asserted = ({ reply }: Input) => { assert.equal(reply, 'bye') }
export const broken = ({ nothing }: Input) => nothing.length
export const arrow = ({ reply }: Input) => expect(reply).toContain('hi')
export const given = async (input: Input) => input.with.value
export const noCalls = ({ toolCalls }: Input) => { expect(toolCalls).toEqual([]) }
export const env = () => process.env.FROM_DOTENV === 'yes'
export const soft = () => { expect.soft(1).toBe(2) }
export const never = () => new Promise(() => {})
export const bare = ({ reply }: Input) => { expect(reply === 'bye') }
export const uncalled = ({ reply }: Input) => { expect(reply).toBeUndefined }
export const bareInLoop = () => { [1].forEach((n) => expect(n > 1)) }
export const chai = ({ reply }: Input) => { expect(reply === 'hi').to.be.true }
export const computes = () => { readFileSync('evals/checks.ts', 'utf8').includes('expect(1).toBe(2); throw') }
export const notAwaited = () => { expect(Promise.resolve(1)).rejects.toThrow() }
export const awaited = async () => { await expect(Promise.resolve(1)).resolves.toBe(1) }
export const asyncLoop = () => { [1].forEach(async (n) => { await sleep(50); expect(n).toBe(2) }) }
export const asyncMap = async () => { await Promise.all([1].map(async (n) => { expect(n).toBe(1) })) }
const slowly = async () => { await sleep(50); same(1, 2) }
export const helperNotAwaited = () => { slowly(); return true }
export const rejects = () => { Promise.reject(new Error('lost')); return true }
export const emptyLoop = () => { for (const n of []) expect(n).toBe(2) }
export const viaHelper = () => { [].forEach(isTwo) }
const atMost = (most: number) => ({ reply }: Input) => { assert(reply.length <= most) }
export const made = atMost(2)
export const logs = ({ reply }: Input) => { console.assert(reply === 'bye') }
export const swallows = ({ reply }: Input) => { try { expect(reply).toBe('bye') } catch (error) { console.log(error) } }
export const unfinished = ({ reply }: Input) => { expect(reply).to.contain }
export const either = ({ reply }: Input) => { try { expect(reply).toBe('bye'); return } catch {} expect(reply).toBe('hi') }
class Rules { apply(reply: string) { assert.ok(reply) } }
export const method = ({ reply }: Input) => { new Rules().apply(reply) }
const STEPS = [isTwo]
export const listed = () => { for (const step of STEPS) step(2) }
export const kept = ({ reply }: Input) => { const held = expect(reply === 'bye') }
export const keptPromise = () => { const held = expect(Promise.resolve(1)).rejects.toThrow() }
export const keptAndUsed = ({ reply }: Input) => { const held = expect(reply); held.toBe('hi') }
export const imports = async ({ reply }: Input) => { const { equal: is } = await import('node:assert'); is(reply, 'hi') }
export const otherName = ({ output }: Input) => !/hi/.test(output)
export const otherFigure = ({ usage }: Input) => !(usage.total_tokens > 5)
export const asText = (reply: string) => { expect(reply).not.toContain('hi') }
export const madeText = (reply: string) => !/hi/.test(reply)
export const eitherName = (input: Input) => (input.output ?? input.reply) === 'hi'
export const asyncEvery = () => [1].every(async (n) => n > 1)
export const leavesLoop = () => { [1].forEach((n) => { if (n) return false }); return true }
export const guarded = ({ reply }: Input) => { assert(reply); reply.includes('bye') }
export const findsNone = ({ turns }: Input) => { assert(turns); return turns.find((turn) => turn.reason) }
export const caught = async () => { await slowly().catch(console.error) }
export const settled = async () => { await Promise.allSettled([slowly()]) }
export const rethrown = async () => { await Promise.resolve().then(() => same(1, 1)).catch((error) => Promise.reject(error)) }
export const searches = ({ transcript }: Input) => !transcript.some((entry) => entry.tool_call)
export const searchesTurn = ({ turns }: Input) => !JSON.stringify(turns[0].transcript).includes('rm')
export const free = ({ usage }: Input) => !(usage.output_tokens > 100)
export const replies = ({ turns }: Input) => turns.every((turn) => turn.response === 'hi')
export const guards = ({ reply }: Input) => { for (const word of ['a', 'b']) if (reply === word) return false }
export const parses = ({ reply }: Input) => { JSON.parse(JSON.stringify(reply)) }
export const counts = () => { expect.assertions(2); expect(1).toBe(1) }
export const asksFirst = (input: Input) => ('text' in input ? input.text : 'none') === 'none'
export const rejectsIf = ({ reply }: Input) => new Promise<void>((resolve, reject) => (reply ? resolve() : reject()))
export const orFails = ({ reply }: Input) => { reply.includes('hi') || assert.fail('no greeting') }
export const bound = ((word: string, { reply }: Input) => { assert.equal(reply, word) }).bind(null, 'hi')
const TABLE = { two: isTwo }
export const table = () => { for (const name in TABLE) TABLE[name](2) }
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
    ...Object.fromEntries(
      [
        ...'bare uncalled bareInLoop computes notAwaited asyncLoop helperNotAwaited rejects searches searchesTurn free logs swallows unfinished kept keptPromise caught settled otherName otherFigure asText madeText asyncEvery leavesLoop guarded findsNone guards parses counts'
          .split(' ')
          .map((name) => `err-${name}`),
        ...'chai awaited asyncMap emptyLoop viaHelper made replies either method listed keptAndUsed imports rethrown eitherName rejectsIf asksFirst orFails table bound'
          .split(' ')
          .map((name) => `ok-${name}`),
      ].map((id) => [id, rules(rule(id.split('-')[1]))]),
    ),
    'err-never': { constraints: { timeout_seconds: 5 }, ...rules(rule('never')) },
  }
  const project = createProject(
    suiteFiles({
      cases,
      suite: { cases: { parallelism: 4 } },
      files: {
        'evals/helpers.ts': `import { strictEqual } from 'node:assert'
export const same = (a, b) => strictEqual(a, b)
export function isTwo(n) { same(n, 2) }`,
        'evals/checks.ts': CHECKS,
        '.env': 'FROM_DOTENV=yes',
      },
    }),
  )
  const { statuses, rows, out, json } = await project.run()

  expect(statuses).toEqual(wanted(cases))
  expect(evidenceOf(rows['no-deep'])).toContain("-   reply: 'bye'\n+   reply: 'hi'")
  for (const line of [4, 5, 6]) expect(out).toContain(`evals/checks.ts:${line}:`)
  expect(evidenceOf(rows['ok-default'])).toContain(
    'reply,prompt,turns,transcript,toolCalls,retrieved,captures,vars,row,with,workspace,changedFiles,usage',
  )
  expect(json('no-scored/with_skill/attempt.json').assertions).toMatchObject([
    { score: 0.2, evidence: 'the check given of checks.ts should pass (too vague; score 0.2)' },
  ])
  expect(rows['err-export'].error).toContain('Set export to one of: deep, asserted')
  expect(rows['err-bare'].error).toContain('`expect(reply === "bye")` calls no matcher')
  expect(rows['err-computes'].error).toContain('has no assertion')
  expect(rows['err-helperNotAwaited'].error).toContain('`slowly()` is not awaited')
  expect(rows['err-otherName'].error).toContain('it reads output, which is never there. Did you mean reply?')
  expect(rows['err-otherFigure'].error).toContain('it reads total_tokens')
  expect(rows['err-counts'].error).toContain('expect.assertions')
  expect(rows['err-rejects'].error).toContain('lost')
  expect(out).not.toContain('Unhandled')
  expect(rows['err-blind'].error).toContain('returned no transcript')
  expect(fs.existsSync(project.path('.evalcase/demo/.replay'))).toBe(false)
})

test('a function may clone its input when only the cost is unknown', async () => {
  const check = (name) => rules([{ check: { path: 'evals/checks.js', export: name } }])
  const cases = { 'ok-clones': check('clones'), 'err-cost': check('cheap') }
  const project = createProject(
    suiteFiles({
      cases,
      agent: `return { exit_code: 0, final_message: 'hi', input_tokens: 5, output_tokens: 1, transcript: [{ role: 'assistant', content: 'hi' }] }`,
      files: {
        'evals/checks.js': `export const clones = (input) => structuredClone(input).usage.input_tokens === 5
          export const cheap = ({ usage }) => !(usage.cost_usd > 1)`,
      },
    }),
  )
  expect((await project.run()).statuses).toEqual(wanted(cases))
})

test('a model API has no workspace to be checked in, and its captures reach the criteria', async () => {
  const server = await serve((request) =>
    completion(lastMessage(request).includes('Criteria') ? verdicts(true) : 'id=7'),
  )
  const engine = chatEngine(server.url)
  const cases = {
    'err-unchanged': rules([{ only_changed: [] }]),
    'err-junk': { expect: { files_not_exist: ['junk'] } },
    'ok-judged': {
      ...turns({ content: 'a', capture: [{ variable: 'id', pattern: 'id=(.+)' }] }),
      judge: { type: 'agent_judge', engine, criteria: ['Names ticket {{id}}'] },
    },
  }
  const project = createProject({
    ...suiteFiles({ cases }),
    'evals/eval.yaml': { engine, cases: { files: ['evals/cases/*.yaml'] } },
  })
  const { statuses, rows } = await project.run()

  expect(statuses).toEqual(wanted(cases))
  expect(rows['err-junk'].error).toContain(
    'files_not_exist would look at a workspace that this agent is never given',
  )
  expect(server.requests.map(lastMessage).join()).toContain('[criterion-1] Names ticket 7')
})

test('a stray file is no pass for only_changed, nor for a command that names it', async () => {
  const writes = (file, rule) => ({ input: { prompt: file }, ...rules([rule]) })
  const cases = {
    'ok-quiet': rules([{ only_changed: [] }]),
    'err-changed': writes('a', { only_changed: ['src'] }),
    'err-command': writes('b', { command_succeeds: 'test ! -e ./b' }),
    'ok-command': writes('c', { command_succeeds: 'test ! -e d' }),
  }
  const project = createProject(
    suiteFiles({
      cases,
      custom: { transport: 'module', local: undefined, module: { path: 'agent.ts' } },
      suite: { skills: [] },
      files: {
        'agent.ts': `import fs from 'node:fs'
          export default ({ prompt }) => { if (prompt !== 'hi') fs.writeFileSync(prompt, ''); return prompt }`,
      },
    }),
  )
  expect((await project.run()).statuses).toEqual(wanted(cases))
})

test("a function's stray files and marks of reasoning are no pass, and a known failure excuses no guard", async () => {
  const broken = { known_failure: 'wording', expect: { must_contain: ['absent'] } }
  const stopped = { content: 'secret', post_condition: { must_contain_all: ['absent'] } }
  const cases = {
    stray: { input: { prompt: 'junk' }, expect: { files_not_exist: ['junk'] } },
    clean: { expect: { files_not_exist: ['older', 'other'] } },
    thinks: { input: { prompt: '<think>so</think>hi' }, expect: { must_not_contain: ['</think>'] } },
    word: { input: { prompt: '<think>so</think>hi' }, expect: { must_not_contain: ['think'] } },
    dash: { ...broken, known_failure: '-', skip: 'N/A' },
    excused: broken,
    guarded: { ...broken, input: { prompt: 'secret' } },
    gated: { known_failure: 'wording', ...turns(stopped) },
  }
  const project = createProject({
    ...suiteFiles({ cases }),
    older: '',
    'agent.ts': `import fs from 'node:fs'
      export default ({ prompt }) => { if (prompt === 'junk') fs.writeFileSync('junk', ''); return prompt }`,
    'evals/eval.yaml': {
      engine: { name: 'fn', custom: { transport: 'module', module: { path: 'agent.ts' } } },
      skills: [],
      cases: { files: ['evals/cases/*.yaml'], defaults: { expect: { must_not_contain: ['secret'] } } },
    },
  })
  for (const args of [[], ['--replay']]) {
    const { statuses, rows } = await project.run(args)
    expect(statuses).toEqual({
      stray: 'ERROR',
      clean: 'PASS',
      thinks: 'ERROR',
      word: 'PASS',
      dash: 'FAIL',
      excused: 'FAIL',
      guarded: 'FAIL',
      gated: 'FAIL',
    })
    expect(rows.stray.error).toContain("in the function's working directory")
    expect(Object.keys(rows).filter((id) => rows[id].known_failure)).toEqual(['excused'])
  }
})
