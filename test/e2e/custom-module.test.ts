import { expect, test } from 'vitest'
import { createProject } from '../support/project.js'
import { contains, rules, suiteFiles, turns } from '../support/suite.js'

const AGENT = `import { writeFileSync } from 'node:fs'
import { explode } from './deep/explode'
const atImport: string | undefined = process.env.GREETING
export const respond = async ({ case_id, prompt, messages, state, vars, kwargs, signal, workspace, session_id }) => {
  state.seen = (state.seen ?? new Set()).add(prompt)
  if (case_id === 'throws') explode()
  if (case_id === 'hangs') await new Promise(() => signal.addEventListener('abort', () => writeFileSync(process.env.NOTE, 'aborted')))
  if (case_id === 'nothing') return undefined
  if (case_id === 'odd') return { text: 'hi' }
  if (case_id === 'writes') writeFileSync(workspace + '/made.txt', 'x')
  if (case_id === 'result') {
    const transcript = [{ role: 'tool_call', tool_call: { name: 'look', arguments: { after: session_id ?? 'none' } } }]
    return { final_message: '<think>hm</think>done', transcript, session_id: 's', cost_usd: 0.5 }
  }
  const talk = messages.map(({ role }) => role[0]).join('')
  return [atImport, vars.who, kwargs.mode, talk, [...state.seen].join('+')].join('|')
}
`

test('a module is called once a turn, and each way that it can go wrong is an ERROR with its cause', async () => {
  const history = [{ role: 'assistant', content: 'Welcome.' }]
  const project = createProject()
  project.write(
    suiteFiles({
      custom: {
        transport: 'module',
        local: undefined,
        module: { path: 'src/agent.ts', export: 'respond' },
        kwargs: { mode: 'for-${case_id}' },
        env: { NOTE: '${skill_dir}/note.txt' },
      },
      files: {
        '.env': 'GREETING=hello\n',
        'src/agent.ts': AGENT,
        'src/deep/explode.ts':
          'type Never = never\n\nexport function explode(): Never {\n  throw new RangeError("it broke")\n}\n',
      },
      cases: {
        talk: {
          vars: { who: 'c9' },
          trials: 2,
          ...turns({ content: 'a', capture: [{ variable: 'word', pattern: '^(\\w+)' }] }, '{{word}}'),
          ...contains('hello|c9|for-talk|uau|a+hello'),
        },
        history: { input: { history, prompt: 'b' }, ...contains('|au|b') },
        writes: { expect: { files_exist: ['made.txt'] } },
        result: {
          ...turns('a', 'b'),
          ...rules([{ tool_called_in_turn: { turn: 2, name: 'look', args: { after: 's' } } }]),
        },
        blind: rules(undefined, [{ tool_called: { name: 'look' } }]),
        throws: contains('hi'),
        nothing: contains('hi'),
        odd: contains('hi'),
        hangs: { ...contains('hi'), constraints: { timeout_seconds: 2 } },
      },
    }),
  )

  const { rows, statuses, out, json } = await project.run()

  const errors = Object.fromEntries(['blind', 'throws', 'nothing', 'odd', 'hangs'].map((id) => [id, 'ERROR']))
  expect(statuses, out).toEqual({ talk: 'PASS', history: 'PASS', writes: 'PASS', result: 'PASS', ...errors })
  expect(json('result/with_skill/attempt.json').turns[1]).toMatchObject({ response: 'done', cost_usd: 0.5 })
  expect(rows.throws.error).toMatch(/the agent threw RangeError: it broke.*explode\.ts:4:9.*agent\.ts:6:/s)
  expect(out).toMatch(/4\| +throw new RangeError\("it broke"\)/)
  expect(rows.nothing.error).toContain('src/agent.ts returned undefined')
  expect(rows.odd.error).toContain('returned an object with the keys text')
  expect(rows.hangs.error).toContain('timed out after 2 s')
  expect(project.read('note.txt')).toBe('aborted')
})

test('a module that lacks the export or does not compile says so, and validate imports nothing', async () => {
  const suite = (name, source) =>
    suiteFiles({
      name,
      folder: name,
      custom: { transport: 'module', local: undefined, module: { path: 'agent.ts' } },
      files: { 'agent.ts': source },
      cases: { one: contains('hi') },
    })
  const project = createProject({
    ...suite('named', 'export const respond = () => "hi"\n'),
    ...suite('broken', 'export default (\n'),
  })

  expect((await project.evalcase(['validate', '--strict'])).code).toBe(0)
  await project.run()

  expect(project.results('.evalcase/named').rows.one.error).toContain('Set module.export to one of: respond')
  expect(project.results('.evalcase/broken').rows.one).toMatchObject({
    status: 'ERROR',
    error: expect.stringContaining('agent.ts'),
  })
})

