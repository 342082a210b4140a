import { expect, onTestFinished, test, vi } from 'vitest'
import { archiveArtifacts } from '../../src/agent/artifacts.js'
import { Evidence } from '../../src/system/evidence.js'
import { Masker } from '../../src/system/mask.js'
import { temporaryFolder } from '../support/folder.js'
import { serve } from '../support/server.js'

test('a download that takes 60 s is a warning that names the limit, and the rest is stored', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] })
  onTestFinished(() => void vi.useRealTimers())
  const { url } = await serve(() => void vi.advanceTimersByTime(60_000))
  const warnings = []
  const attempt = {
    suite: {},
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
