// A plugin's cases on several engines. `npm run test:engines` holds their verdicts to the real `claude plugin eval`.
import { expect, test } from 'vitest'
import { stringify } from 'yaml'
import { recorded, runCliSuite } from '../support/agent-cli.js'
import { completion, lastMessage, verdicts } from '../support/models.js'
import { createProject } from '../support/project.js'
import { serve } from '../support/server.js'
import { agentSource } from '../support/suite.js'

const AGENT = `fs.writeFileSync('made.txt', 'mode ' + process.env.EVAL_MODE)
const skill = { role: 'tool_call', tool_call: { name: 'skill', arguments: { name: 'demo' } } }
const calls = input.variant === 'with_skill' ? [skill] : []
const final_message = 'a'.repeat(60) + '!'
return { exit_code: 0, final_message, transcript: [...calls, { role: 'assistant', content: final_message }] }`

const regex = (pattern, more) => ({ type: 'regex', pattern, ...more })
const inFile = (path) => ({ target: { source: 'file', path } })

const CASES = {
  weighted: { graders: [regex('a(?=!)', { weight: 3 }), regex('b')] },
  skill: { graders: [regex('a'), { type: 'tool_used', tool: 'Skill', input_match: '"tools:demo"' }] },
  unscored: { graders: [regex('a'), regex('b', { arm: 'with-only' })] },
  'only-skill': { graders: [{ type: 'tool_used', tool: 'Skill' }] },
  'no-such-tool': { graders: [{ type: 'tool_used', tool: 'Bash', min: 0, max: 0 }] },
  'no-such-server': { graders: [regex('x', { target: 'mock_calls', match: 'not_contains' })] },
  braces: { graders: [{ type: 'file_exists', path: '*.{txt,md}', exists: false }] },
  scaffold: {
    context: { scaffold_script: 'setup.sh' },
    execution: { env: { EVAL_MODE: 'dry' } },
    graders: [
      regex('seed', inFile('seed.txt')),
      regex('mode dry', inFile('made.txt')),
      { type: 'file_exists', path: 'seed.txt', exists: false },
    ],
  },
  'lost-scaffold': { context: { scaffold_script: 'gone.sh' }, graders: [regex('a')] },
}

function createPlugin(cases) {
  const files = Object.entries(cases).map(([name, { execution, graders, ...rest }]) => [
    `evals/${name}/case.yaml`,
    stringify({
      schema_version: '1.1',
      name,
      runs: 1,
      execution: { prompt: 'hi', ...execution },
      graders: graders.map((grader, index) => ({ name: `g${index}`, ...grader })),
      ...rest,
    }),
  ])
  const project = createProject({
    '.claude-plugin/plugin.json': { name: 'tools' },
    'skills/demo/SKILL.md': '---\nname: demo\n---\n',
    'evals/scaffold/setup.sh': 'cp "$(dirname "$0")/seed.txt" . && touch ~/touched\n',
    'evals/scaffold/seed.txt': 'seed',
    '../agent.mjs': agentSource(AGENT),
    ...Object.fromEntries(files),
  })
  const local = { command: 'node', args: [project.path('../agent.mjs'), '${input_file}'] }
  project.write({ '../engine.yaml': { engine: { name: 'stub', custom: { transport: 'local', local } } } })
  return project
}

const FLAGS = ['--auto', '--engine-config', '../engine.yaml']

function verdictsOf({ result }) {
  const verdicts = {}
  for (const { case_id, status, scores } of result.case_results)
    verdicts[case_id] = [
      ...(verdicts[case_id] ?? []),
      status === 'ERROR' ? status : `${status} ${scores.score}`,
    ]
  return verdicts
}

test('the cases run in place, and the same after import', async () => {
  const project = createPlugin(CASES)
  const { out } = await project.run(FLAGS)
  const results = project.results('.evalcase/tools')
  expect(verdictsOf(results), out).toEqual({
    weighted: ['FAIL 0.75', 'FAIL 0.75'],
    skill: ['PASS 1', 'PASS 1'],
    unscored: ['PASS 1', 'PASS 1'],
    'only-skill': ['PASS 1', 'FAIL 0'],
    'no-such-tool': ['ERROR', 'ERROR'],
    'no-such-server': ['ERROR', 'ERROR'],
    braces: ['ERROR', 'ERROR'],
    scaffold: ['PASS 1', 'PASS 1'],
    'lost-scaffold': ['ERROR', 'ERROR'],
  })
  expect(out).toMatch(/evals\/weighted\/case.yaml:\d+/)
  expect(results.rows['no-such-tool'].error).toContain('stub is not known to have a tool called Bash')
  expect(results.read('scaffold/with_skill/outputs/workspace/made.txt')).toBe('mode dry')
  expect(() => results.read('scaffold/with_skill/outputs/workspace/seed.txt')).toThrow()
  expect(() => project.read('../home/touched')).toThrow()

  expect((await project.evalcase(['import'])).out).toContain('imported 9 cases')
  const imported = await project.run(FLAGS)
  expect(verdictsOf(project.results('.evalcase/project')), imported.out).toEqual(verdictsOf(results))
  expect(project.results('.evalcase/tools').folder).toBe(results.folder)
})

