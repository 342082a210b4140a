// Each package manager installs the package, from the packed file and from a git URL, and the package runs.
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { REPOSITORY } from '../support/project.js'
import { run, serveGit, TIMEOUT, useSource } from './source.js'
import {
  checkMissingPeers,
  checkOutcomes,
  checkStarter,
  createUserProject,
  SHELL_ENV,
  succeeds,
} from './user.js'

// Yarn installs no peers, and Vite is one of Vitest's.
const MANAGERS = {
  npm: { command: 'npm', add: ['install', '--save-dev', '--prefer-offline'], exec: ['exec', '--no', '--'] },
  pnpm: { from: 'pnpm@12', command: 'pnpm', add: ['add', '--save-dev'], exec: ['exec'] },
  'Yarn 1': { from: 'yarn@1', command: 'yarn', add: ['add', '--dev', 'vite'], exec: ['--silent', 'run'] },
  'Yarn 4': { from: '@yarnpkg/cli-dist@4', command: 'yarn', add: ['add', '--dev', 'vite'], exec: ['run'] },
}

// A git URL installs all that the build needs, which is slow and is the same for either Vitest.
const ROWS = [
  ['packed file', 4],
  ['packed file', 5],
  ['git URL', 5],
].flatMap(([origin, vitest]) => Object.keys(MANAGERS).map((name) => [name, origin, vitest]))

const source = useSource()
const tools = fs.mkdtempSync(join(tmpdir(), 'evalcase-managers-'))
const nodeFolders = { 4: dirname(process.execPath) }
let registry = ''

beforeAll(async () => {
  registry = await run(REPOSITORY, 'npm', 'config', 'get', 'registry')
  nodeFolders[5] = await run(REPOSITORY, 'test/install/newer-node.sh')
  for (const [name, { from }] of Object.entries(MANAGERS))
    if (from) await run(tools, 'npm', 'install', '--prefer-offline', '--prefix', join(tools, name), from)
}, TIMEOUT)

afterAll(() => fs.rmSync(tools, { recursive: true, force: true }))

/** With what each manager asks before it builds a package from git. */
function settingsOf(name) {
  if (name === 'pnpm') return { 'pnpm-workspace.yaml': { dangerouslyAllowAllBuilds: true } }
  if (name === 'Yarn 1') return { '.yarnrc': `registry "${registry}"\n` }
  if (name !== 'Yarn 4') return {}
  return {
    'yarn.lock': '',
    '.yarnrc.yml': { nodeLinker: 'pnp', npmRegistryServer: registry, approvedGitRepositories: ['**'] },
  }
}

test.for(ROWS)(
  '%s, from the %s, on Vitest %i',
  { timeout: TIMEOUT },
  async ([name, origin, vitest], { annotate }) => {
    const { command, add, exec } = MANAGERS[name]
    const project = createUserProject()
    project.write(settingsOf(name))
    const PATH = [join(tools, name, 'node_modules/.bin'), nodeFolders[vitest], project.env.PATH].join(':')
    const env = { ...SHELL_ENV, PATH, NO_COLOR: '1', ...(name === 'Yarn 1' && { YARN_REGISTRY: registry }) }
    const manager = (...args) => project.start(command, args, { env }).done
    const installed = (...args) => manager(...exec, ...args)

    // Yarn 4 cannot read a git URL that has no host.
    const gitUrl = name === 'Yarn 4' && origin === 'git URL' ? await serveGit(source.folder) : source.gitUrl
    const spec = origin === 'git URL' ? gitUrl : `file:${source.packedFile}`
    await succeeds(manager(...add, `vitest@${vitest}`, `evalcase@${spec}`))
    await annotate(`${command} ${(await succeeds(manager('--version'))).trim()}`)
    expect(fs.existsSync(project.path('.pnp.cjs'))).toBe(name === 'Yarn 4')

    await checkOutcomes(project, installed)
    await checkStarter(installed, 'module')
    if (origin === 'packed file') await checkMissingPeers(project, installed)
  },
)
