import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { join } from 'node:path'
import { Readable } from 'node:stream'
import tar from 'tar-stream'
import { expect, onTestFinished, test, vi } from 'vitest'
import { Mirror, packEntries } from '../../src/environment/remote/mirror.js'
import { LIMITS } from '../../src/system/limits.js'
import { prepareWorkspace } from '../../src/workspace/prepare.js'
import { SkillInstaller } from '../../src/workspace/skills.js'
import { temporaryFolder } from '../support/folder.js'
import { createProject, REPOSITORY, waitFor } from '../support/project.js'
import { contains, suiteFiles } from '../support/suite.js'
import { openEnvironment } from './contract.js'
import { serveOpenSandbox } from './stand-in/server.js'

const ROOT = { name: '/workspace', type: 'directory' }
const receive = (local, entries) =>
  new Mirror(local, '/workspace').receive(packEntries([ROOT, ...entries], { uid: 0, gid: 0 }))

test('an archive from a container writes nothing outside the workspace', async () => {
  const outside = temporaryFolder({ kept: 'kept' })
  const out = { name: '/workspace/out', type: 'symlink', linkname: outside }
  for (const entries of [
    [{ name: `/workspace/../../..${outside}/new` }],
    [{ name: `/${outside}/new` }],
    [out, { name: '/workspace/out/new' }],
    [out, { name: '/workspace/out/new', type: 'directory' }],
    [out, { name: '/workspace/copy', type: 'link', linkname: 'workspace/out/kept' }],
    [{ name: '/workspace/copy', type: 'link', linkname: `${outside}/kept` }],
  ])
    await expect(receive(temporaryFolder(), entries)).rejects.toThrow('outside the workspace')

  const local = temporaryFolder()
  await receive(local, [
    { name: '/workspace/a', type: 'symlink', linkname: `${outside}/kept` },
    { name: '/workspace/a', content: 'new', mode: 0o4755 },
    { name: '/workspace/pipe', type: 'fifo' },
    { ...ROOT, type: 'symlink', linkname: outside },
  ])
  expect([fs.readdirSync(local), fs.lstatSync(join(local, 'a')).mode & 0o7777]).toEqual([['a'], 0o755])
  expect([fs.readdirSync(outside), fs.readFileSync(join(outside, 'kept'), 'utf8')]).toEqual([
    ['kept'],
    'kept',
  ])
})

test('a file over the limit is refused from its header', async () => {
  const pack = tar.pack()
  pack.entry({ name: 'workspace/big', size: LIMITS.resultFileBytes + 1 }).on('error', () => {})
  await expect(new Mirror(temporaryFolder(), '/workspace').receive(Readable.from(pack))).rejects.toThrow(
    '"big" in the container is over the limit',
  )
})

test("the stand-in for OpenSandbox keeps to the SDK's types", () => {
  execFileSync('npx', ['tsc', '-p', 'test/environment/stand-in'], { cwd: REPOSITORY, stdio: 'inherit' })
})

test("the suite's keys reach the server, and a workspace that is deleted inside is deleted here", async () => {
  const { env, created } = await serveOpenSandbox()
  const block = {
    type: 'opensandbox',
    sandbox_template: 'python:3',
    workspace_mount: '/srv/my work',
    sandbox_timeout_seconds: 90,
    metadata: { team: 'a', build: 7 },
    network_policy: 'allow_declared',
    allowed_egress: ['*.example.com'],
    kwargs: { base_url: env.OPENSANDBOX_BASE_URL, extensions: '{"pool":"small"}' },
  }
  const { sh, workspace } = await openEnvironment(() => ({
    block,
    env: { OPENSANDBOX_API_KEY: env.OPENSANDBOX_API_KEY },
  }))
  expect((await sh('pwd; rm -r "$PWD"')).out).toBe('/srv/my work\n')
  expect(fs.existsSync(workspace)).toBe(false)
  expect(created).toMatchObject([
    {
      image: { uri: 'python:3' },
      entrypoint: ['tail', '-F', '/dev/null'],
      timeout: 90,
      metadata: { team: 'a', build: '7' },
      extensions: { pool: 'small' },
      networkPolicy: { defaultAction: 'deny', egress: [{ action: 'allow', target: '*.example.com' }] },
    },
  ])
})

