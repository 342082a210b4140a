// What a skill's folder holds and the agent must not get, and case files that a glob nearly matches.
import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { affectedCases } from '../../src/suite/depends/affected.js'
import { loadSuites } from '../../src/suite/load.js'
import { findFiles } from '../../src/system/globs.js'
import { load } from '../support/load.js'
import { createProject } from '../support/project.js'

const empty = (names) => Object.fromEntries(names.map((name) => [name, '']))
const asks = (rest) => ({ input: { prompt: 'hi' }, ...rest })

async function loadSkill(files, rest = {}) {
  const written = { engine: { name: 'codex' }, cases: { files: [asks()] }, ...rest }
  const { suite, errors } = await load(
    { 'SKILL.md': '', 'evals/eval.yaml': written, ...files },
    { file: 'evals/eval.yaml' },
  )
  expect([errors, suite.cases.flatMap((each) => each.errors ?? [])]).toEqual([[], []])
  return { suite, installed: await findFiles(suite.skills[0].files) }
}

test('no file of secrets is installed unless include names it, and their secrets are masked', async () => {
  const secret = {
    '.env.local': '\ufeffSHOP_API_KEY="made-up-local"\r\nMODE=an-ordinary-value\r\n',
    '.ENV.Production': 'export DB=postgres://app:made-up-in-url@db.invalid/app',
    'prod.env': 'TOKEN=made-up-ending',
    '.envrc': 'export GH_TOKEN=made-up-envrc',
    '.npmrc':
      '//a.invalid/:_authToken=made-up-npm\n//b.invalid/:_authToken=${AN_NPM_VARIABLE}\n_auth = made-up-basic',
    '.netrc': 'machine a.invalid login me password made-up-netrc\n',
    '.pypirc': '[pypi]\nusername = __token__\npassword = made-up-pypi\n',
    '.pgpass': 'db.invalid:5432:app:me:made-up-pgpass\r\n',
    '.git-credentials': 'https://me:made-up-git@a.invalid\n',
    'scripts/.env': 'API_KEY=made-up-beside-a-script',
    'tools/a/b/.env.staging': 'API_KEY=made-up-deep',
    'web/.npmrc': '_authToken=made-up-web',
    '.streamlit/secrets.toml': 'title = "an-ordinary-value"\napi_key = "made-up-toml"',
    '.aws/credentials': '[default]\naws_secret_access_key = made-up-aws',
    '.docker/config.json': '{"auths": {"a.invalid": {"auth": "made-up-docker"}}}',
    '.claude/settings.local.json': '{"env":{"SHOP_KEY":"made-up-json"}}',
  }
  const ordinary = ['.env.example', '.env.local.sample', 'environment.md', 'example.env']
  const { suite, installed } = await loadSkill({
    ...secret,
    ...empty(ordinary),
    '.env.example': 'API_KEY=put-yours-here',
    'evals/fixtures/repo/.env': 'API_KEY=of-a-fixture',
    'node_modules/a/.env': 'API_KEY=of-a-package',
  })
  const named = await loadSkill(secret, { skills: [{ path: '.', include: ['**', '.npmrc'] }] })

  expect(installed).toEqual([...ordinary, 'SKILL.md'].sort())
  expect(named.installed).toEqual(['.npmrc', 'SKILL.md'])
  expect(suite.secrets.sort()).toEqual(
    Object.values(secret)
      .join()
      .match(/made-up[\w-]+/g)
      .sort(),
  )
})

test("what only grades is not installed, and what the skill's own text names is", async () => {
  const rules = [
    { check: { path: 'tests/check.ts' } },
    { check: { path: 'scripts/verify.ts' } },
    ...['schemas/private.json', 'schemas/public.json', 'forms/a.json', 'assets/deep.json'].map((schema) => ({
      output_json: { schema },
    })),
  ]
  const model = { name: 'openai_chat', model: { name: 'm', base_url: 'http://127.0.0.1:1' } }
  const cases = [
    asks({ expect: { golden_file: 'expected/out.txt', rules } }),
    asks({ judge: { type: 'script', script_path: 'tests/judge.sh' } }),
    asks({
      judge: {
        type: 'agent_judge',
        criteria: ['Is kind'],
        engine: { ...model, name: 'codex' },
        skills: [{ path: 'rubric' }],
      },
    }),
  ]
  const kept = {
    'SKILL.md':
      'Write out.txt as `{baseDir}/schemas/public.json` says. See forms/*.json. Run scripts/run.ts.',
    'README.md': 'Test it with tests/judge.sh and expected/out.txt.',
    'references/guide.md': 'It must fit [this](../assets/deep.json).',
    'scripts/run.ts': "import './lib.js'",
    'scripts/lib.ts': '',
    'schemas/public.json': { type: 'object' },
    'forms/a.json': { type: 'object' },
    'assets/deep.json': { type: 'object' },
  }
  const withheld = {
    'tests/check.ts': "import './wanted'",
    'tests/judge.sh': 'diff out.txt "$(dirname "$0")/answer.txt"',
    'scripts/verify.ts': "import './lib.js'",
    'schemas/private.json': { type: 'object' },
    ...empty(['tests/wanted.ts', 'tests/answer.txt', 'expected/out.txt', 'rubric/SKILL.md']),
  }
  const { installed } = await loadSkill({ ...kept, ...withheld }, { cases: { files: cases } })

  expect(installed).toEqual(Object.keys(kept).sort())
})

