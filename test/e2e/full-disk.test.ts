import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { describe, expect, test } from 'vitest'
import { createProject, REPOSITORY } from '../support/project.js'
import { contains, suiteFiles } from '../support/suite.js'

const UNSHARE = ['--map-root-user', '--mount']
const mayMount = spawnSync('unshare', [...UNSHARE, 'mount', '-t', 'tmpfs', 'tmpfs', tmpdir()]).status === 0

/** Runs the suite with a disk of 8 MiB at `folder`, which no other process sees. */
function runOnSmallDisk(project, folder, { filled = false } = {}) {
  fs.mkdirSync(folder, { recursive: true })
  const fill = filled ? 'cat /dev/zero > "$0/ballast" 2> /dev/null;' : ''
  const script = `mount -t tmpfs -o size=8m tmpfs "$0" || exit 99; ${fill} exec "$@"`
  return project.start('unshare', [
    ...UNSHARE,
    'sh',
    '-c',
    script,
    folder,
    'node',
    `${REPOSITORY}/dist/main/cli.js`,
    'run',
  ]).done
}

function expectClearError({ code, out }, cause = 'the disk is full') {
  expect(out).toContain(cause)
  expect(out).not.toMatch(/\d passed \(|Unhandled|node:fs|dist\//)
  expect(code).toBe(1)
}

describe.skipIf(!mayMount)('a full disk (needs a private mount namespace)', () => {
  test('under the results, from the start', async () => {
    const project = createProject(suiteFiles({ cases: { one: contains('hi') } }))
    expectClearError(await runOnSmallDisk(project, project.path('.evalcase'), { filled: true }))
    expect(project.calls()).toEqual([])
  })

  test('under the results, for a reply or an artifact', async () => {
    const agent = `fs.writeFileSync('big', Buffer.alloc(2 ** 24))
      return id === 'reply' ? said.repeat(2 ** 23) : said`
    const cases = { reply: contains('hi'), artifact: { ...contains('hi'), collect_artifacts: ['big'] } }
    const project = createProject(suiteFiles({ agent, cases }))
    expectClearError(await runOnSmallDisk(project, project.path('.evalcase')))
  })

  test('under the results, from the second case on: no further agent is called', async () => {
    const agent = `if (id === 'b') try { fs.writeFileSync(new URL('.evalcase/ballast', import.meta.url), Buffer.alloc(2 ** 24)) } catch {}
      return said`
    const cases = Object.fromEntries([...'abcde'].map((id) => [id, contains('hi')]))
    const project = createProject(suiteFiles({ agent, cases }))
    const { code, out } = await runOnSmallDisk(project, project.path('.evalcase'))

    expect([code, project.calledIds()]).toEqual([1, ['a', 'b']])
    expect(out).toContain('the disk is full')
  })

  test('under the temporary folder, from the start', async () => {
    const project = createProject(suiteFiles({ cases: { one: contains('hi') } }))
    // Vitest needs that folder for its own modules, and so is the first to say.
    expectClearError(await runOnSmallDisk(project, project.env.TMPDIR, { filled: true }), 'no space left')
  })

  test('under the workspace, with an agent that says nothing of it', async () => {
    const agent = `try { fs.writeFileSync('big', Buffer.alloc(2 ** 24)); fs.writeFileSync('forbidden', 'x') } catch {}
      return said`
    const project = createProject(
      suiteFiles({ agent, cases: { one: { expect: { files_not_exist: ['forbidden'] } } } }),
    )
    expectClearError(await runOnSmallDisk(project, project.env.TMPDIR))
    expect(project.results().statuses).toEqual({ one: 'ERROR' })
  })
})
