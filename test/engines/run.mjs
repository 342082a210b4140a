// npm run test:engines [-- [--record] [--keep] ENGINE...]
// Installs the pinned CLIs, then checks them where nothing but loopback can be reached, since they call home.
import { execFileSync, spawnSync } from 'node:child_process'
import fs from 'node:fs'
import { join } from 'node:path'
import { INSTALL, PINNED, REPOSITORY } from './pinned.mjs'

function isInstalled({ package: name, version }) {
  const manifest = join(INSTALL, 'node_modules', name, 'package.json')
  return fs.existsSync(manifest) && JSON.parse(fs.readFileSync(manifest, 'utf8')).version === version
}

if (process.platform !== 'linux') {
  console.error('test:engines needs Linux, for a network namespace')
  process.exit(1)
}

const pins = Object.values(PINNED)
if (!pins.every(isInstalled)) {
  const dependencies = Object.fromEntries(pins.map((pin) => [pin.package, pin.version]))
  fs.mkdirSync(INSTALL, { recursive: true })
  fs.writeFileSync(join(INSTALL, 'package.json'), JSON.stringify({ private: true, dependencies }))
  execFileSync('npm', ['install', '--prefix', INSTALL, '--no-audit', '--no-fund'], {
    cwd: INSTALL,
    stdio: 'inherit',
  })
}
execFileSync('npx', ['vite', 'build', '--logLevel', 'warn'], { cwd: REPOSITORY, stdio: 'inherit' })

const namespace = process.getuid() === 0 ? ['--net'] : ['--net', '--map-root-user']
const check = [process.execPath, join(import.meta.dirname, 'check.mjs'), ...process.argv.slice(2)]
const { status, error } = spawnSync(
  'unshare',
  [...namespace, 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...check],
  {
    env: { PATH: '/usr/sbin:/usr/bin:/sbin:/bin' },
    stdio: 'inherit',
  },
)
if (error) console.error(`test:engines needs unshare: ${error.message}`)
process.exit(status ?? 1)