test("a check's helpers and data are withheld wherever they lie, unless the agent's side needs them", async () => {
  const rules = ['check.ts', 'evals/other.py'].map((path) => ({ check: { path } }))
  const cases = [
    asks({ expect: { rules } }),
    { input: { prompt: 'Add up sales.csv.' }, judge: { type: 'script', script_path: 'judge.sh' } },
    asks({ judge: { type: 'script', script_path: 'evals/judge.sh', args: ['../given.txt'] } }),
    'more.ts',
  ]
  const kept = {
    'SKILL.md': 'Run `python -m scripts.convert`, then fill in form.html. See guide.md.',
    'README.md': 'It has tools/unused.txt.',
    'package.json': {},
    'bin/agent.js': "import '../lib/of-agent.js'",
    'tools/report.js': "import '../lib/of-script.js'\nread('golden/a.txt')",
    'scripts/convert.py': 'import of_convert',
    'golden/a.txt': '',
    ...empty(['lib/of-agent.js', 'lib/of-script.js', 'scripts/of_convert.py', 'assets/form.html']),
    ...empty(['guide.md', 'sales.csv', 'tools/unused.txt', 'docs/a.txt', 'config.json']),
  }
  const withheld = {
    'check.ts': `import './grade.js'; import './lib/of-agent.js'; import './lib/of-script.js'
      read('package.json', 'README.md', 'SKILL.md', 'guide.md', 'assets/form.html', 'golden/a.txt')
      read(join(workspace, 'docs'), join(import.meta.dirname, 'expected', name))`,
    'grade.ts': "import wanted from './answers.json'; require('./table')",
    'graders/__init__.py': 'from .text import marks',
    'more.ts':
      "import word from './word.json'; export default [{ input: { prompt: 'hi' }, expect: { must_contain: word } }]",
    'word.json': ['hi'],
    ...empty(['graders/text.py', 'table.json', 'given.txt']),
    'judge.sh': 'python3 "$(dirname "$0")/compare.py" sales.csv',
    'compare.py': 'import scoring\nKEY = Path(__file__).parent / "keys" / "a.json"',
    ...empty(['answers.json', 'expected/a.txt', 'scoring.py', 'keys/a.json', 'lib/marks.py', 'totals.txt']),
  }
  const { installed } = await loadSkill(
    {
      ...kept,
      ...withheld,
      'evals/other.py': 'from graders import marks\nfrom lib import marks\nfrom scripts import convert',
      'evals/judge.sh': 'cmp config.json "$(dirname "$0")/../totals.txt"',
    },
    {
      engine: {
        name: 'mine',
        custom: { transport: 'local', local: { command: 'node', args: ['bin/agent.js'] } },
      },
      cases: { files: cases },
    },
  )

  expect(installed).toEqual(Object.keys(kept).sort())
})

test("a file that grades stays when the skill's text or its script names it in another way", async () => {
  const schemas = ['schemas/order.json', 'forms/line.json', 'hidden/total.json']
  const { installed } = await loadSkill(
    {
      'SKILL.md':
        '---\nname: shop\ndescription: Orders.\n---\nFollow .claude/skills/shop/schemas/order.json, write total.json, and run validate.py.',
      'scripts/validate.py': 'forms = Path(__file__).parent.parent/"forms"',
      ...Object.fromEntries(schemas.map((path) => [path, '{"type": "object"}'])),
    },
    {
      cases: {
        files: [
          asks({
            expect: { rules: schemas.map((schema) => ({ output_json: { schema } })) },
            judge: { type: 'script', script_path: 'scripts/validate.py' },
          }),
        ],
      },
    },
  )

  expect(installed).toEqual(['SKILL.md', 'forms/line.json', 'schemas/order.json', 'scripts/validate.py'])
})

