// The packed file, installed by npm in a project outside this checkout. `npm run test:install` tries the other ways.
import fs from 'node:fs'
import { dirname, join, relative, resolve } from 'node:path'
import { expect, test } from 'vitest'
import { version as vitestVersion } from 'vitest/node'
import { run, TIMEOUT, useSource } from '../install/source.js'
import { checkOutcomes, checkStarter, createUserProject, SHELL_ENV, succeeds } from '../install/user.js'
import { listFiles, REPOSITORY } from '../support/project.js'

const MOST_ADDED_MIB = 15
const TSC = join(REPOSITORY, 'node_modules/.bin/tsc')
const OPTIONAL_PEERS = [
  '@vitest/ui',
  '@opentelemetry/api',
  '@anthropic-ai/sandbox-runtime',
  '@alibaba-group/opensandbox',
]

const source = useSource()

const install = (project, ...names) =>
  succeeds(
    project.start('npm', ['install', '--save-dev', '--prefer-offline', '--no-audit', '--no-fund', ...names], {
      env: SHELL_ENV,
    }).done,
  )
const mibOf = (folder) => listFiles(folder).reduce((sum, file) => sum + fs.statSync(file).size, 0) / 2 ** 20

async function checkUiPackage(project, exec) {
  for (const args of [['--ui'], ['--reporter', 'html']]) {
    const { code, out } = await exec('evalcase', 'run', 'http', ...args)
    expect(code, out).toBe(1)
    expect(out.trim().split('\n')).toEqual([
      expect.stringContaining(`npm install @vitest/ui@${vitestVersion}`),
    ])
  }
  await install(project, `@vitest/ui@${vitestVersion}`)
  await succeeds(exec('evalcase', 'run', 'http', '--reporter', 'html'))
}

async function checkTypes(project) {
  project.write({
    'types/right.ts': `import plugin, { evalcase } from 'evalcase'
import type { Agent, CaseMeta, Check, Options, Status, SuiteMeta } from 'evalcase'
import type { TaskMeta } from 'vitest'
import { defineConfig } from 'vitest/config'
export const failed = (meta: CaseMeta): boolean => meta.status === 'FAIL'
export const read = (meta: TaskMeta): [Status?, SuiteMeta?] => [meta.evalcase?.status, meta.evalcaseSuite]
export const agent: Agent = ({ prompt }) => prompt
export const check: Check = ({ toolCalls }) => toolCalls[0].name === 'search'
const options: Options = { trials: 3, format: ['junit'] }
export default defineConfig({ plugins: [evalcase(options), plugin()] })\n`,
    'types/wrong.ts': `import { evalcase, type Status } from 'evalcase'
evalcase({ format: ['pdf'] })
export const status: Status = 'GREEN'\n`,
    'tsconfig.json': {
      compilerOptions: { strict: true, module: 'nodenext', noEmit: true, types: ['node'] },
      include: ['types'],
    },
  })
  const { out } = await project.start(TSC, ['--pretty', 'false']).done
  expect(out.trim().split('\n')).toEqual([
    expect.stringMatching(/^types\/wrong\.ts.*"pdf"/),
    expect.stringMatching(/^types\/wrong\.ts.*"GREEN"/),
  ])
}

function deadLinks(page) {
  const prose = fs.readFileSync(page, 'utf8').replace(/^```[\s\S]*?^```|`[^`\n]*`/gm, '')
  const targets = [...prose.matchAll(/\]\((?!\w+:)([^)#]+)/g)].map(([, target]) =>
    resolve(dirname(page), target),
  )
  return targets.filter((target) => !fs.existsSync(target))
}

function checkContents(folder) {
  const files = listFiles(folder).map((file) => relative(folder, file))
  const needed =
    /^(package\.json|(README|CHANGELOG)\.md|schemas\/.*\.json|dist\/(\w+\/LICENSES\.md|.*\.js|.*\.d\.ts)|src\/python\/\w+\.py|(docs|examples|skills|node_modules)\/.*)$/
  expect(files.filter((file) => !needed.test(file))).toEqual([])
  expect(files).toEqual(expect.arrayContaining(['schemas/eval.schema.json', 'schemas/case.schema.json']))
  const pages = files.filter((file) => /^(docs\/.*|(examples\/)?README)\.md$/.test(file))
  expect.soft(pages.flatMap((page) => deadLinks(join(folder, page)))).toEqual([])
}

test('packing puts back the prepare script, which builds a git URL', async () => {
  expect(await run(source.folder, 'git', 'diff')).toBe('')
})

test('installed from a packed file, the plugin, the command and the types work', {
  timeout: TIMEOUT,
}, async ({ annotate }) => {
  const project = createUserProject()
  const exec = (name, ...args) => project.start(project.path(`node_modules/.bin/${name}`), args).done
  await install(project, `vitest@${vitestVersion}`, '@types/node@20')
  const vitestAlone = mibOf(project.path('node_modules'))
  expect.soft(await install(project, source.packedFile)).not.toMatch(/warn.*(evalcase|prepare)/)
  const added = mibOf(project.path('node_modules')) - vitestAlone
  await annotate(`adds ${added.toFixed(1)} MiB to Vitest's ${vitestAlone.toFixed(1)} MiB`)

  expect(added).toBeLessThan(MOST_ADDED_MIB)
  expect(OPTIONAL_PEERS.filter((name) => fs.existsSync(project.path(`node_modules/${name}`)))).toEqual([])
  checkContents(project.path('node_modules/evalcase'))
  await checkOutcomes(project, exec)
  await checkStarter(exec, 'http')
  await checkUiPackage(project, exec)
  await checkTypes(project)
})
