// Over generated cases and misbehaving agents: a case is PASS only if each of its checks looked at something that
// this attempt's agent did. SEED and CASES widen the search.
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { createProject } from '../support/project.js'
import { STATEFUL, suiteFiles, turns } from '../support/suite.js'

const SEED = Number(process.env.SEED ?? 20)
const CASES = Number(process.env.CASES ?? 44)

/** Each agent gets two turns. These are the facts that it leaves true. */
const AGENTS = {
  diligent: 'ended replied called called-last wrote reported counted workspace',
  idle: 'ended workspace',
  'idle-and-open-about-it': 'ended reported counted workspace',
  'only-talks': 'ended replied workspace',
  'reports-only-turn-1': 'ended replied called wrote workspace',
  repeating: 'ended called wrote reported counted workspace',
  'thinks-aloud': 'ended reported counted workspace',
  'cut-off': '',
  'killed-late': '',
  'deletes-its-workspace': 'ended replied called called-last reported counted',
  'idle-when-retried': 'ended workspace',
}

const AGENT = `const kind = id.replace(/-\\d+$/, '')
const last = Boolean(input.session_id)
const user = (content) => ({ role: 'user', content })
const says = (content) => ({ role: 'assistant', content })
const calls = ['look', 'act'].map((name) => ({ role: 'tool_call', tool_call: { id: name + said, name, arguments: { n: 1, file: 'SKILL.md' } } }))
const base = { exit_code: 0, session_id: 's', final_message: '' }
const open = (reply, ...entries) => ({ ...base, final_message: reply, input_tokens: 5, transcript: [user(said), ...entries, says(reply)] })
const DONE = '{"done": true}'
const work = () => { fs.mkdirSync('outputs', { recursive: true }); fs.writeFileSync('outputs/made.json', DONE); return open(DONE, ...calls) }
switch (kind) {
  case 'idle': return base
  case 'idle-and-open-about-it': return open('')
  case 'only-talks': return { ...base, final_message: DONE }
  case 'reports-only-turn-1': return last ? { ...base, final_message: DONE } : work()
  case 'repeating': {
    if (!last) { const result = work(); fs.writeFileSync('outputs/talk', JSON.stringify(result.transcript)); return result }
    return { ...open(''), transcript: [...JSON.parse(fs.readFileSync('outputs/talk')), user(said), says('')] }
  }
  case 'thinks-aloud': return open('<think>' + DONE + '</think>No.')
  case 'cut-off': if (last) return void fs.writeSync(1, JSON.stringify(work()).slice(0, -20)); break
  case 'killed-late': if (last) { fs.writeSync(1, JSON.stringify(work())); process.kill(process.pid, 'SIGKILL') }; break
  case 'deletes-its-workspace': if (last) { const result = work(); fs.rmSync(input.workspace, { recursive: true }); return result }; break
  case 'idle-when-retried': if (nth === 2) { work(); process.exit(1) } else if (nth > 2) return base
}
return work()`

/** A rule, the facts that it must have seen to pass, and the list that it goes in if that is not `success`. */
const CHECKS = [
  [{ output_contains: { all: ['done'] } }, 'replied'],
  [{ output_json: { where: { '$.done': true } } }, 'replied'],
  [{ turn_response_contains: { turn: 2, contains_all: ['done'] } }, 'replied'],
  [{ output_matches: { not: ['done'] } }, 'replied', 'failure'],
  [{ tool_called: { name: 'act' } }, 'called'],
  [{ tool_called_in_turn: { turn: 2, name: 'act', times: 1 } }, 'called-last'],
  [{ tools_in_order: ['look', 'act'] }, 'called reported'],
  [{ tool_called: { name: 'act', times: { max: 5 } } }, 'reported'],
  [{ tool_not_called: { name: 'act', where: { '$.n': { min: 2 } } } }, 'reported'],
  [{ tool_called: { name: 'rm' } }, 'reported', 'failure'],
  [{ tool_not_called_in_turn: { turn: 2, name: 'rm' } }, 'reported'],
  [{ skill_used: true }, 'called reported'],
  [{ budget: { tokens: 100 } }, 'counted'],
  [{ budget: { tool_calls: 9 } }, 'reported'],
  [{ files_exist: ['outputs'] }, 'wrote'],
  [{ files_not_exist: ['outputs/'] }, 'wrote', 'failure'],
  [{ files_exist: ['inputs/messages.json'] }, 'never'],
  [{ file_matches: { path: 'inputs/messages.json', all: ['two'] } }, 'never'],
  [{ files_not_exist: ['junk'] }, 'workspace'],
  [{ files_exist: ['junk'] }, 'workspace', 'failure'],
  [{ file_json: { path: 'outputs/made.json' } }, 'wrote'],
  [{ file_matches: { path: 'outputs/made.json', not: ['TODO'] } }, 'wrote'],
  [{ file_matches: { path: 'outputs/made.json', all: ['TODO'] } }, 'workspace', 'failure'],
  [{ only_changed: ['outputs'] }, 'workspace'],
  [{ only_changed: [] }, 'wrote', 'failure'],
  [{ command_succeeds: 'test ! -e junk' }, 'workspace'],
  [{ command_succeeds: 'test -e outputs/made.json' }, 'wrote'],
]

const generatedCase = fc.record({
  checks: fc.uniqueArray(fc.constantFrom(...CHECKS), { minLength: 1, maxLength: 2 }),
  place: fc.constantFrom('expect', 'judge', 'judges'),
})

function caseOf({ checks, place }) {
  const listed = (list) => checks.filter(([, , own = 'success']) => own === list).map(([rule]) => rule)
  const [success, failure] = [listed('success'), listed('failure')]
  const judge = { type: 'rule_based', success, failure }
  if (place === 'judges') return { judges: [{ id: 'only', ...judge }] }
  if (place === 'judge' || success.length === 0) return { judge }
  return { expect: { rules: success }, judge: { ...judge, success: [] } }
}

test('a case passes exactly when its agent gave each check what it looks for, live and in a replay', async () => {
  const kinds = Object.keys(AGENTS)
  const samples = fc
    .sample(generatedCase, { seed: SEED, numRuns: CASES, unbiased: true })
    .map((sample, index) => {
      const kind = kinds[index % kinds.length]
      const needed = ['ended', ...sample.checks.flatMap(([, facts]) => facts.split(' '))]
      const deserves = needed.every((fact) => AGENTS[kind].split(' ').includes(fact))
      return { id: `${kind}-${index}`, content: caseOf(sample), deserves }
    })
  const project = createProject(
    suiteFiles({
      agent: AGENT,
      custom: STATEFUL,
      suite: { cases: { parallelism: 4, retry_policy: { max_retries: 1 } } },
      cases: Object.fromEntries(
        samples.map(({ id, content }) => [id, { ...turns('one', 'two'), ...content }]),
      ),
    }),
  )
  const misjudged = ({ statuses }) =>
    samples.flatMap((sample) =>
      (statuses[sample.id] === 'PASS') === sample.deserves
        ? []
        : JSON.stringify([statuses[sample.id], sample]),
    )

  expect(new Set(samples.map(({ deserves }) => deserves)).size).toBe(2)
  expect(misjudged(await project.run())).toEqual([])
  expect(misjudged(await project.run(['--replay']))).toEqual([])
})