test("a schema stays when the agent's side needs it, and a golden file does not", async () => {
  const kept = ['assets/of-text.json', 'schemas/of-code.json', 'schemas/of-prompt.json']
  const schemas = [...kept, 'schemas/of-test.json']
  const rules = schemas.map((schema) => ({ output_json: { schema } }))
  const { installed } = await loadSkill(
    {
      'SKILL.md': 'Fit of-text.json, and run `npm start`.',
      'bin/main.js': "read('../schemas/of-code.json'); write('../golden.txt')",
      'tests/main.js': "read('../schemas/of-test.json')",
      'golden.txt': 'a',
      ...Object.fromEntries(schemas.map((path) => [path, { type: 'object' }])),
    },
    {
      cases: {
        files: [
          {
            input: { prompt: 'Follow schemas/of-prompt.json.' },
            expect: { golden_file: 'golden.txt', rules },
          },
        ],
      },
    },
  )

  expect(installed).toEqual(['SKILL.md', 'bin/main.js', 'tests/main.js', ...kept].sort())
})

test('a command that only looks for the answers is not given them', async () => {
  const local = { command: 'sh', args: ['-c', 'cat golden.txt grade.js answers.json'] }
  const { installed } = await loadSkill(
    {
      'check.js': "import './grade.js'",
      'grade.js': "import './answers.json'",
      ...empty(['answers.json', 'golden.txt']),
    },
    {
      engine: { name: 'mine', custom: { transport: 'local', local } },
      cases: {
        files: [asks({ expect: { golden_file: 'golden.txt', rules: [{ check: { path: 'check.js' } }] } })],
      },
    },
  )

  expect(installed).toEqual(['SKILL.md'])
})

test('an edit to what a script reads, or to a .env in a folder, is seen', async () => {
  const { suite } = await loadSkill(
    {
      'evals/judge.sh': 'cd "$(dirname "$0")" && cat "expected/$1.txt" ../answers.txt',
      ...empty(['evals/expected/a.txt', 'answers.txt', 'scripts/.env']),
    },
    { cases: { files: [asks({ id: 'a', judge: { type: 'script', script_path: 'evals/judge.sh' } })] } },
  )
  const touchOf = async (path) => (await affectedCases(suite, {}, [join(suite.skillRoot, path)])).get('a')

  expect(await Promise.all(['evals/expected/a.txt', 'answers.txt', 'scripts/.env'].map(touchOf))).toEqual([
    'grading',
    'agent',
    'agent',
  ])
})

test("a command's files include the code and the prompts that it uses outside its skill root", async () => {
  const used = [
    'common/load.mjs',
    'common/system.md',
    'prompts/tone.txt',
    'pylib/a/b.py',
    'packages/rules/index.js',
  ]
  const unused = [
    'out/report.md',
    'common/prompts.log',
    'common/other.mjs',
    'common/calls.json',
    'packages/tools/index.js',
  ]
  const local = { command: 'node', args: ['${skill_dir}/agent.mjs'] }
  const project = createProject({
    ...empty([...used, ...unused, 'pylib/main.py', 'node_modules/.keep']),
    'app/evals/eval.yaml': {
      engine: { name: 'mine', custom: { transport: 'local', local } },
      cases: { files: [asks()] },
    },
    'app/agent.mjs': "import '../common/load.mjs'; read('prompts/tone.txt'); run('../pylib')",
    'app/package.json': { dependencies: { rules: '*' }, devDependencies: { tools: '*' } },
    'common/load.mjs': "read('./system.md'); write('./calls.json', './prompts.log', '../out/report.md')",
  })
  for (const name of ['rules', 'tools'])
    symlinkSync(`../packages/${name}`, project.path(`node_modules/${name}`))
  const request = { projectRoot: project.root, options: {}, env: {}, outputs: [] }
  const [suite] = await loadSuites(project.path('app/evals/eval.yaml'), request)
  const touches = async (path) => (await affectedCases(suite, {}, [project.path(path)])).size > 0

  expect(await Promise.all([...used, ...unused].map(touches))).toEqual([
    ...used.map(() => true),
    ...unused.map(() => false),
  ])
})

test('a case beside a glob runs whatever its ending, and once', async () => {
  const files = {
    'cases/a.yaml': asks(),
    'cases/b.yml': asks(),
    'cases/c.YAML': asks(),
    'cases/d.json': asks(),
    'cases/e.yaml.txt': 'input: { prompt: hi }',
    'cases/rows.yml': [{ input: 'a row' }],
    'cases/tools.json': { tools: [] },
  }
  const idsOf = async (globs) =>
    (await loadSkill(files, { cases: { files: globs } })).suite.cases.map(({ id }) => id)

  expect(await idsOf(['cases/*.yaml'])).toEqual(['a', 'b', 'c', 'd', 'e'])
  expect(await idsOf(['cases/*.yaml', 'cases/d.json'])).toEqual(['a', 'd', 'b', 'c', 'e'])
})

test('hosts that a container would not be held to are refused', async () => {
  const { suite } = await loadSkill(
    {},
    { environment: { type: 'docker', image: 'a', allowed_egress: ['a.invalid'] } },
  )

  expect(suite.isolation.refusal.message).toContain('needs network_policy: allow_declared')
})
