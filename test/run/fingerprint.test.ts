import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { expect, test } from 'vitest'
import { Fingerprints } from '../../src/run/fingerprint.js'
import { affectedCases } from '../../src/suite/depends/affected.js'
import { loadSuites } from '../../src/suite/load.js'
import { Masker } from '../../src/system/mask.js'
import { createProject } from '../support/project.js'

const CASE = { input: { prompt: 'hi' }, expect: { must_contain: ['hi'] } }

function evalFile(args = ['${skill_dir}/agent.sh'], rest = {}) {
  const engine = { name: 'stub', custom: { transport: 'local', local: { command: 'sh', args } } }
  return { 'evals/eval.yaml': { engine, cases: { files: ['evals/cases/a.yaml'] }, ...rest } }
}

const caseFile = (rest) => ({ 'evals/cases/a.yaml': { ...CASE, ...rest } })
const agentProject = (files) => createProject({ 'agent.sh': '', ...evalFile(), ...caseFile(), ...files })
const gitInit = (project, folder = '.') =>
  execFileSync('git', ['init', '-q'], { cwd: project.path(folder), env: project.env })

async function look(project) {
  const request = { projectRoot: project.root, options: {}, env: {}, outputs: [project.path('out')] }
  const [suite] = await loadSuites(project.path('evals/eval.yaml'), request)
  const [evalCase] = suite.cases
  expect(suite.errors ?? evalCase.errors).toBeUndefined()
  const fingerprints = new Fingerprints(suite, new Masker(suite.secrets))
  const { fingerprint: agent, checks_fingerprint: checks } = await fingerprints.keyOf(evalCase, 'with_skill')
  return { suite, fingerprints, agent, checks }
}

async function changes(project, edit) {
  const before = await look(project)
  typeof edit === 'function' ? edit() : project.write(edit)
  const after = await look(project)
  return ['agent', 'checks'].filter((part) => before[part] !== after[part])
}

/** The files that count as the agent's. Replay and the selection of cases must agree on each. */
async function counted(project, files) {
  const found = []
  for (const file of files) {
    const isStale = (await changes(project, { [file]: `edited ${Math.random()}` })).includes('agent')
    const touched = await affectedCases((await look(project)).suite, {}, [project.path(file)])
    expect(touched.get('a') === 'agent', file).toBe(isStale)
    if (isStale) found.push(file)
  }
  return found
}

test('a command depends on its skill root, less what git ignores and what is not the agent', async () => {
  const project = agentProject({
    '.gitignore': 'build\n',
    'inner/.gitignore': 'cache\n',
    'data/golden.txt': '',
    ...caseFile({ expect: { golden_file: 'data/golden.txt' } }),
  })
  const own = ['lib/answer.sh', 'prompts/说明.md', 'inner/code.py']
  const ignored = ['build/out.js']
  const others = ['node_modules/a/index.js', 'lib/a.test.ts', 'test_a.py', 'run.log', 'out/report.md']
  others.push('evals/new-judge.sh', 'data/golden.txt', '.evalcase/demo/x', 'lib/__pycache__/a.pyc')

  expect(await counted(project, [...own, ...ignored, ...others])).toEqual([...own, ...ignored])
  gitInit(project, 'inner')
  gitInit(project)
  expect(await counted(project, [...own, ...ignored, ...others])).toEqual(own)
})

test('what a command names counts even when git ignores it, or when it lies among the evals', async () => {
  const args = ['-c', 'cd "${skill_dir}/dist" && sh ${eval_dir}/run.sh ${input_file} >> ${skill_dir}/calls']
  const project = agentProject({
    '.gitignore': 'dist\ncalls\n',
    'dist/a.js': '',
    'evals/run.sh': '',
    calls: '',
  })
  project.write(evalFile(args))
  gitInit(project)
  const own = ['dist/deep/b.js', 'evals/run.sh', 'evals/helper.sh']

  expect(await counted(project, [...own, 'calls', 'evals/cases/other.yaml'])).toEqual(own)
  project.write(evalFile(args, { watch: ['prompts/**'] }))
  expect(await counted(project, [...own, 'agent.sh', 'prompts/a.md'])).toEqual([
    'evals/run.sh',
    'prompts/a.md',
  ])
})

test('a module depends on the files that it may read, and not on code that it does not import', async () => {
  const engine = { name: 'stub', custom: { transport: 'module', module: { path: 'src/agent.ts' } } }
  const project = agentProject({ 'src/agent.ts': '', ...evalFile(undefined, { engine }) })
  const own = ['src/agent.ts', 'prompts/system.md', 'src/tools.json', 'config/model.yaml', 'system.j2']

  expect(
    await counted(project, [...own, 'src/other.ts', 'tools/a.py', 'README.md', 'evals/notes.md']),
  ).toEqual(own)
})

