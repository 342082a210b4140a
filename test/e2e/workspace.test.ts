import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { expect, test } from 'vitest'
import { fifo, link, plant } from '../support/folder.js'
import { createProject } from '../support/project.js'
import { suiteFiles } from '../support/suite.js'

/** A project whose agent runs each case's prompt as a shell script, and replies with what that prints. */
function shellProject({ cases, ...rest }) {
  const withPrompts = Object.entries(cases).map(([id, [prompt, context]]) => [
    id,
    { input: { prompt }, context, expect: { exit_code: 0 } },
  ])
  return createProject(
    suiteFiles({
      ...rest,
      custom: { response_format: 'text', local: { command: 'sh', args: ['-c', '${prompt}'] } },
      cases: Object.fromEntries(withPrompts),
    }),
    'my [draft] (1) 项目',
  )
}

const outcomes = (rows) =>
  Object.fromEntries(Object.entries(rows).map(([id, row]) => [id, row.error ?? row.response]))
const LIST = 'find . -type f ! -path "./inputs/*" | LC_ALL=C sort'

test('a skill is installed without its suite, its output or its private files, and not for the baseline', async () => {
  const names = ['-rf.md', '.hidden', 'refs/[1] (a) 中文.md']
  const project = shellProject({
    cases: { list: [`${LIST}; test -x run.sh && echo runs; cat step`] },
    suite: {
      benchmark: { enabled: true },
      environment: { setup_steps: [{ run: 'echo "found [$(ls -A)]" > ../$$; mv ../$$ step' }] },
      cases: { files: ['evals/cases/list.yaml', 'answers.yaml'] },
      skills: [
        { path: '../alias', exclude: ['agent.mjs'] },
        { path: 'evals/extra', target: 'a/b', include: ['*.md', '.env'], exclude: ['no.md'] },
      ],
    },
    files: {
      ...Object.fromEntries(
        [...names, '.env', '.git/config', 'refs/node_modules/a.js', 'out/old'].map((name) => [name, '']),
      ),
      ...Object.fromEntries(
        ['yes.md', 'no.md', 'other.txt', '.env'].map((name) => [`evals/extra/${name}`, '']),
      ),
      'answers.yaml': 'skip: true\ninput: { prompt: hi }',
    },
  })
  project.write({ 'run.sh': '' }, 0o755)
  plant(project.sandbox, { alias: link(project.root) })
  await project.run(['--output-dir', 'out'])
  const [withSkill, without] = project
    .results('out/demo')
    .result.case_results.map(({ response }) => response.split('\n'))

  const installed = [...names, 'SKILL.md', 'a/b/.env', 'a/b/yes.md', 'run.sh', 'step'].sort()
  expect(withSkill).toEqual([...installed.map((name) => `./${name}`), 'runs', 'found []'])
  expect(without).toEqual(['./step', 'found []'])
})

test('a set-up that breaks is an ERROR, and no agent starts', async () => {
  const suites = {
    step: { environment: { setup_steps: [{ run: 'echo no network >&2; exit 7' }] } },
    empty: { skills: [{ path: '.', include: ['*.nothing'] }] },
    target: {
      skills: [{ path: '.', target: 'out' }],
      environment: { setup_steps: [{ run: 'ln -s "$HOME" out' }] },
    },
    pipe: { environment: { setup_steps: [{ run: 'mkfifo SKILL.md' }] } },
  }
  const project = createProject(
    Object.assign(
      {},
      ...Object.entries(suites).map(([name, suite]) =>
        suiteFiles({ name, folder: name, suite, cases: { one: {} } }),
      ),
    ),
  )
  await project.run()
  const errorOf = (name) => project.results(`.evalcase/${name}`).rows.one.error

  expect(errorOf('step')).toMatch(/setup step 1 failed: exit code 7.*no network/s)
  expect(errorOf('empty')).toContain('has no files to install')
  expect(errorOf('target')).toContain('outside the workspace')
  expect(errorOf('pipe')).toContain('"SKILL.md" is not a regular file')
  expect(project.calls()).toEqual([])
})

