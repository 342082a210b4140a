// Where a suite's root is, what it installs, and values that are not what they seem.
import { expect, test } from 'vitest'
import { findFiles } from '../../src/system/globs.js'
import { CASE, EVAL, load, loadCase, loadEval } from '../support/load.js'
import { createProject } from '../support/project.js'

test.for(['.git/HEAD', 'package.json'])('the skill root is never above %s', async (marker) => {
  const above = { 'SKILL.md': '', '.env': 'FROM_ABOVE=1', 'a.yaml': 'not a case' }
  const files = { [`top/repo/${marker}`]: '{}', 'top/repo/eval.yaml': EVAL, 'top/repo/a.yaml': CASE }
  for (const [name, text] of Object.entries(above)) files[`top/${name}`] = text
  const { suite, project, errors } = await load(files, { file: 'top/repo/eval.yaml' })

  expect(errors).toEqual([])
  expect([suite.skillRoot, suite.skills, suite.env.FROM_ABOVE]).toEqual([
    project.path('top/repo'),
    [],
    undefined,
  ])
})

test('a package.json in evals/ does not hide the skill', async () => {
  const files = { 'SKILL.md': '', 'evals/package.json': '{}', 'evals/eval.yaml': EVAL, 'a.yaml': CASE }
  expect((await load(files, { file: 'evals/eval.yaml' })).suite.skills).toHaveLength(1)
})

test('skills that would replace each other are an error that names target', async () => {
  const files = { 'x/SKILL.md': '', 'y/SKILL.md': '' }
  const errorsOf = async (skills, suite = EVAL) =>
    (await loadEval(`${suite}skills: ${skills}`, { files })).errors
  const cli = 'engine: { name: codex }\ncases: { files: a.yaml }\n'
  const refusal = [expect.stringMatching(/x and [xy] go in the same folder.*target/)]

  expect(await errorsOf('[{ path: x }, { path: y }]')).toEqual(refusal)
  expect(await errorsOf('[{ path: x, target: s }, { path: y, target: ./s/ }]', cli)).toEqual(refusal)
  expect(await errorsOf('[{ path: x }, { path: x }]', cli)).toEqual(refusal)
  expect(await errorsOf('[{ path: x }, { path: y, target: y }]')).toEqual([])
  expect(await errorsOf('[{ path: x }, { path: y }]', cli)).toEqual([])
})

test('the other suites beside the eval file are not installed', async () => {
  const { suite } = await loadEval(EVAL, { files: { 'slow.eval.yaml': EVAL, 'assets/eval.yaml': '' } })
  expect(await findFiles(suite.skills[0].files)).toEqual(['SKILL.md', 'assets/eval.yaml'])
})

test.for(['0', 'none', 'N', '" "'])('skip: %s runs the case, with a warning', async (value) => {
  const { first, warnings } = await loadCase(`${CASE}skip: ${value}\nknown_failure: ${value}`)
  expect([first.skip, first.knownFailure]).toEqual([undefined, undefined])
  expect(warnings).toEqual([
    expect.stringMatching(/skip: .* read as false/),
    expect.stringMatching(/known_failure: /),
  ])
})

test('.env with CR line ends', async () => {
  const { suite } = await loadCase(CASE, { files: { '.env': '# keys\rFIRST=1\rSECOND="2"\r' } })
  expect(suite.env).toMatchObject({ FIRST: '1', SECOND: '2' })
})

test('the newer keys are read', async () => {
  const { suite, first, warnings } = await loadCase(
    `${CASE}required: true\nknown_failure: later\nvars: { n: [1] }`,
    {
      suite: 'name: Shop\ngate: { min_pass_rate: 0.9 }\nbenchmark: { against: main }',
      options: { concurrency: 7 },
    },
  )
  expect(warnings).toEqual([])
  expect(first).toMatchObject({ required: true, knownFailure: 'later', vars: { n: [1] } })
  expect(suite).toMatchObject({
    name: 'Shop',
    gate: { minPassRate: 0.9 },
    against: { value: 'main' },
    parallelism: 7,
  })
  expect(suite.variants).toEqual(['with_skill', 'without_skill'])
})

test('a note under a key of ours, or one close to it, is refused until it starts with x-', async () => {
  const notes = [
    'required: [node]',
    'vars: none',
    'bars: 2',
    'each: { day: 1 }',
    'budget: small',
    'label: { is: a }',
  ]
  for (const note of notes) expect((await loadCase(CASE + note)).errors).toHaveLength(1)
  for (const suite of ['gate: { owner: me }', 'name: { en: Shop }', 'matrix: [linux]', 'trigger: [a]'])
    expect((await loadCase(CASE, { suite })).errors).not.toEqual([])
  expect((await loadCase(`${CASE}label: smoke`)).errors).toEqual([])
  const renamed = await loadCase(CASE + notes.map((note) => `x-${note}\n`).join(''), { suite: 'date: today' })
  expect(renamed).toMatchObject({ errors: [], warnings: [expect.stringContaining('"date" is ignored')] })
})

test('.skill-up.yaml is answered by name', async () => {
  const { warnings } = await loadCase(CASE, { files: { '.skill-up.yaml': 'env: { A: b }' } })
  expect(warnings).toEqual([expect.stringMatching(/^.skill-up.yaml:1:1: .* is not read/)])
})

test.for([
  ['{ name: codex }', '.agents/skills', 0],
  ['{ name: opencode }', '.claude/skills', 0],
  ['{ name: a, custom: { transport: acp, acp: { command: other } } }', '.agents/skills', 1],
  ['{ name: a, custom: { transport: acp, acp: { command: claude-code-acp } } }', '.claude/skills', 1],
])(
  'a copy of the skill in the home is refused for %s unless it can be kept out, or is accepted',
  async ([engine, folder, refusals]) => {
    const home = createProject({ [`${folder}/demo/SKILL.md`]: '' }).root
    const problemsOf = async (agentHome) => {
      const suite = `engine: ${engine}\ncases: { files: a.yaml }\nenvironment: { ${agentHome} }`
      const { errors, warnings } = await loadEval(suite, {
        files: { 'SKILL.md': '---\nname: demo\n---' },
        env: { HOME: home },
      })
      return { errors, warnings }
    }
    const named = expect.stringContaining(`${folder}/demo`)
    expect(await problemsOf('')).toEqual({ errors: Array(refusals).fill(named), warnings: [] })
    expect(await problemsOf('agent_home: user')).toEqual({ errors: [], warnings: [named] })
    expect(await problemsOf('agent_home: temporary')).toEqual({ errors: [], warnings: [] })
  },
)