test("a script's helpers are part of its check, and the world that it looks at is not", async () => {
  const files = ['evals/lib.sh', 'evals/more.py', 'evals/wanted 1.txt', 'shared/rules.py', 'data/orders.db']
  const project = agentProject({
    ...Object.fromEntries(files.map((file) => [file, ''])),
    ...evalFile(undefined, { watch: ['agent.sh'] }),
    ...caseFile({ judge: { type: 'script', script_path: 'evals/judge.sh' } }),
    'evals/judge.sh': '. "$(dirname "$0")/lib.sh"; python3 $HERE/main.py ../data/orders.db',
    'evals/main.py': 'import os, more as m\nfrom shared import rules\nopen("wanted 1.txt")',
  })
  const found = []
  for (const file of files) found.push(await changes(project, { [file]: 'edited' }))

  expect(found).toEqual([['checks'], ['checks'], ['checks'], ['checks'], []])
})

test('settings count wherever they are written, and keys do not', async () => {
  const project = agentProject({ '.env': 'MODEL=one\nMY_API_KEY=made-up-key-1\n' })
  const declared = (PROMPT_KEY) => evalFile(undefined, { environment: { env: { PROMPT_KEY } } })
  const dotEnv = (model, key) => ({
    '.env': `MODEL=${model}\nMY_API_KEY=${key}\nDB=pg://u:${key}@db.invalid\n`,
  })

  expect(await changes(project, dotEnv('two', 'made-up-key-1'))).toEqual(['agent'])
  expect(await changes(project, dotEnv('two', 'made-up-key-2'))).toEqual([])
  const local = (model, key) => ({ '.env.local': dotEnv(model, key)['.env'] })
  expect(await changes(project, local('three', 'made-up-key-3'))).toEqual(['agent'])
  expect(await changes(project, local('three', 'made-up-key-4'))).toEqual([])
  project.write(declared('greeting-one'))
  expect(await changes(project, declared('greeting-two'))).toEqual(['agent'])
})

test("all of a case's own data counts, and its place in a file does not", async () => {
  const project = agentProject({ 'evals/fixtures/repo/a.txt': '' })
  const called = (args) => ({
    judge: { type: 'rule_based', success: [{ tool_called: { name: 'edit', args } }] },
  })
  const history = (content) => ({
    input: {
      prompt: 'hi',
      history: [
        { role: 'user', content },
        { role: 'assistant', content: 'ok' },
      ],
    },
  })
  const pairs = {
    checks: [(line) => called({ file: '/src/a.ts', line, column: 1 }), (apiKey) => called({ apiKey })],
    agent: [(plan) => ({ vars: { plan } }), (number) => history(`message ${number}`)],
  }
  for (const [part, makers] of Object.entries(pairs)) {
    for (const make of makers) {
      project.write(caseFile(make(1)))
      expect(await changes(project, caseFile(make(2)))).toEqual([part])
      const moved = `# moved\n\n${project.read('evals/cases/a.yaml')}`
      expect(await changes(project, { 'evals/cases/a.yaml': moved })).toEqual([])
    }
  }
  project.write(caseFile({ context: { repo_fixture: 'evals/fixtures/repo' } }))
  expect(await changes(project, () => fs.mkdirSync(project.path('evals/fixtures/repo/empty')))).toEqual([
    'agent',
  ])
})

test("the ref's commit is part of the baseline's fingerprint alone", async () => {
  const { suite } = await look(agentProject())
  const both = (commit) => {
    const fingerprints = new Fingerprints(suite, new Masker([]), commit)
    return Promise.all(
      ['with_skill', 'without_skill'].map((variant) => fingerprints.keyOf(suite.cases[0], variant)),
    )
  }
  const [before, after] = [await both('one'), await both('two')]

  expect(after.map((key, index) => key.fingerprint === before[index].fingerprint)).toEqual([true, false])
})

test('a folder with too many files is not read, and nothing from it is fresh', async () => {
  const project = agentProject({ 'many/0': '' })
  for (let name = 1; name <= 10_000; name++) fs.linkSync(project.path('many/0'), project.path(`many/${name}`))
  const [first, second] = [await look(project), await look(project)]

  expect(first.agent).not.toBe(second.agent)
  expect(first.fingerprints.unreadFolder).toBe(project.root)
  expect(Object.keys((await first.fingerprints.agent()).skill_files)).toEqual(['agent.sh'])
})

test('a file that is added, or edited and put back, after the fingerprint was taken is noticed', async () => {
  const project = agentProject({ 'lib/deep/a.sh': 'one' })
  const writtenBy = async (...edits) => {
    const { suite, fingerprints } = await look(project)
    for (const edit of edits) project.write(edit)
    return fingerprints.writtenDuringRun(suite.cases[0])
  }

  expect(await writtenBy({ 'lib/run.log': '' })).toEqual([])
  expect(await writtenBy({ 'lib/new/b.sh': '' })).toEqual([project.path('lib/new/b.sh')])
  expect(await writtenBy({ 'lib/deep/a.sh': 'two' }, { 'lib/deep/a.sh': 'one' })).toEqual([
    project.path('lib/deep/a.sh'),
  ])
})