test('a sandbox is renewed while it is in use, unless the suite gives it a lifetime', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] })
  onTestFinished(() => void vi.useRealTimers())
  const { env, renewed } = await serveOpenSandbox()
  const open = (more) =>
    openEnvironment(() => ({ block: { type: 'opensandbox', image: 'any', ...more }, env }))
  const boxes = [await open({ sandbox_timeout_seconds: 90 }), await open()]
  for (const { sh } of boxes) await sh('true')

  vi.advanceTimersByTime(150_000)
  await waitFor(() => expect(renewed).not.toEqual([]))
  for (const { sh } of boxes) await sh('true')

  expect(renewed).toHaveLength(1)
  expect(Date.parse(renewed[0]) - Date.now()).toBeGreaterThan(400_000)
})

test('a sandbox that dies is an ERROR of its case alone, and an agent inside has no sight of the checks', async () => {
  const { env, boxes, removeAll } = await serveOpenSandbox()
  const project = createProject(
    suiteFiles({
      custom: {
        response_format: 'text',
        local: { command: 'sh', args: ['-c', '${prompt}', 'sh', '${skill_dir}'] },
      },
      suite: { environment: { type: 'opensandbox', image: 'any' } },
      files: { '.env': 'A=1' },
      cases: {
        first: { input: { prompt: 'cd "$1"; echo $(ls -A)' }, ...contains('SKILL.md') },
        dies: { input: { prompt: 'touch /tmp/begun; sleep 600' }, expect: { must_not_contain: ['x'] } },
      },
    }),
  )
  const running = project.run([], { env })
  await waitFor(() =>
    expect([...boxes.values()].some(({ root }) => fs.existsSync(`${root}/tmp/begun`))).toBe(true),
  )
  await removeAll()
  const { rows } = await running
  expect(rows.first).toMatchObject({ status: 'PASS', response: 'SKILL.md agent.mjs' })
  expect(rows.dies).toMatchObject({
    status: 'ERROR',
    error: expect.stringContaining('ended during a command'),
  })
})

test("a workspace_mount that would hold the skill's folder or a temporary one is refused", async () => {
  const { env } = await serveOpenSandbox()
  const open = (workspace_mount) =>
    openEnvironment(() => ({ block: { type: 'opensandbox', image: 'any', workspace_mount }, env }))
  await expect((await open('/tmp')).sh('true')).rejects.toThrow('set environment.workspace_mount')

  const { sh, suite, workspace } = await open('/workspace')
  suite.skillRoot = '/workspace/my-skill'
  await expect(sh('ls /workspace/my-skill')).rejects.toThrow(
    "/workspace/my-skill would lie in the container's workspace",
  )
  expect(fs.readdirSync(workspace)).toEqual([])
})

test('a CLI that the image lacks is installed after the set-up steps and before the skill', async () => {
  const { env } = await serveOpenSandbox()
  const run = `echo 'echo "$* with [$(ls -A /workspace)]" > /workspace/npm' > /opt/bin/npm; chmod +x /opt/bin/npm; touch step`
  const block = { type: 'opensandbox', image: 'any', setup_steps: [{ run }] }
  const { suite, environment, workspace, read } = await openEnvironment(() => ({ block, env }))
  suite.isolation.programs = [
    { command: 'made-up-cli', npmPackage: 'made-up@1.0.0' },
    { command: 'sh', npmPackage: 'already-there' },
  ]
  const attempt = {
    suite,
    environment,
    workspace,
    hasWorkspace: true,
    env: {},
    skills: suite.skills,
    installer: new SkillInstaller(),
  }
  await prepareWorkspace(attempt, suite.cases[0], { skillDir: '' }, new AbortController().signal)
  expect([read('npm'), read('SKILL.md')]).toEqual(['install --global made-up@1.0.0 with [step]\n', ''])
})
