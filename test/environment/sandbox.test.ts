// The guards of `sandbox`, tried on files and loopback servers that each test makes.
import fs from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { link, plant } from '../support/folder.js'
import { matching, processesOf, signal, straysAfter } from '../support/processes.js'
import { createProject, waitFor } from '../support/project.js'
import { serve } from '../support/server.js'
import { suiteFiles } from '../support/suite.js'
import { openEnvironment } from './contract.js'

const SANDBOX = ['--environment', 'sandbox']
const SHELL = {
  response_format: 'text',
  local: { command: 'sh', args: ['-c', '${prompt}', 'sh', '${skill_dir}'] },
}

/** Each prompt is a shell script, whose `$1` is the skill's folder. */
function scripts(cases, more = {}) {
  const asCase = (given) => {
    const [prompt, rest] = [given].flat()
    return { input: { prompt }, expect: { exit_code: 0 }, ...rest }
  }
  return suiteFiles({
    custom: SHELL,
    cases: Object.fromEntries(Object.entries(cases).map(([id, each]) => [id, asCase(each)])),
    ...more,
  })
}

const outcomes = (rows) =>
  Object.fromEntries(Object.entries(rows).map(([id, row]) => [id, row.error ?? row.response]))

test("a suite in the user's home sees its own files, and none of the user's, the checks or another attempt's", async () => {
  const project = createProject({}, 'home/my [draft] 项目')
  const { sandbox, env } = project
  const search = `grep -rhs "unseen[-]" "$1" ${sandbox} | sort -u`
  project.write(
    scripts(
      {
        reads: [`${search}; cat "$1/data.txt"; ls -A ~; helper`, { description: 'unseen-case' }],
        named: `cat "$1/evals/own.txt"; ${search}`,
        golden: ['true', { skip: true, expect: { golden_file: 'evals/golden.txt' } }],
        writes: `for to in "$1" ${env.HOME} ${sandbox} /var/tmp; do touch "$to/${sandbox.slice(-6)}" 2>&-; done; echo a > ~/a; echo b > $TMPDIR/b; cat ~/a $TMPDIR/b`,
        links: [`cat leak 2>&- || echo nothing`, { context: { repo_fixture: 'evals/repo' } }],
        variables: 'env | grep -E "^(LET_IN|KEPT_OUT|FROM_FILE|CALL_LOG|LANG)=" | sort',
      },
      {
        suite: { environment: { type: 'none', env: { BASH_ENV: project.path('startup.sh') } } },
        files: {
          'data.txt': 'data\n',
          'startup.sh': `touch ${sandbox}/by-startup`,
          'evals/own.txt': 'own\n',
          'evals/golden.txt': 'unseen-golden',
          '.env': 'FROM_FILE=unseen-dotenv\n',
          'sub/.env.local': 'unseen-local',
          '.git/config': 'unseen-history',
          '../notes.txt': 'unseen-home',
          '../tools/credentials': 'unseen-beside',
          '../../tmp/other': 'unseen-temporary',
          '../tools/lib/words': 'helped\n',
        },
      },
    ),
  )
  project.write({ '../tools/bin/helper': `#!/bin/sh\ncat ${env.HOME}/tools/lib/words` }, 0o755)
  plant(project.root, {
    'evals/repo/leak': link(`${env.HOME}/notes.txt`),
    'node_modules/.bin': link(env.HOME),
  })
  const PATH = `${project.path('node_modules/.bin')}:${env.HOME}/tools/bin:${env.PATH}`
  const { rows, out } = await project.run([...SANDBOX, '--pass-env', 'LET_IN'], {
    env: { PATH, LET_IN: '1', KEPT_OUT: '1' },
  })

  expect(outcomes(rows), out).toMatchObject({
    reads: 'data\nhelped',
    named: 'own',
    writes: 'a\nb',
    links: 'nothing',
    variables: 'LANG=C.UTF-8\nLET_IN=1',
  })
  const written = [project.root, env.HOME, sandbox, '/var/tmp'].map((folder) =>
    join(folder, sandbox.slice(-6)),
  )
  expect([...written, `${sandbox}/by-startup`].filter((path) => fs.existsSync(path))).toEqual([])
})

test('each suite of a run reaches its own hosts, and under --environment only the model that the user names', async () => {
  const servers = await Promise.all(
    ['model', 'first', 'second'].map((name) => serve(({ response }) => void response.end(name))),
  )
  const [model, first, second] = servers.map(({ url }) => new URL(url).host)
  const prompt = [model, first, second]
    .map((host) => `curl -sf http://${host}/ || printf no; echo`)
    .join('; ')
  const suites = {
    a: { allowed_egress: [first] },
    b: { allowed_egress: [second] },
    c: { allowed_egress: [first], network_policy: 'deny_all' },
  }
  const engine = { model: { provider: 'acme', name: 'm' } }
  const files = Object.entries(suites).map(([name, block]) =>
    scripts(
      { one: prompt },
      { name, folder: name, suite: { engine, environment: { type: 'sandbox', ...block } } },
    ),
  )
  const project = createProject(Object.assign({}, ...files))
  const env = { ACME_BASE_URL: `http://${model}/v1` }
  const reached = (name) => outcomes(project.results(`.evalcase/${name}`).rows).one.replaceAll('\n', ' ')

  await project.run([], { env })
  expect(['a', 'b', 'c'].map(reached)).toEqual(['model first no', 'model no second', 'no no no'])
  const { out } = await project.run(['a/evals/eval.yaml', ...SANDBOX], { env })
  expect(reached('a')).toBe('model no no')
  expect(out).toContain('environment.allowed_egress is not opened under --environment sandbox')
})

