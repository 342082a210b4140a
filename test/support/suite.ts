// Suites for tests, as maps of file names to contents.
const isMapping = (value) => value !== null && typeof value === 'object' && !Array.isArray(value)

function merge(base, over) {
  if (!isMapping(base) || !isMapping(over)) return over
  return {
    ...base,
    ...Object.fromEntries(Object.entries(over).map(([key, value]) => [key, merge(base[key], value)])),
  }
}

/**
 * The source of a local agent that logs each call to `$CALL_LOG` and then runs `body`, which may use `input`, `id`,
 * `said`, `argv`, `fs`, `cp`, `sleep` and `nth` (1 on the first call for a case and variant). It returns a reply's
 * text, a whole result, or nothing to print nothing.
 */
export function agentSource(body = 'return said') {
  return `import cp from 'node:child_process'
import fs from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
const input = JSON.parse(fs.readFileSync(process.argv[2], 'utf8'))
const [argv, id, said] = [process.argv.slice(3), input.case_id, input.messages.at(-1).content]
const log = process.env.CALL_LOG
fs.appendFileSync(log, JSON.stringify({ id, input, argv, cwd: process.cwd(), env: process.env, pid: process.pid }) + '\\n')
const own = fs.readFileSync(log, 'utf8').split('\\n').slice(0, -1).map((line) => JSON.parse(line))
  .filter((call) => call.id === id && call.input.variant === input.variant)
const nth = own.findLastIndex((call) => call.pid === process.pid) + 1
const result = await (async () => { ${body} })()
if (result !== undefined) process.stdout.write(JSON.stringify(typeof result === 'string' ? { exit_code: 0, final_message: result } : result))
`
}

/**
 * A skill called `name` with a suite. `cases` maps ids to YAML text or to objects, whose prompt defaults to "hi".
 * The agent is local and runs `agent` (see `agentSource`), or is the HTTP server at `url`. `custom` and `suite` are
 * merged into `engine.custom` and the eval file. Everything goes under `folder`.
 */
export function suiteFiles({
  cases,
  agent,
  url,
  args = [],
  custom = {},
  suite = {},
  files = {},
  name = 'demo',
  folder = '',
}) {
  const transport = url
    ? { transport: 'http', http: { url } }
    : {
        transport: 'local',
        local: { command: 'node', args: ['${skill_dir}/agent.mjs', '${input_file}', ...args] },
      }
  const base = {
    engine: { name: 'stub', custom: merge(transport, custom) },
    cases: { files: Object.keys(cases).map((id) => `evals/cases/${id}.yaml`) },
  }
  const caseFiles = Object.entries(cases).map(([id, content]) => [
    `evals/cases/${id}.yaml`,
    isMapping(content) ? { input: { prompt: 'hi' }, ...content } : content,
  ])
  const all = {
    'SKILL.md': `---\nname: ${name}\n---\nBe helpful.\n`,
    'agent.mjs': agentSource(agent),
    'evals/eval.yaml': merge(base, suite),
    ...Object.fromEntries(caseFiles),
    ...files,
  }
  return Object.fromEntries(
    Object.entries(all).map(([path, content]) => [folder ? `${folder}/${path}` : path, content]),
  )
}

export const contains = (...texts) => ({ expect: { must_contain: texts } })
export const rules = (success, failure) => ({ judge: { type: 'rule_based', success, failure } })
export const turns = (...list) => ({
  input: { turns: list.map((turn) => (isMapping(turn) ? turn : { content: turn })) },
})
export const STATEFUL = { conversation_mode: 'stateful' }