test('a fixture covers the skill and context.files cover both, read-only or not', async () => {
  const fixture = (name, files) => ({ repo_fixture: `evals/${name}`, files })
  const project = shellProject({
    cases: {
      layers: [
        'cat SKILL.md .dot sub/a alias; stat -c %a sub/a; test "$(stat -c %A sub | cut -c3)" = w',
        fixture('repo', { 'sub/a': 'case ' }),
      ],
      through: ['true', fixture('repo', { 'out/new': '' })],
      pipe: ['true', fixture('piped')],
      clash: ['true', fixture('clash')],
    },
    files: { 'evals/repo/.dot': 'dot ', 'evals/clash/SKILL.md/a': '' },
  })
  project.write({ 'evals/repo/SKILL.md': 'fixture ', 'evals/repo/sub/a': 'old' }, 0o444)
  plant(project.root, {
    'evals/repo/alias': link('.dot'),
    'evals/repo/out': link(project.env.HOME),
    'evals/piped/pipe': fifo,
  })
  fs.chmodSync(project.path('SKILL.md'), 0o444)
  fs.chmodSync(project.path('evals/repo/sub'), 0o555)
  const { rows } = await project.run()
  fs.chmodSync(project.path('evals/repo/sub'), 0o755)

  expect(outcomes(rows)).toEqual({
    layers: 'fixture dot case dot 444',
    through: expect.stringContaining('"out/new" is outside the workspace'),
    pipe: expect.stringContaining('"pipe" is a pipe, a socket or a device'),
    clash: expect.stringContaining('"SKILL.md" is a folder, but the workspace has a file'),
  })
  expect(fs.existsSync(`${project.env.HOME}/new`)).toBe(false)
})

test('git is set up in order, and a patch applies however it was saved', async () => {
  const patch = '--- a/a.txt\n+++ b/a.txt\n@@ -1,2 +1,2 @@\n one\n-two\n+二\n'
  const crlf = (text) => text.replaceAll('\n', '\r\n')
  const patches = {
    clean: patch,
    crlf: crlf(patch),
    bom: `\ufeff${patch}`,
    trimmed: patch.trimEnd(),
    'of-crlf': patch.replace(/(one|two|二)\n/g, '$1\r\n'),
    utf16: Buffer.from(`\ufeff${patch}`, 'utf16le'),
    escaping: '--- /dev/null\n+++ b/../escaped\n@@ -0,0 +1 @@\n+x\n',
  }
  const patched = (name, text = 'one\ntwo\n') => [
    'cat a.txt',
    { files: { 'a.txt': text }, git: { apply_diff: `evals/${name}.diff` } },
  ]
  const checkout = (fixture, branch) => [
    'git branch --show-current',
    { repo_fixture: `evals/${fixture}`, git: { init: true, checkout: branch } },
  ]
  const project = shellProject({
    cases: {
      ...Object.fromEntries(
        ['clean', 'crlf', 'bom', 'trimmed', 'utf16', 'escaping'].map((name) => [name, patched(name)]),
      ),
      'both-crlf': patched('crlf', crlf('one\ntwo\n')),
      'of-crlf': patched('of-crlf', crlf('one\ntwo\n')),
      'file-crlf': patched('clean', crlf('one\ntwo\n')),
      fresh: [
        'git rev-list --all; git remote get-url up; git commit -q --allow-empty -m x; git branch --show-current',
        { git: { init: true, checkout: '功能/a', remotes: [{ name: 'up', url: '../up.git' }] } },
      ],
      existing: checkout('repo', 'other'),
      absent: checkout('repo', 'typo'),
      worktree: checkout('tree', 'other'),
    },
    files: Object.fromEntries(Object.entries(patches).map(([name, text]) => [`evals/${name}.diff`, text])),
  })
  const script =
    'git init -q repo; cd repo; git -c user.name=a -c user.email=a@b commit -q --allow-empty -m x; git branch other; git worktree add -q ../tree'
  execFileSync('sh', ['-ec', script], { cwd: project.path('evals'), env: project.env })
  const config = project.read('evals/repo/.git/config')
  const { rows } = await project.run([], { env: { GIT_DIR: project.path('evals/repo/.git') } })

  expect(outcomes(rows)).toEqual({
    ...Object.fromEntries(['clean', 'crlf', 'bom', 'trimmed'].map((name) => [name, 'one\n二'])),
    utf16: expect.stringContaining('is UTF-16'),
    escaping: expect.stringContaining('git apply failed'),
    'both-crlf': 'one\r\n二',
    'of-crlf': 'one\r\n二',
    'file-crlf': expect.stringContaining('a.txt has CRLF line ends and the patch has LF'),
    fresh: '../up.git\n功能/a',
    existing: 'other',
    absent: expect.stringMatching(/git checkout failed.*typo/s),
    worktree: expect.stringContaining('points at a repository outside the workspace'),
  })
  expect(project.read('evals/repo/.git/config')).toBe(config)
})
