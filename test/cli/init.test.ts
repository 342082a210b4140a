import fs from 'node:fs'
import { dirname, relative, resolve } from 'node:path'
import { Ajv } from 'ajv'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { createProject, listFiles, REPOSITORY } from '../support/project.js'

const GREEN = { adds: 'PASS', declines: 'PASS' }

const contentsOf = (project) =>
  Object.fromEntries(
    listFiles(project.root).map((file) => [relative(project.root, file), project.read(file)]),
  )

/** Runs the command that `init` printed, through a shell, as a user who pastes it would. */
function runAdvice(project, { out }) {
  const [, command] = /^ {2}(?:npx )?evalcase (run .*)$/m.exec(out)
  return project.start('sh', ['-c', `node "$0" ${command}`, `${REPOSITORY}/dist/main/cli.js`]).done
}

/** Holds a YAML file against the schema that its first line names, and returns that schema's path. */
function checkSchema(file) {
  const text = fs.readFileSync(file, 'utf8')
  const path = resolve(dirname(file), /^# yaml-language-server: \$schema=(.*)/.exec(text)[1])
  const validate = new Ajv({ strict: false }).compile(JSON.parse(fs.readFileSync(path, 'utf8')))
  validate(parse(text))
  expect(validate.errors).toBeNull()
  return path
}

test.each([
  ['local', 'node', 'agent.mjs'],
  ['local', 'python', 'agent.py'],
  ['http', 'node', 'agent.mjs'],
  ['http', 'python', 'agent.py'],
])(
  '%s in %s is green in an empty folder, and red once the agent is wrong',
  async (transport, language, agent) => {
    const project = createProject({}, 'demo')
    await project.evalcase(['init', '--transport', transport, '--language', language])
    expect(parse(project.read('evals/eval.yaml')).engine.custom.transport).toBe(transport)
    expect(checkSchema(project.path('evals/eval.yaml'))).toBe(project.path('evals/schemas/eval.schema.json'))

    expect(await project.run(['--strict'])).toMatchObject({ code: 0, statuses: GREEN })
    expect(fs.readdirSync(project.root).sort()).toEqual(['.evalcase', 'evals'])

    project.write({ [`evals/${agent}`]: project.read(`evals/${agent}`).replace(') + ', ') * ') })
    expect(await project.run()).toMatchObject({ code: 1, statuses: { adds: 'FAIL', declines: 'PASS' } })
  },
)

test('a file that the starter agent may import makes its recordings stale', async () => {
  const project = createProject({ 'mine.py': '', 'evals/helper.py': '' }, 'demo')
  await project.evalcase(['init', '--language', 'python'])
  const replays = async (edit) => {
    project.write(edit)
    return (await project.run(['--replay'])).rows.adds.replayed ?? false
  }
  await project.run()

  expect([
    await replays({}),
    await replays({ 'mine.py': '#' }),
    await replays({ 'evals/helper.py': '#' }),
  ]).toEqual([true, false, false])
})

test('in an existing skill it leaves the skill and its other cases alone', async () => {
  const own = {
    'SKILL.md': '---\nname: demo\n---\nBe brief.\n',
    'evals/cases/other.yaml': 'input: { prompt: hi }\nexpect: { must_contain: [never] }\n',
  }
  const project = createProject(own)
  const { code } = await runAdvice(project, await project.evalcase(['init']))

  expect(code).toBe(0)
  expect(project.results().statuses).toEqual(GREEN)
  expect(contentsOf(project)).toMatchObject(own)
})

test('the printed command works for an oddly named folder, hidden, inside a skill', async () => {
  const project = createProject({ 'SKILL.md': '---\nname: demo\n---\n' })
  const { code } = await runAdvice(project, await project.evalcase(['init', ".drafts/it's [new] $& (2)"]))

  expect(code).toBe(0)
  expect(project.results().statuses).toEqual(GREEN)
})

test('where the package is installed, the files point at its schemas', async () => {
  const project = createProject()
  fs.mkdirSync(project.path('node_modules'))
  fs.symlinkSync(REPOSITORY, project.path('node_modules/evalcase'))
  const { out } = await project.evalcase(['init', 'demo'])

  expect(out).toMatchInlineSnapshot(`
    "wrote demo/evals/eval.yaml
    wrote demo/evals/cases/adds.yaml
    wrote demo/evals/cases/declines.yaml
    wrote demo/evals/agent.mjs

    Run the suite:
      npx evalcase run demo/evals/eval.yaml
    Then call your own agent from respond() in demo/evals/agent.mjs.
    "
  `)
  for (const [file, kind] of [
    ['eval.yaml', 'eval'],
    ['cases/adds.yaml', 'case'],
    ['cases/declines.yaml', 'case'],
  ]) {
    expect(checkSchema(project.path(`demo/evals/${file}`))).toBe(
      project.path(`node_modules/evalcase/schemas/${kind}.schema.json`),
    )
  }
})

test.each([
  [{ 'evals/eval.yaml': 'mine' }, [], 'Already there: evals/eval.yaml.'],
  [{ 'evals/agent.mjs': 'mine' }, [], 'Already there: evals/agent.mjs.'],
  [{ 'evals/cases': 'mine' }, [], 'Already there: evals/cases.'],
  [{ notes: 'mine' }, ['notes'], 'Already there: notes.'],
  [{}, ['--language', 'go'], '--language must be node or python, but is "go"'],
  [{}, ['--transport', 'grpc'], '--transport must be local or http, but is "grpc"'],
  [{}, ['a', 'b'], 'init takes one folder, but got a, b'],
])('with %j and %j it writes nothing', async (files, args, message) => {
  const project = createProject(files)
  const { code, out } = await project.evalcase(['init', ...args])

  expect(out).toContain(message)
  expect(code).toBe(1)
  expect(contentsOf(project)).toEqual(files)
})