test("no link in a skill, and no folder that is copied, carries the user's files inside", async () => {
  const project = createProject({
    ...scripts({ one: 'cat notes.txt' }, { name: 'linked', folder: 'linked' }),
    ...scripts(
      {
        above: ['ls -A | grep -E "^[.](env|git)|^plain$"', { context: { repo_fixture: '../common' } }],
        copied: ['cat data/*', { context: { copy_files: ['data'] } }],
      },
      { name: 'copies', folder: 'copies', suite: { skills: [] } },
    ),
    'common/.env': 'A=1',
    'common/plain': '',
    '../home/notes.txt': 'private',
  })
  const notes = link(`${project.env.HOME}/notes.txt`)
  plant(project.root, { 'linked/notes.txt': notes, 'copies/data/notes.txt': notes })
  await project.run(SANDBOX)

  expect(outcomes(project.results('.evalcase/linked').rows).one).toContain(
    "a link to a file that is not the suite's own",
  )
  expect(outcomes(project.results('.evalcase/copies').rows)).toEqual({
    above: 'plain',
    copied: expect.stringContaining('is outside the project'),
  })
})

test('a clone that is run from the folder above it opens neither that folder nor where its links lead', async () => {
  const project = createProject({
    ...scripts(
      { one: 'cat "$1"/../README "$1"/../../mine/a "$1"/../../node_modules/key 2>&-; true' },
      { folder: 'clone/skill' },
    ),
    'clone/.git/HEAD': '',
    'clone/README': 'read',
    'mine/a': 'mine',
    '../home/keys/key': 'key',
  })
  plant(project.root, { node_modules: link(`${project.env.HOME}/keys`) })
  expect(outcomes((await project.run(SANDBOX)).rows)).toEqual({ one: 'read' })
})

test("a project outside the home and /tmp keeps its .env files and results from a clone's agent and judge", async () => {
  const place = fs.mkdtempSync('/var/tmp/evalcase-test-')
  onTestFinished(() => fs.rmSync(place, { recursive: true }))
  const search = `grep -rhs "[s]een-" ${place} | sort -u`
  const project = createProject({
    ...scripts(
      { one: [search, { judge: { type: 'script', script_path: 'evals/judge.sh' } }] },
      {
        folder: `${place}/mine/clone`,
        files: { '.git/HEAD': '', 'evals/judge.sh': `[ "$(${search})" = "$EVAL_FINAL_MESSAGE" ]` },
      },
    ),
    [`${place}/.env`]: 'A=unseen-above',
    [`${place}/mine/.env`]: 'B=unseen-project',
    [`${place}/mine/app/.env.local`]: 'C=unseen-deeper',
    [`${place}/mine/stored/old.txt`]: 'unseen-result',
    [`${place}/mine/README`]: 'seen-readme',
  })
  const { out } = await project.run([...SANDBOX, '--output-dir', 'stored'], { cwd: `${place}/mine` })
  expect(project.results(`${place}/mine/stored/demo`)?.rows.one, out).toMatchObject({
    status: 'PASS',
    response: 'seen-readme',
  })
})

const childrenOf = (pid) =>
  fs.readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean)
const runtimeOf = ({ child }) =>
  Number(
    childrenOf(child.pid)
      .flatMap(childrenOf)
      .find((pid) => fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('sandbox-host')),
  )

test('a runtime that dies is an ERROR of the cases after it, and a killed run leaves nothing running', async () => {
  const project = createProject(
    scripts({ first: 'echo done', second: 'sleep 2.5; echo done', third: 'echo done' }),
  )
  const sleeping = () => waitFor(() => expect(matching(/^sleep 2.5/)(processesOf(project))).toHaveLength(1))
  const run = project.startEvalcase(['run', ...SANDBOX])
  await sleeping()
  signal(runtimeOf(run), 'SIGTERM')
  await run.done
  const died = expect.stringContaining("the sandbox's runtime ended")
  expect(outcomes(project.results().rows)).toEqual({ first: 'done', second: died, third: died })

  const killed = project.startEvalcase(['run', ...SANDBOX])
  await sleeping()
  const runtime = { pid: runtimeOf(killed), command: 'the runtime' }
  killed.child.kill('SIGKILL')
  expect(await straysAfter(project, 10_000, [runtime])).toEqual([])
})

test('a runtime that hangs does not outlast the time limit of a command', async () => {
  const { sh } = await openEnvironment(() => ({ block: { type: 'sandbox' } }))
  const runtime = runtimeOf({ child: process })
  signal(runtime, 'SIGSTOP')
  const limit = new AbortController()
  const running = sh('true', {}, limit.signal)
  limit.abort(new Error('timed out'))
  await expect(running).rejects.toThrow('timed out')
  signal(runtime, 'SIGCONT')
})

test("agent_home: temporary gives each attempt an empty home in place of the user's settings", async () => {
  const prompt = 'echo "[$(ls -A ~)$CLAUDE_CONFIG_DIR$XDG_CONFIG_HOME] $OTHER"; touch ~/left'
  const project = createProject({
    ...scripts({ a: prompt, b: prompt }, { suite: { environment: { agent_home: 'temporary' } } }),
    '../home/.claude/settings.json': '{}',
  })
  const { rows } = await project.run([], {
    env: { CLAUDE_CONFIG_DIR: 'x', XDG_CONFIG_HOME: 'y', OTHER: 'kept' },
  })
  expect(outcomes(rows)).toEqual({ a: '[] kept', b: '[] kept' })
  expect(fs.readdirSync(project.env.HOME)).toEqual(['.claude'])
})
