import { expect, onTestFinished, test, vi } from 'vitest'
import { archiveArtifacts, checkedAddresses } from '../../src/agent/artifacts.js'
import { Evidence } from '../../src/system/evidence.js'
import { sendHttp } from '../../src/system/http.js'
import { Masker } from '../../src/system/mask.js'
import { temporaryFolder } from '../support/folder.js'
import { serve } from '../support/server.js'

test('a download that takes 60 s is a warning that names the limit, and the rest is stored', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] })
  onTestFinished(() => void vi.useRealTimers())
  const { url } = await serve(() => void vi.advanceTimersByTime(60_000))
  const warnings = []
  const attempt = {
    suite: { engine: { kind: 'codex' } },
    environment: { isolated: false },
    masker: new Masker([]),
    warn: ({ message }) => warnings.push(message),
  }
  const into = new Evidence(temporaryFolder(), attempt.masker)
  const artifacts = { files: [{ name: 'slow.bin', url }], logs: 'text' }

  expect(await archiveArtifacts(attempt, artifacts, into, new AbortController().signal)).toEqual(['logs.txt'])
  expect(warnings).toEqual([
    'the artifact "slow.bin" was not downloaded: timed out after 60 s (the limit of a download)',
  ])
})

// Every host here is written as an address, so the rule is tested with no look-up and no request.
const HOSTS = {
  never: [
    '169.254.0.7',
    '0xa9fe0007',
    '[fe80::7]',
    '[::ffff:169.254.0.7]',
    '[64:ff9b::a9fe:7]',
    '[64:ff9b:1::a9fe:7]',
    '[::169.254.0.7]',
    '[2002:a9fe:7::1]',
    '[fd00:ec2::7]',
  ],
  here: ['127.0.0.1', '127.9', '2130706433', '0.0.0.0', '[::1]', '[::]', '[::ffff:127.0.0.1]'],
  near: ['10.1.2.3', '172.31.0.1', '192.168.1.1', '100.64.0.1', '[fd12::1]', '[::ffff:10.1.2.3]'],
  far: ['203.0.113.7', '172.32.0.1', '[2001:db8::7]', '[2002:cb00:7107::1]'],
}
const endpoint = (host) => ({
  kind: 'custom',
  kwargs: {},
  transport: { kind: 'http', url: { parts: [`http://${host}/`, { name: 'case_id' }] } },
})

test.for([
  ['a command', { kind: 'custom', transport: { kind: 'local' } }, ['here', 'near', 'far']],
  ['an endpoint on this machine', endpoint('127.0.0.1'), ['here', 'near', 'far']],
  ['an endpoint in a private network', endpoint('10.0.0.1'), ['near', 'far']],
  ['a public endpoint', endpoint('203.0.113.1'), ['far']],
])('%s may have an artifact fetched only from where it could reach itself', async ([, engine, places]) => {
  const allowed = []
  for (const host of Object.values(HOSTS).flat())
    await checkedAddresses(`http://${host}/a`, engine).then(
      () => allowed.push(host),
      (error) => expect(error.message).toMatch(/is a (link-local|loopback|private) address/),
    )

  expect(allowed).toEqual(places.flatMap((place) => HOSTS[place]))
})

test('a download goes to the address that was checked, with no second look-up', async () => {
  const { url } = await serve(() => 'here')
  const request = {
    method: 'GET',
    addresses: ['127.0.0.1'],
    env: {},
    maxBytes: 1000,
    signal: new AbortController().signal,
  }

  expect((await sendHttp({ ...request, url: `http://files.invalid:${new URL(url).port}/` })).status).toBe(200)
})
