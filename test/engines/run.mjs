// npm run test:engines [-- [--record] [--keep] [--only PART] ENGINE...]
// Installs the pinned CLIs, then checks them where nothing but loopback can be reached, since they call home.
// They go in $ENGINES_DIR, or else in node_modules/.cache.
import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { installPinned, runOnLoopbackOnly } from '../support/isolated.mjs'
import { INSTALL, PINNED, REPOSITORY } from './pinned.mjs'

if (Number.parseInt(process.versions.node, 10) < 22) throw new Error('Qwen Code needs Node 22 or later')
installPinned(INSTALL, Object.fromEntries(Object.values(PINNED).map((pin) => [pin.package, pin.version])))
execFileSync('npx', ['vite', 'build', '--logLevel', 'warn'], { cwd: REPOSITORY, stdio: 'inherit' })
process.exit(
  runOnLoopbackOnly(join(import.meta.dirname, 'check.mjs'), process.argv.slice(2), { ENGINES_DIR: INSTALL }),
)
