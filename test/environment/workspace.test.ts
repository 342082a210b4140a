import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { expect, test } from 'vitest'
import { link, plant } from '../support/folder.js'
import { createProject } from '../support/project.js'
import { serve } from '../support/server.js'
import { contains, suiteFiles } from '../support/suite.js'

const SHELL = { response_format: 'text', local: { command: 'sh', args: ['-c', '${prompt}'] } }
const COMMIT = 'git -c user.name=a -c user.email=a@b commit -q --allow-empty -m'

test("no kind of .git in a fixture, and no repository round the workspace, lets an agent commit into the user's", async () => {
  const fixtures = ['tree', 'nested', 'linked', 'elsewhere', 'stale']
  const commit = { input: { prompt: `cd sub 2>&-; ${COMMIT} by-the-agent; echo hi` }, ...contains('hi') }
  const cases = Object.fromEntries(
    fixtures.map((name) => [name, { ...commit, context: { repo_fixture: `evals/${name}` } }]),
  )
  const project = createProject(
    suiteFiles({
      custom: SHELL,
      cases: { ...cases, none: commit },
      files: { 'evals/stale/.git': 'gitdir: ../../gone' },
    }),
  )
  const sh = (script) =>
    execFileSync('sh', ['-ec', script], { cwd: project.env.TMPDIR, env: project.env, encoding: 'utf8' })
  const evals = project.path('evals')
  sh(`git init -q; ${COMMIT} first; git worktree add -q ${evals}/tree; git worktree add -q ${evals}/nested/sub
    git init -q ${evals}/elsewhere; git -C ${evals}/elsewhere config core.worktree "$PWD"`)
  plant(evals, { 'linked/.git': link(`${project.env.TMPDIR}/.git`) })
  const { rows } = await project.run()

  for (const name of ['tree', 'nested', 'linked', 'elsewhere'])
    expect(rows[name].error).toContain('.git points at a repository outside the workspace')
  expect([rows.stale.status, rows.none.status]).toEqual(['PASS', 'PASS'])
  expect(sh('git log --all --format=%s')).toBe('first\n')
})

test('a git workspace is committed, always as the same commit, only when a model judges it', async () => {
  const { url } = await serve(({ response }) => void response.writeHead(400).end())
  const engine = { name: 'openai_chat', model: { name: 'm', base_url: url } }
  const plain = {
    input: { prompt: 'git rev-parse -q --verify HEAD; git status --short a.txt SKILL.md' },
    context: { git: { init: true }, files: { 'a.txt': 'a' } },
    ...contains('a'),
  }
  const judged = { ...plain, judge: { type: 'agent_judge', criteria: ['Is right'], engine } }
  const project = createProject(
    suiteFiles({ custom: SHELL, cases: { plain, first: judged, second: judged } }),
  )
  const { rows, out } = await project.run()

  expect(rows.plain.response, out).toBe('?? SKILL.md\n?? a.txt')
  expect(rows.first.response).toMatch(/^[\da-f]{40}$/)
  expect(rows.second.response).toBe(rows.first.response)
})

test('an agent that ignores the workspace gets none, until a check looks for one', async () => {
  const workspacesIn = (folder) =>
    fs.readdirSync(folder, { recursive: true }).filter((path) => /workspace-\w+$/.test(path))
  const { url } = await serve(
    ({ response }) => void response.end(`${workspacesIn(project.env.TMPDIR).length} made`),
  )
  const project = createProject(
    suiteFiles({
      url,
      custom: { response_format: 'text', http: { request_body: { question: '${prompt}' } } },
      cases: {
        reply: contains('0 made'),
        command: { expect: { rules: [{ command_succeeds: 'test -f SKILL.md' }] } },
        // The agent could not have made or removed a file, so this check cannot tell.
        files: { expect: { files_exist: ['SKILL.md'] } },
      },
    }),
  )
  expect((await project.run()).statuses).toEqual({ reply: 'PASS', command: 'PASS', files: 'ERROR' })
})