test('a function of another shape is ERROR, with what to write instead', async () => {
  const wrapper = 'export default ({ prompt }) => yourAgent(prompt)'
  const shapes = {
    joins: ["export default (question) => 'hi, you said ' + question", wrapper],
    lowers: ['export default (question) => question.toLowerCase()', wrapper],
    instance: ['export default new (class { ask() {} })()', wrapper],
    response: ["export default () => new Response('hi')", 'returned an object of the class Response'],
    yields: ["export default async function* () { yield 'hi' }", 'returned a stream. Return text'],
    alias: ["export { default } from '@/agent'", 'set resolve.alias'],
  }
  const custom = { transport: 'module', local: undefined, module: { path: 'agent.ts' } }
  const project = createProject()
  for (const [name, [source]] of Object.entries(shapes))
    project.write(
      suiteFiles({
        name,
        folder: name,
        custom,
        files: { 'agent.ts': source },
        cases: { one: contains('hi') },
      }),
    )

  const { out } = await project.run()

  for (const [name, [, advice]] of Object.entries(shapes))
    expect(project.results(`.evalcase/${name}`).rows.one, out).toMatchObject({
      status: 'ERROR',
      error: expect.stringContaining(advice),
    })
})

const WRITER = `import fs from 'node:fs'
export default (input) => {
  const write = (workspace) => fs.writeFileSync(workspace + '/made.txt', 'x')
  if (input.prompt === 'write') write(input.workspace)
  if (input.prompt === 'write by kwarg') write(input.kwargs.folder)
  if (input.prompt === 'delete') fs.rmdirSync(input.workspace)
  if (input.prompt === 'list') return 'has ' + fs.readdirSync(input.workspace)
  return 'done'
}
`

function writerSuite(cases, custom = {}) {
  const module = { transport: 'module', local: undefined, module: { path: 'agent.ts' }, ...custom }
  const { 'SKILL.md': _, ...files } = suiteFiles({
    custom: module,
    suite: { name: 'demo' },
    files: { 'agent.ts': WRITER },
    cases,
  })
  return files
}

test('an empty workspace is made when a module asks for it, and what it does there is checked and replayed', async () => {
  const changesNothing = rules([{ only_changed: ['other.txt'] }])
  const cases = {
    unasked: contains('done'),
    idle: { expect: { files_exist: ['made.txt'] } },
    writes: { input: { prompt: 'write' }, ...changesNothing },
    later: { ...turns('hi', 'write', 'list'), ...contains('has made.txt') },
    given: { input: { prompt: 'list' }, context: { files: { 'a.txt': 'a' } }, ...contains('has a.txt') },
    deletes: { ...turns('delete', 'hi'), expect: { files_not_exist: ['made.txt'] } },
  }
  const project = createProject(writerSuite(cases))

  const { statuses, rows, out, json } = await project.run()

  const expected = { unasked: 'PASS', idle: 'FAIL', writes: 'FAIL', later: 'PASS', given: 'PASS' }
  expect(statuses, out).toEqual({ ...expected, deletes: 'ERROR' })
  expect(rows.deletes.error).toContain('the agent deleted its workspace')
  expect(json('unasked/with_skill/attempt.json').recorded_files.workspace).toBe('')

  const later = { ...cases.later, expect: { files_exist: ['made.txt'] } }
  project.write({ 'evals/cases/later.yaml': writerSuite({ later })['evals/cases/later.yaml'] })
  const replay = await project.run(['--replay'])

  expect(replay.statuses, replay.out).toMatchObject(expected)
  expect(replay.json('later/with_skill/attempt.json').replayed).toBe(true)
})

test('a module that is told its workspace in a kwarg finds it there', async () => {
  const writes = { input: { prompt: 'write by kwarg' }, expect: { files_exist: ['made.txt'] } }
  const project = createProject(writerSuite({ writes }, { kwargs: { folder: '${workspace}' } }))

  const { statuses, out } = await project.run()

  expect(statuses, out).toEqual({ writes: 'PASS' })
})
