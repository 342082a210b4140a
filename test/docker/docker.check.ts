// Started by run.mjs, which says where its own engine is. No other engine is ever used.
import { execFileSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { openEnvironment, testContract, testWholeSuite } from '../environment/contract.js'
import { processesOf } from '../support/processes.js'
import { createProject, waitFor } from '../support/project.js'
import { contains, suiteFiles } from '../support/suite.js'

const env = JSON.parse(process.env.TEST_DOCKER_ENGINE as string)
const docker = (...args) => execFileSync('docker', args, { env, encoding: 'utf8', stdio: 'pipe' }).trim()
const names = () => docker('ps', '--all', '--format', '{{.Names}}').split('\n').filter(Boolean)
/** `docker top` would need a `ps` in the guest. */
const untilBegun = () =>
  waitFor(() => docker('exec', names()[0] ?? 'none', 'test', '-e', '/tmp/begun'), 200_000)
const SLOW = 'touch /tmp/begun; sleep 777'
const block = { type: 'docker', image: 'evalcase-test' }
const setUp = (more = {}) => ({ block: { ...block, ...more }, env, containers: () => names().length })

testContract(setUp)

test('a whole suite runs', () => testWholeSuite(setUp))

test("the suite's keys shape the container, and --no-delete keeps it stopped and without keys", async () => {
  const settings = {
    network_policy: 'deny_all',
    workspace_mount: '/srv/my work',
    entrypoint: ['sh', '-c', 'echo $GREETING > /tmp/entry; exec sleep 9999'],
    env: { GREETING: 'hello' },
  }
  const { sh, environment, warnings } = await openEnvironment(() => setUp(settings), { keep: true })
  const { out } = await sh('pwd; ls /sys/class/net; cat /tmp/entry; id -un; ls /tmp/.evalcase | grep -vc pid')
  expect(out).toBe('/srv/my work\nlo\nhello\nnobody\n0\n')
  await environment.close()
  const [name] = names()
  expect(warnings).toEqual([`the container ${name} is stopped and kept`])
  expect(docker('inspect', '--format', '{{.State.Running}}', name)).toBe('false')
  docker('rm', name)
})

test('a container that dies is an error, and not the exit code of its command', async () => {
  const { sh } = await openEnvironment(setUp)
  const running = sh(SLOW).catch((error) => error)
  await untilBegun()
  docker('kill', names()[0])
  expect((await running).message).toContain('the docker container has ended')
})

test('no key is on a command line, and a killed run leaves no container', async () => {
  const project = createProject(
    suiteFiles({
      custom: { env: { OWN_KEY: '${AGENT_KEY}' }, local: { command: 'sh', args: ['-c', SLOW] } },
      suite: { environment: block },
      cases: { slow: contains('hi') },
    }),
  )
  const run = project.startEvalcase(['run'], { env: { ...env, AGENT_KEY: 'secret-of-the-agent' } })
  await untilBegun()
  const commands = processesOf(project).map(({ command }) => command)
  expect(commands.filter((command) => command.startsWith('docker exec'))).toHaveLength(1)
  expect(commands.join() + docker('inspect', names()[0])).not.toContain('secret-of-the-agent')
  run.child.kill('SIGKILL')
  await waitFor(() => expect(names()).toEqual([]), 200_000)
})

test('an image that cannot be had is refused before any command', async () => {
  await expect(openEnvironment(() => setUp({ image: 'NO-SUCH-IMAGE' }))).rejects.toThrow(
    'the docker environment cannot be provided: docker pull failed',
  )
})
