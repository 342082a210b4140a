// npm run test:docker [-- VITEST ARGUMENTS]
// Starts a Docker engine in a QEMU guest that has no network, and runs the checks of this folder against it.
// It needs the docker command and Debian's qemu-system-x86. Building the guest, once, needs root and debootstrap.
import { execFileSync, spawn, spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import fs from 'node:fs'
import { createServer } from 'node:net'
import { homedir, tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'

const here = import.meta.dirname
const builder = join(here, 'build-guest.sh')
const version = createHash('sha256').update(fs.readFileSync(builder)).digest('hex').slice(0, 8)
const cache = join(
  process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'),
  `evalcase/docker-guest-${version}`,
)
if (!fs.existsSync(join(cache, 'disk'))) execFileSync(builder, [cache], { stdio: 'inherit' })

const probe = createServer().listen(0, '127.0.0.1')
await once(probe, 'listening')
const { port } = probe.address()
await once(probe.close(), 'close')

const folder = fs.mkdtempSync(join(tmpdir(), 'evalcase-docker-'))
const log = join(folder, 'console.log')
const guest = spawn(
  'qemu-system-x86_64',
  [
    ...['-accel', 'tcg', '-cpu', 'Nehalem', '-m', '2048'],
    ...['-display', 'none', '-no-reboot', '-serial', `file:${log}`],
    ...['-kernel', join(cache, 'kernel'), '-initrd', join(cache, 'initrd')],
    ...[
      '-append',
      'root=/dev/vda rw console=ttyS0 net.ifnames=0 panic=-1 quiet mitigations=off init=/start-docker',
    ],
    ...['-drive', `file=${join(cache, 'disk')},format=raw,if=virtio,snapshot=on`],
    ...['-nic', `user,model=virtio-net-pci,restrict=on,hostfwd=tcp:127.0.0.1:${port}-:2375`],
  ],
  { stdio: ['ignore', 'inherit', 'inherit'] },
)
process.on('exit', () => {
  guest.kill('SIGKILL')
  fs.rmSync(folder, { recursive: true, force: true })
})
guest.on('exit', (code, signal) => {
  console.error(`the guest ended (${signal ?? code}):\n${fs.readFileSync(log, 'utf8').slice(-6000)}`)
  process.exit(1)
})
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1))

// With a folder of its own for settings, the client knows of no other engine.
const engine = { DOCKER_HOST: `tcp://127.0.0.1:${port}`, DOCKER_CONFIG: folder }
const env = { PATH: process.env.PATH, ...engine }
const giveUp = Date.now() + 600_000
while (spawnSync('docker', ['ps'], { env, timeout: 10_000 }).status !== 0) {
  if (Date.now() > giveUp)
    throw new Error(`the engine did not start:\n${fs.readFileSync(log, 'utf8').slice(-4000)}`)
  await sleep(2000)
}
const settings = ['ENV PATH=/usr/local/bin:/usr/bin:/bin HOME=/tmp', 'USER nobody'].map(
  (line) => `--change=${line}`,
)
execFileSync('docker', ['import', ...settings, join(cache, 'image.tar'), 'evalcase-test'], {
  env,
  stdio: 'inherit',
})

const vitest = spawn(
  'npx',
  ['vitest', 'run', '--config', join(here, 'vitest.config.ts'), ...process.argv.slice(2)],
  {
    env: { ...process.env, TEST_DOCKER_ENGINE: JSON.stringify(env) },
    stdio: 'inherit',
  },
)
process.exit((await once(vitest, 'exit'))[0] ?? 1)
