import { setMaxListeners } from 'node:events'
import { expect, test } from 'vitest'
import { Pace } from '../../src/agent/pace.js'
import { ExecutionError } from '../../src/system/errors.js'
import { runSuite } from '../support/project.js'
import { serve } from '../support/server.js'
import { contains, rules } from '../support/suite.js'

const { signal } = new AbortController()
setMaxListeners(0, signal)
const refusal = (retryAfterSeconds) => new ExecutionError('HTTP 429', { status: 429, retryAfterSeconds })

test('the pace falls to what the endpoint takes, and rises again when it takes more', async () => {
  const pace = new Pace()
  const seen = { running: 0, most: 0, refused: 0 }
  const runAll = (room) => {
    async function call() {
      if (seen.running >= room) {
        seen.refused++
        await null
        throw refusal(0)
      }
      seen.most = Math.max(seen.most, ++seen.running)
      await new Promise((resolve) => setTimeout(resolve, 1))
      seen.running--
    }
    return Promise.all(Array.from({ length: 100 }, () => pace.run(call, signal)))
  }

  await runAll(3)
  expect(seen.refused).toBeLessThan(250)
  await runAll(100)
  expect(seen.most).toBeGreaterThan(8)
})

test('an endpoint that never recovers is given up on, and later calls try it once', async () => {
  const pace = new Pace()
  let tries = 0
  const refuse = (seconds) => () => {
    tries++
    return Promise.reject(refusal(seconds))
  }

  await expect(pace.run(refuse(0), signal)).rejects.toThrow('no call has succeeded after 10 waits')
  await expect(pace.run(refuse(0), signal)).rejects.toThrow('HTTP 429')
  expect(tries).toBe(12)
  await expect(new Pace().run(refuse(3600), signal)).rejects.toThrow('asks for a wait of 3600 s')
})

test('a wait counts towards neither the time limit nor the time of the agent', async () => {
  const times = []
  const server = await serve(({ response }) =>
    times.push(Date.now()) === 1 ? void response.writeHead(429, { 'retry-after': '6' }).end() : 'hi',
  )
  const timed = {
    ...contains('hi'),
    ...rules([{ budget: { seconds: 5 } }]),
    constraints: { timeout_seconds: 5 },
  }
  const { statuses } = await runSuite({ url: server.url, cases: { timed } })

  expect(statuses).toEqual({ timed: 'PASS' })
  expect(times[1] - times[0]).toBeGreaterThan(5900)
})
