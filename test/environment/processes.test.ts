import { once } from 'node:events'
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test, vi } from 'vitest'
import { withHome } from '../../src/environment/provider.js'
import { hostVariables } from '../../src/system/process-link.js'
import { findProgram, findShell, isPath } from '../../src/system/process-lookup.js'
import { findEscaped, parseProcessList, terminate } from '../../src/system/process-tree.js'
import { ProcessScope } from '../../src/system/processes.js'
import { temporaryFolder } from '../support/folder.js'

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

test("the process host keeps Yarn's loaders, and no other option of Node", () => {
  const yarn = '--require "/my project/.pnp.cjs" --experimental-loader file:///my%20project/.pnp.loader.mjs'
  expect(hostVariables({ NODE_OPTIONS: `--inspect -r ./agent.js ${yarn}` }).NODE_OPTIONS).toBe(yarn)
})

test('a process host that dies says why', async () => {
  const folder = temporaryFolder({ '.pnp.cjs': 'throw new Error("the loader is broken")' })
  vi.stubEnv('NODE_OPTIONS', `--require ${folder}/.pnp.cjs`)
  onTestFinished(() => void vi.unstubAllEnvs())
  vi.resetModules()
  const { startProcess } = await import('../../src/system/processes.js')
  await expect(startProcess(shell('true')).exited).rejects.toMatchObject({
    message: 'the process that supervises commands ended (exit code 1)',
    excerpts: [{ text: expect.stringContaining('the loader is broken') }],
  })
})

test("on Windows a program is found by Path and its ending, and the shell is Git's", () => {
  const program = (path) => fs.writeFileSync(path, '', { mode: 0o755 })
  const names = ['system/bash.exe', 'npm/claude', 'npm/claude.cmd', 'Git/cmd/git.exe', 'Git/bin/bash.exe']
  const folder = temporaryFolder(Object.fromEntries(names.map((name) => [name, program])))
  const env = { Path: `${folder}/system;"${folder}/npm";${folder}/Git/cmd`, PathExt: '.EXE;.CMD' }
  expect(findProgram('claude', env, 'win32')).toBe(`${folder}/npm/claude.cmd`)
  expect(findProgram('codex', env, 'win32')).toBeUndefined()
  expect(findShell(env, 'win32')).toBe(`${folder}/Git/bin/bash.exe`)
  expect([isPath('bin\\agent', 'win32'), isPath('bin\\agent', 'linux')]).toEqual([true, false])
})

function pretendWindows() {
  const platform = vi.spyOn(process, 'platform', 'get').mockReturnValue('win32')
  onTestFinished(() => platform.mockRestore())
}

test('on Windows a command is ended with its whole tree, and so is the program behind a .cmd shim', async () => {
  const folder = temporaryFolder()
  const taskkill = `#!/bin/sh\necho "$*" >> ${folder}/calls`
  fs.writeFileSync(`${folder}/Windows\\System32\\taskkill.exe`, taskkill, { mode: 0o755 })
  vi.stubEnv('SystemRoot', `${folder}/Windows`)
  onTestFinished(() => void vi.unstubAllEnvs())
  pretendWindows()
  // No process can have these ids.
  await terminate({ groups: [9_000_001, 9_000_002], isMarked: () => false })
  expect(fs.readFileSync(`${folder}/calls`, 'utf8')).toBe('/pid 9000001 /t /f\n/pid 9000002 /t /f\n')
})

test('on Windows a temporary home also replaces the profile folders', () => {
  pretendWindows()
  const env = withHome(
    { USERPROFILE: 'mine', APPDATA: 'mine', LOCALAPPDATA: 'mine', Path: 'kept' },
    'new',
    {},
  )
  expect(env).toEqual({ HOME: 'new', USERPROFILE: 'new', APPDATA: 'new', LOCALAPPDATA: 'new', Path: 'kept' })
})

test('on macOS the processes that left their group are found in the output of ps', () => {
  const listed = parseProcessList(`  10     1    10 sh -c agent EVALCASE_PROCESS_TREE=run/1
  11     1    11 server --port 1 PATH=/bin EVALCASE_PROCESS_TREE=run/1 HOME=/
  12    11    12 its child with no variables
  13     1    13 other EVALCASE_PROCESS_TREE=run/12
`)
  expect(findEscaped({ groups: [10], isMarked: (tree) => tree === 'run/1' }, listed)).toEqual([11, 12])
})
