// This checkout as users get it: a git repository, and the file that `npm pack` writes.
import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { basename, dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { promisify } from 'node:util'
import { afterAll, beforeAll, onTestFinished } from 'vitest'
import { REPOSITORY } from '../support/project.js'

export const TIMEOUT = 900_000

export const run = async (cwd, command, ...args) =>
  (await promisify(execFile)(command, args, { cwd })).stdout.trim()

/** Serves a repository on loopback until the test ends, and gives its URL. */
export async function serveGit(folder) {
  const server = createServer({ pauseOnConnect: true }, (socket) => {
    const flags = ['--inetd', '--export-all', `--base-path=${dirname(folder)}`]
    spawn('git', ['daemon', ...flags], { stdio: [socket, socket, 'ignore'] }).on('exit', () =>
      socket.destroy(),
    )
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  return `git://127.0.0.1:${server.address().port}/${basename(folder)}`
}

/** Packing builds, so it is done in a copy: other tests are running this checkout's dist. */
export function useSource() {
  const parent = fs.mkdtempSync(join(tmpdir(), 'evalcase-source-'))
  // Yarn 4 takes a local URL for a repository only when it ends in .git.
  const folder = join(parent, 'evalcase.git')
  const source = { folder, gitUrl: `git+${pathToFileURL(folder)}`, packedFile: '' }
  beforeAll(async () => {
    const files = await run(REPOSITORY, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard')
    for (const file of files.split('\0').filter((file) => file && fs.existsSync(join(REPOSITORY, file))))
      fs.cpSync(join(REPOSITORY, file), join(folder, file))
    const settings = ['user.name=test', 'user.email=test@example.com', 'commit.gpgsign=false']
    for (const args of [['init'], ['add', '.'], ['commit', '--no-verify', '-m', 'Copy']])
      await run(folder, 'git', ...settings.flatMap((setting) => ['-c', setting]), ...args)
    fs.symlinkSync(join(REPOSITORY, 'node_modules'), join(folder, 'node_modules'))
    const printed = await run(folder, 'npm', 'pack', '--silent')
    source.packedFile = join(folder, printed.split('\n').at(-1))
  }, TIMEOUT)
  afterAll(() => fs.rmSync(parent, { recursive: true, force: true }))
  return source
}
