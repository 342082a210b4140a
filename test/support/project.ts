// A temporary project, and real runs of evalcase and Vitest in it.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import { onTestFinished, vi } from 'vitest'
import { stringify } from 'yaml'
import { suiteFiles } from './suite.js'

export const REPOSITORY = resolve(import.meta.dirname, '../..')

/** Where evalcase and the Vitest to test with are installed. `TEST_INSTALL` names a project that has other ones. */
const INSTALL = process.env.TEST_INSTALL
export const PACKAGE = INSTALL ? join(INSTALL, 'node_modules/evalcase') : REPOSITORY
const VITEST = join(INSTALL ?? REPOSITORY, 'node_modules/vitest')

/** No test may start a real agent CLI, so these names lead to a script that fails. */
const AGENT_CLIS = ['claude', 'codex', 'qwen', 'opencode', 'qodercli', 'qodercn']

export function vitestConfig(options = {}, test = {}) {
  return `import { evalcase } from 'evalcase'
export default { plugins: [evalcase(${JSON.stringify(options)})], test: ${JSON.stringify(test)} }\n`
}

export function listFiles(folder) {
  if (!fs.existsSync(folder)) return []
  const entries = fs.readdirSync(folder, { withFileTypes: true })
  return entries.flatMap((entry) => {
    const path = join(folder, entry.name)
    return entry.isDirectory() ? listFiles(path) : entry.isFile() ? [path] : []
  })
}

export function isRunning(pid) {
  try {
    return !/\) Z/.test(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'))
  } catch {
    return false
  }
}

export function waitFor(check, timeout = 60_000) {
  return vi.waitFor(check, { timeout, interval: 25 })
}

function readIteration(folder) {
  const read = (path) => fs.readFileSync(join(folder, path), 'utf8')
  const result = JSON.parse(read('result.json'))
  const own = result.case_results.filter((row) => row.configuration === 'with_skill')
  return {
    folder,
    read,
    json: (path) => JSON.parse(read(path)),
    result,
    rows: Object.fromEntries(own.map((row) => [row.case_id, row])),
    statuses: Object.fromEntries(own.map((row) => [row.case_id, row.status])),
  }
}

class Project {
  #children = []

  constructor(folder) {
    /** Holds the project, its home and temporary folders, and the log of calls. */
    this.sandbox = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'evalcase-test-')))
    this.root = join(this.sandbox, folder)
    for (const name of [folder, 'home', 'tmp', 'bin'])
      fs.mkdirSync(join(this.sandbox, name), { recursive: true })
    fs.symlinkSync(process.execPath, join(this.sandbox, 'bin/node'))
    for (const name of AGENT_CLIS)
      this.write({ [join(this.sandbox, 'bin', name)]: '#!/bin/sh\nexit 127\n' }, 0o755)
    this.env = {
      PATH: `${this.sandbox}/bin:/usr/bin:/bin`,
      HOME: `${this.sandbox}/home`,
      TMPDIR: `${this.sandbox}/tmp`,
      CALL_LOG: `${this.sandbox}/calls.jsonl`,
      NO_COLOR: '1',
      LANG: 'C.UTF-8',
    }
  }

  path(name) {
    return resolve(this.root, name)
  }

  /** Objects are written as YAML, or as JSON to a `.json` file. */
  write(files, mode) {
    for (const [name, content] of Object.entries(files)) {
      const isData = typeof content !== 'string' && !Buffer.isBuffer(content)
      const serialize = name.endsWith('.json')
        ? JSON.stringify
        : (data) => stringify(data, { aliasDuplicateObjects: false })
      fs.mkdirSync(dirname(this.path(name)), { recursive: true })
      fs.writeFileSync(this.path(name), isData ? serialize(content) : content, { mode })
    }
  }

  read(name) {
    return fs.readFileSync(this.path(name), 'utf8')
  }

  /** Every call of the local agent so far. */
  calls() {
    const log = fs.existsSync(this.env.CALL_LOG) ? this.read(this.env.CALL_LOG) : ''
    return log
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line))
  }

  calledIds() {
    return this.calls().map(({ id }) => id)
  }

  /** The newest iteration in a suite's folder, or undefined when there is none. */
  results(suiteFolder = '.evalcase/demo') {
    const names = fs.existsSync(this.path(suiteFolder)) ? fs.readdirSync(this.path(suiteFolder)) : []
    const newest = Math.max(0, ...names.map((name) => Number(/^iteration-(\d+)$/.exec(name)?.[1] ?? 0)))
    return newest ? readIteration(this.path(`${suiteFolder}/iteration-${newest}`)) : undefined
  }

  /**
   * Starts a command. `output()` is what it has printed so far, and `done` gives `{code, out, stdout}`. Two pipes are
   * read in any order, so a test that rests on the order of stdout and stderr joins them with `inOrder`.
   */
  start(command, args, { env, cwd = '.', inOrder = false } = {}) {
    const line = [...(inOrder ? ['/bin/sh', '-c', 'exec "$@" 2>&1', 'sh'] : []), command, ...args]
    const child = spawn(line[0], line.slice(1), {
      cwd: this.path(cwd),
      env: { ...this.env, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    })
    let [out, stdout] = ['', '']
    child.stdout.setEncoding('utf8').on('data', (text) => {
      stdout += text
    })
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text) => {
        out += text
      })
    }
    const done = once(child, 'close').then(([code]) => ({ code, out, stdout }))
    this.#children.push({ child, done })
    return { child, done, output: () => stripVTControlCharacters(out) }
  }

  startEvalcase(args, options) {
    return this.start(process.execPath, [join(PACKAGE, 'dist/main/cli.js'), ...args], options)
  }

  linkPackages() {
    if (fs.existsSync(this.path('node_modules/evalcase'))) return
    fs.mkdirSync(this.path('node_modules'), { recursive: true })
    fs.symlinkSync(PACKAGE, this.path('node_modules/evalcase'))
    fs.symlinkSync(VITEST, this.path('node_modules/vitest'))
    fs.symlinkSync(join(VITEST, '../@vitest'), this.path('node_modules/@vitest'))
  }

  /** Makes the project a Node project with the plugin, unless it has a config of its own, and starts Vitest. */
  startVitest(args, options) {
    this.linkPackages()
    if (!fs.existsSync(this.path('vitest.config.mjs'))) this.write({ 'vitest.config.mjs': vitestConfig() })
    return this.start(process.execPath, [join(VITEST, 'vitest.mjs'), ...args], options)
  }

  evalcase(args, options) {
    return this.startEvalcase(args, options).done
  }

  vitest(args, options) {
    return this.startVitest(args, options).done
  }

  /** `evalcase run`, with the newest results and all calls so far. */
  async run(args = [], options) {
    const ran = await this.evalcase(['run', ...args], options)
    return { ...ran, ...this.results(), calls: this.calls(), project: this }
  }

  async remove() {
    for (const { child } of this.#children) child.kill('SIGKILL')
    await Promise.all(this.#children.map(({ done }) => done))
    fs.rmSync(this.sandbox, { recursive: true, force: true, maxRetries: 5 })
  }
}

/** A project with these files, removed when the test ends. */
export function createProject(files = {}, folder = 'project') {
  const project = new Project(folder)
  onTestFinished(() => project.remove())
  project.write(files)
  return project
}

/** Writes a suite (see `suiteFiles`) and runs it with `evalcase run`. */
export function runSuite({ flags, env, ...description }) {
  return createProject(suiteFiles(description)).run(flags, { env })
}
