// Other people's programs for the opt-in checks: pinned, and run where they cannot call home.
import { execFileSync, spawnSync } from 'node:child_process'
import fs from 'node:fs'
import { join } from 'node:path'

/** `dependencies` maps package names to exact versions. */
export function installPinned(folder, dependencies, flags = []) {
  const isInstalled = ([name, version]) => {
    const manifest = join(folder, 'node_modules', name, 'package.json')
    return fs.existsSync(manifest) && JSON.parse(fs.readFileSync(manifest, 'utf8')).version === version
  }
  if (Object.entries(dependencies).every(isInstalled)) return
  fs.mkdirSync(folder, { recursive: true })
  fs.writeFileSync(join(folder, 'package.json'), JSON.stringify({ private: true, dependencies }))
  execFileSync('npm', ['install', '--prefix', folder, '--no-audit', '--no-fund', ...flags], {
    cwd: folder,
    stdio: 'inherit',
  })
}

/** Runs a Node script in a network namespace that has only loopback, and gives its exit code. */
export function runOnLoopbackOnly(script, args, env = {}) {
  const namespace = process.getuid() === 0 ? ['--net'] : ['--net', '--map-root-user']
  const { status, error } = spawnSync(
    'unshare',
    [...namespace, 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh', process.execPath, script, ...args],
    { env: { PATH: '/usr/sbin:/usr/bin:/sbin:/bin', ...env }, stdio: 'inherit' },
  )
  if (error) console.error(`this needs Linux and unshare, for a network namespace: ${error.message}`)
  return status ?? 1
}
