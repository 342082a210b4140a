// The package as a user gets it: installed by npm in a project outside this checkout.
import { execFile } from 'node:child_process'
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { join, relative } from 'node:path'
import { pathToFileURL } from 'node:url'
import { promisify } from 'node:util'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { version as vitestVersion } from 'vitest/node'
import { createProject, listFiles, REPOSITORY, vitestConfig } from '../support/project.js'
import { contains, suiteFiles } from '../support/suite.js'
import { parseXml } from '../support/xml.js'

const MOST_ADDED_MIB = 15
const TIMEOUT = 600_000
const TSC = join(REPOSITORY, 'node_modules/.bin/tsc')

const run = async (cwd, command, ...args) => (await promisify(execFile)(command, args, { cwd })).stdout
const install = (cwd, ...args) =>
  run(cwd, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', ...args)
const mibOf = (folder) => listFiles(folder).reduce((sum, file) => sum + fs.statSync(file).size, 0) / 2 ** 20

let source = ''

// Packing builds, so it is done in a copy: other tests are running this checkout's dist.
beforeAll(async () => {
  source = fs.mkdtempSync(join(tmpdir(), 'evalcase-source-'))
  const files = await run(REPOSITORY, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard')
  for (const file of files.split('\0').filter((file) => file && fs.existsSync(join(REPOSITORY, file))))
    fs.cpSync(join(REPOSITORY, file), join(source, file))
  const settings = ['user.name=test', 'user.email=test@example.com', 'commit.gpgsign=false']
  for (const args of [['init'], ['add', '.'], ['commit', '--no-verify', '-m', 'Copy']])
    await run(source, 'git', ...settings.flatMap((setting) => ['-c', setting]), ...args)
  fs.symlinkSync(join(REPOSITORY, 'node_modules'), join(source, 'node_modules'))
  await run(source, 'npm', 'pack')
}, TIMEOUT)

afterAll(() => fs.rmSync(source, { recursive: true, force: true }))

function packedFile() {
  return join(
    source,
    fs.readdirSync(source).find((name) => name.endsWith('.tgz')),
  )
}

async function checkOutcomes(project) {
  const args = ['run', '--reporter=default', '--reporter=junit', '--outputFile.junit=junit.xml']
  const { code, out } = await project.start(project.path('node_modules/.bin/vitest'), args).done
  expect(code, out).toBe(1)
  const { named } = parseXml(project.read('junit.xml'))
  expect(named('testcase')).toHaveLength(4)
  expect(named('failure').map(({ attributes }) => attributes.type)).toEqual(['AssertionFailure'])
  expect(named('error').map(({ attributes }) => attributes.type)).toEqual(['ExecutionError'])
}

async function checkCommand(project) {
  for (const args of [
    ['init', 'starter', '--transport', 'http'],
    ['run', 'starter', '--format', 'html'],
  ]) {
    const { code, out } = await project.start(project.path('node_modules/.bin/evalcase'), args).done
    expect(code, out).toBe(0)
  }
}

async function checkUiPackage(project) {
  const runWith = (...args) =>
    project.start(project.path('node_modules/.bin/evalcase'), ['run', 'starter', ...args]).done
  for (const args of [['--ui'], ['--reporter', 'html']]) {
    const { code, out } = await runWith(...args)
    expect(code, out).toBe(1)
    expect(out.trim().split('\n')).toEqual([
      expect.stringContaining(`npm install @vitest/ui@${vitestVersion}`),
    ])
  }
  await install(project.root, '--save-dev', `@vitest/ui@${vitestVersion}`)
  const { code, out } = await runWith('--reporter', 'html')
  expect(code, out).toBe(0)
}

async function checkTypes(project) {
  const config = (options) => `import { type CaseMeta, evalcase } from 'evalcase'
import { defineConfig } from 'vitest/config'
export const failed = (meta: CaseMeta): boolean => meta.status === 'FAIL'
export default defineConfig({ plugins: [evalcase(${options})] })\n`
  project.write({
    'types/right.ts': config("{ trials: 3, format: ['junit'] }"),
    'types/wrong.ts': config("{ format: ['pdf'] }"),
    'tsconfig.json': {
      compilerOptions: { strict: true, module: 'nodenext', noEmit: true, skipLibCheck: true },
      include: ['types'],
    },
  })
  const { out } = await project.start(TSC, ['--pretty', 'false']).done
  expect(out.trim().split('\n')).toEqual([expect.stringMatching(/^types\/wrong\.ts.*"pdf"/)])
}

function checkContents(project) {
  const folder = project.path('node_modules/evalcase')
  const files = listFiles(folder).map((file) => relative(folder, file))
  const needed =
    /^(package\.json|README\.md|schemas\/.*\.json|dist\/(\w+\/LICENSES\.md|.*\.js|.*\.d\.ts)|node_modules\/.*)$/
  expect(files.filter((file) => !needed.test(file))).toEqual([])
  expect(files).toEqual(expect.arrayContaining(['schemas/eval.schema.json', 'schemas/case.schema.json']))
}

test.for([
  ['a packed file', packedFile],
  ['a git URL', () => `git+${pathToFileURL(source)}`],
])(
  'installed from %s, the plugin, the command and the types work',
  { timeout: TIMEOUT },
  async ([, spec], { annotate }) => {
    const project = createProject({
      ...suiteFiles({
        agent: "return id === 'broken' ? { exit_code: 3 } : said",
        cases: { good: contains('hi'), wrong: contains('bye'), broken: contains('hi') },
      }),
      'package.json': { private: true, type: 'module' },
      'vitest.config.ts': vitestConfig(),
      'sum.test.js': "import { expect, test } from 'vitest'\ntest('adds', () => expect(1 + 1).toBe(2))\n",
    })
    await install(project.root, '--save-dev', `vitest@${vitestVersion}`)
    const vitestAlone = mibOf(project.path('node_modules'))
    await install(project.root, '--save-dev', spec())
    const added = mibOf(project.path('node_modules')) - vitestAlone
    await annotate(`adds ${added.toFixed(1)} MiB to Vitest's ${vitestAlone.toFixed(1)} MiB`)

    expect(added).toBeLessThan(MOST_ADDED_MIB)
    checkContents(project)
    await checkOutcomes(project)
    await checkCommand(project)
    await checkUiPackage(project)
    await checkTypes(project)
  },
)
