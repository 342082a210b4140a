import { once } from 'node:events'
import { tmpdir } from 'node:os'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { ProcessScope } from '../../src/system/processes.js'

const shell = (script: string, more = {}) => ({
  command: 'sh',
  args: ['-c', script],
  cwd: tmpdir(),
  env: { PATH: process.env.PATH as string },
  ...more,
})

function scope() {
  const processes = new ProcessScope()
  onTestFinished(() => processes.close())
  return processes
}

test('a connected command answers each line before the next is sent', async () => {
  const { stdin, stdout, exited } = scope().connect(shell('while read line; do echo "<$line>"; done; exit 3'))
  for (const word of ['one', 'two']) {
    stdin.write(`${word}\n`)
    expect(String(await once(stdout, 'data'))).toBe(`<${word}>\n`)
  }
  stdin.end()
  expect(await exited).toMatchObject({ code: 3 })
})

test('a connected command is ended when its output passes the limit', async () => {
  const { stdout, exited } = scope().connect(shell('yes', { maxStdoutBytes: 100_000 }))
  expect((await text(stdout)).length).toBeLessThanOrEqual(100_000)
  expect(await exited).toMatchObject({ overflowed: true })
})
