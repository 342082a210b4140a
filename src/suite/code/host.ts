// The process that runs a .ts or .js file of cases or rows. Cases are needed before any Vitest worker starts, and in a
// process of its own the file can print, exit or leave a connection open without harm.
import { createRequire } from 'node:module'
import { pathToFileURL } from 'node:url'
import type * as Vite from 'vite'
import { IN_HASH_FOLDER, readInHashFolder, resolveInHashFolder } from '../../system/hash-folders.js'
import { describeThrown, type Thrown } from '../../system/stack.js'

export interface CodeRequest {
  file: string
  root: string
  /** The project's Vitest or Vite config, whose aliases the file may use. */
  config?: string
}

/** It is the last line that the process prints. */
export type CodeAnswer = { data: unknown; imports: string[] } | { thrown: Thrown }

/** JSON would make `{}` of a RegExp, and drop a check whose value is a function or undefined. */
function plainData(key: string, value: unknown): unknown {
  if (typeof value === 'bigint') return String(value)
  if (typeof value === 'number' && !Number.isFinite(value))
    throw new Error(`${key} is ${value}, which is no plain data`)
  const kind = Object.prototype.toString.call(value).slice(8, -1)
  if (/^(Object|Array|String|Number|Boolean|Null|Undefined)$/.test(kind)) return value ?? null
  const advice = kind === 'RegExp' ? ". Write it as text in Go's syntax, such as '(?i)sorry'" : ''
  throw new Error(`${key} is a ${kind}, which is no plain data${advice}`)
}

async function run({ file, root, config }: CodeRequest): Promise<CodeAnswer> {
  const vitest = createRequire(import.meta.url).resolve('vitest/package.json')
  const vite: typeof Vite = await import(pathToFileURL(createRequire(vitest).resolve('vite')).href)
  if (!vite.runnerImport) throw new Error('cases and rows from code need Vite 6.1 or later')
  const loaded = config
    ? await vite.loadConfigFromFile({ command: 'serve', mode: 'test' }, config, root, 'silent')
    : null
  const { resolve, define, test } = (loaded?.config ?? {}) as Vite.UserConfig & {
    test?: { alias?: Vite.AliasOptions }
  }
  const hashFolders: Vite.Plugin = {
    name: 'evalcase:hash-folders',
    enforce: 'pre',
    resolveId: (source, importer) => resolveInHashFolder(source, importer, root),
    load: (id) => (IN_HASH_FOLDER.test(id) ? readInHashFolder(id) : undefined),
  }
  const settings = vite.mergeConfig(
    { root, logLevel: 'silent', define, resolve, plugins: [hashFolders] },
    { resolve: { alias: test?.alias } },
  )
  const { module, dependencies } = await vite.runnerImport<{ default?: unknown }>(file, settings)
  const data = typeof module.default === 'function' ? await module.default() : await module.default
  return { data, imports: dependencies }
}

process.setSourceMapsEnabled(true)
const answer = await run(JSON.parse(process.argv[2] as string))
  .then((result) => JSON.stringify(result, plainData))
  .catch((error: unknown) => JSON.stringify({ thrown: describeThrown(error) }))
process.stdout.write(`\n${answer}`, () => process.exit(0))
