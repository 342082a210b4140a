// Suites on a built-in CLI engine, whose program is a stand-in that replays recorded streams.
import fs from 'node:fs'
import { join } from 'node:path'
import { createProject, REPOSITORY } from './project.js'
import { suiteFiles } from './suite.js'

const FIXTURES = join(REPOSITORY, 'fixtures/engines')
const PROGRAMS = ['claude', 'codex', 'qwen', 'opencode', 'qodercli', 'qodercn']

/** A stream that `npm run test:engines -- --record` took from the real CLI. */
export function recorded(engine, name) {
  return fs.readFileSync(join(FIXTURES, 'streams', engine, `${name}.jsonl`), 'utf8')
}

export const asks = (prompt, rest) => ({ input: { prompt }, ...rest })

/** `plays` maps a prompt, or `*`, to `{stdout, stderr, code, hang}`. The rest is as for `suiteFiles`. */
export function runCliSuite({ engine, plays = {}, flags, env, missing, ...description }) {
  const files = suiteFiles(description)
  files['evals/eval.yaml'].engine = engine
  const project = createProject({ ...files, '../plays.json': plays })
  for (const name of PROGRAMS) {
    const program = join(project.sandbox, 'bin', name)
    if (missing) fs.rmSync(program)
    else fs.writeFileSync(program, fs.readFileSync(join(FIXTURES, 'fake-cli.cjs')))
  }
  // Nothing else is on PATH, so that no real CLI can be found.
  const own = { PATH: join(project.sandbox, 'bin'), PLAYS: project.path('../plays.json') }
  return project.run(flags, { env: { ...own, ...env } })
}
