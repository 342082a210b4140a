import fs from 'node:fs'
import { dirname, relative, resolve } from 'node:path'
import { Ajv } from 'ajv'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { createProject, listFiles, REPOSITORY } from '../support/project.js'
import { serve } from '../support/server.js'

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
  ['module', 'node', 'agent.mjs'],
  ['module', 'python', 'agent.py'],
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

    const logged = `${language === 'node' ? 'console.log' : 'print'}('starting')\n${project.read(`evals/${agent}`)}`
    project.write({ [`evals/${agent}`]: logged.replace(') + ', ') * ') })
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
  const { code } = await runAdvice(project, await project.evalcase(['init', '--transport', 'local']))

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
    wrote vitest.config.mts, so that vitest runs the suite too

    Call your own agent from respond() in demo/evals/agent.mjs.

    To teach your coding agent to write cases: npx evalcase init --agent-skill

    Run the suite, and add --watch to run it again at each save:
      npx evalcase run demo/evals/eval.yaml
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
  [{}, ['--transport', 'grpc'], '--transport must be local or http or module, but is "grpc"'],
  [{}, ['--engine', 'codex'], 'the folder has no SKILL.md with instructions'],
  [{ 'SKILL.md': 'Be brief.' }, ['--engine', 'openai_chat'], '--engine openai_chat needs --model'],
  [{ 'SKILL.md': 'Be brief.' }, ['--engine', 'gpt'], '--engine must be claude_code or codex'],
  [{}, ['--module', 'agent.ts'], '--module: there is no file agent.ts'],
  [{}, ['--url', 'localhost:8000'], '--url must start with http://'],
  [{}, ['--url', 'http://127.0.0.1/', '--language', 'node'], 'give one of --engine, --module and --url'],
  [{}, ['a', 'b'], 'init takes one folder, but got a, b'],
])('with %j and %j it writes nothing', async (files, args, message) => {
  const project = createProject(files)
  const { code, out } = await project.evalcase(['init', ...args])

  expect(out).toContain(message)
  expect(code).toBe(1)
  expect(contentsOf(project)).toEqual(files)
})

test('beside a SKILL.md it writes a suite for that skill, which fails without it', async () => {
  const frontmatter = '---\nname: demo\ndescription: Writes release notes from a list of commits\n---\n'
  const project = createProject({
    'SKILL.md': `${frontmatter}# Writes release notes from a list\n\nGroup the changes by **their** audience.\n`,
  })
  const server = await serve(({ body }) => ({
    choices: [
      { finish_reason: 'stop', message: { content: body.messages.map(({ content }) => content).join() } },
    ],
  }))
  project.env.OPENAI_BASE_URL = server.url
  await project.evalcase(['init', '--engine', 'openai_chat', '--model', 'scripted'])
  checkSchema(project.path('evals/cases/reads-skill.yaml'))

  expect(await project.run(['--strict'])).toMatchObject({
    code: 0,
    statuses: { 'reads-skill': 'PASS', 'first-task': 'SKIP' },
  })
  project.write({ 'SKILL.md': frontmatter })
  expect(await project.run()).toMatchObject({ code: 1, statuses: { 'reads-skill': 'FAIL' } })
})

test("a team's own function and endpoint are connected with no code", async () => {
  const project = createProject({
    'src/bot.ts': 'export const chat = ({ prompt }: { prompt: string }) => prompt',
  })
  const server = await serve(({ body }) => ({ reply: body.messages[0].content }))
  await project.evalcase(['init', '--module', 'src/bot.ts', '--export', 'chat'])
  await project.evalcase(['init', 'remote', '--url', server.url])
  const { code, out } = await project.run(['--strict'])

  expect([code, out]).toEqual([0, expect.stringContaining('in all: 2 passed')])
})

test.each([
  [
    'agent.py',
    'def helper(x): pass\ndef run(question: str, retries: int = 3) -> str:\n    return question.upper()\n',
    [],
  ],
  [
    'src/shop/desk.py',
    'async def respond(\n    message,  # what the user said\n):\n    return message.upper()\n',
    [],
  ],
  ['app/bot.py', "def main(call: dict[str, str]):\n    return call['prompt'].upper()\n", []],
  ['app/x.py', 'def shout(text):\n    return text.upper()\n', ['--module', 'app/x.py', '--export', 'shout']],
])("a Python project's function in %s is connected as it is", async (path, code, args) => {
  const decoy = 'def run_agent(prompt):\n    return "not this one"\n'
  const project = createProject(
    {
      'pyproject.toml': '',
      [path]: code,
      'tests/agent.py': decoy,
      'venv/agent.py': decoy,
    },
    'demo',
  )
  const { out } = await project.evalcase(['init', ...args])
  const ran = await project.run(['--strict'])

  expect(out).toContain(`() in ${path}, which`)
  expect(ran.rows.answers, ran.out).toMatchObject({
    status: 'PASS',
    response: ran.rows.answers.prompt.toUpperCase(),
  })
})

test.each([
  [{ 'tsconfig.json': '{}', 'package.json': '{}' }, 'module', 'agent.ts'],
  [{ 'package.json': '{}' }, 'module', 'agent.mjs'],
  [{ 'pyproject.toml': '' }, 'module', 'agent.py'],
  [{ 'go.mod': '' }, 'http', 'agent.mjs'],
])('in a folder with %j the stand-in is a %s one', async (files, transport, agent) => {
  const project = createProject(files)
  await project.evalcase(['init'])

  expect(parse(project.read('evals/eval.yaml')).engine.custom.transport).toBe(transport)
  expect(project.read(`evals/${agent}`)).toContain('respond')
})

test("it speaks the project's package manager, and says what its Vitest config lacks", async () => {
  const own = {
    'package.json': '{"devDependencies": {"evalcase": "*"}}',
    'pnpm-lock.yaml': '',
    'vite.config.ts': 'export default {}',
  }
  const project = createProject({ ...own, '.gitignore': 'node_modules' })
  const { out } = await project.evalcase(['init'])

  expect(out).toContain('vitest runs no eval until you add the plugin to vite.config.ts')
  expect(out).toMatch(/ {2}pnpm evalcase run evals\/eval\.yaml\n$/)
  expect(contentsOf(project)).toMatchObject({
    ...own,
    '.gitignore': 'node_modules\n.vitest-attachments/\n.vitest/\n',
  })
})