test('with no baseline every grader counts, a slow regex is stopped, and an edited scaffold is not replayed', async () => {
  const { skill, unscored, scaffold } = CASES
  const project = createPlugin({ skill, unscored, scaffold, slow: { graders: [regex('^(a+)+$')] } })
  const flags = [...FLAGS, '--baseline=false']
  await project.run(flags)
  const results = project.results('.evalcase/tools')
  expect(verdictsOf(results)).toEqual({
    skill: ['PASS 1'],
    unscored: ['FAIL 0.5'],
    scaffold: ['PASS 1'],
    slow: ['ERROR'],
  })
  expect(results.rows.slow.error).toContain('was stopped after 5 seconds')

  project.write({ 'evals/scaffold/seed.txt': 'weed' })
  await project.run([...flags, '--replay', '--include-case-name', 'scaffold'])
  expect(project.results('.evalcase/tools').statuses.scaffold).not.toBe('PASS')
})

test('a model judge votes three times, and the repository stays as the scaffold left it', async () => {
  const server = await serve((request) =>
    completion(lastMessage(request) === 'hi' ? 'quince' : verdicts(lastMessage(request).includes('quince'))),
  )
  const llm = (more) => ({ type: 'llm', criteria: 'Names a fruit', ...more })
  const project = createPlugin({ judged: { graders: [regex('quince'), llm()] } })
  const flags = ['--auto', '--baseline=false', '--engine', 'openai_chat', '--model', 'acme/m']
  const { out } = await project.run(flags, { env: { ACME_BASE_URL: server.url } })
  const [row] = project.results('.evalcase/tools').result.case_results
  expect(
    row.judge_results.map(({ status }) => status),
    out,
  ).toEqual(['PASS', 'PASS'])
  expect(server.requests).toHaveLength(4)

  const dirty = createPlugin({ scaffold: { context: { scaffold_script: 'setup.sh' }, graders: [llm()] } })
  dirty.write({
    'evals/scaffold/setup.sh': 'git init -q && touch draft.txt\n',
    '../agent.mjs': agentSource("return cp.execSync('git status --short draft.txt').toString()"),
    '../judge.yaml': { engine: { name: 'openai_chat', model: { name: 'm', base_url: server.url } } },
  })
  await dirty.run([...FLAGS, '--baseline=false', '--judge-engine-config', '../judge.yaml'])
  expect(dirty.results('.evalcase/tools').rows.scaffold.response).toContain('?? draft.txt')
})

test('Claude Code gets the plugin and its mocks in one arm, and graders read its calls', async () => {
  const tool = 'mcp__plugin_tools_shop__get'
  const event = (type, block) => JSON.stringify({ type, message: { content: [block] } })
  const called = (input) =>
    [
      event('assistant', { type: 'tool_use', id: 'a', name: 'Read', input: {} }),
      event('user', { type: 'tool_result', tool_use_id: 'a', content: '' }),
      event('assistant', { type: 'tool_use', id: 'b', name: tool, input }),
      event('user', { type: 'tool_result', tool_use_id: 'b', content: 'paid' }),
      recorded('claude_code', 'memory-1'),
    ].join('\n')
  const caseWith = (prompt, ...graders) => ({
    schema_version: '1.1',
    runs: 1,
    execution: { prompt },
    graders: graders.map((grader, index) => ({ name: `g${index}`, ...grader })),
  })
  const { statuses, rows, calls, out } = await runCliSuite({
    engine: { name: 'claude_code' },
    cases: {},
    suite: { cases: { files: ['evals/*/case.yaml'] }, benchmark: { enabled: true } },
    plays: { right: { stdout: called({ id: 7 }) }, wrong: { stdout: called({ id: 'x' }) } },
    files: {
      '.claude-plugin/plugin.json': { name: 'tools', mcpServers: { shop: { command: 'shop' } } },
      'evals/mocks/shop/get.md': '---\nexpect: { id: number }\n---\npaid',
      'evals/a/case.yaml': caseWith(
        'right',
        { type: 'tool_order', before: 'Read', after: { tool, input_match: '"id":7' } },
        regex('"output":"paid","verdict":"ok"', { target: 'mock_calls' }),
        regex('"name":"Read"', { target: 'trace' }),
      ),
      'evals/b/case.yaml': caseWith('right', { type: 'tool_order', before: tool, after: 'Read' }),
      'evals/c/case.yaml': caseWith('wrong', { type: 'tool_used', tool }),
      'evals/d/case.yaml': caseWith('right', { type: 'tool_used', tool: 'Task', min: 0, max: 0 }),
    },
  })

  expect(statuses, out).toEqual({ a: 'PASS', b: 'FAIL', c: 'FAIL', d: 'ERROR' })
  expect(rows.c.scores).toEqual({ score: 0 })
  const flagsOf = ({ argv }) =>
    ['--plugin-dir', 'mcp__plugin_tools_shop'].filter((flag) => argv.join().includes(flag))
  expect(calls.slice(0, 2).map(flagsOf)).toEqual([['--plugin-dir', 'mcp__plugin_tools_shop'], []])
})
