// The same work twice: as eval suites, and as the Vitest test that someone would write by hand.
import { once } from 'node:events'
import fs from 'node:fs'
import { createServer } from 'node:http'
import { dirname, join, resolve } from 'node:path'

export const REPOSITORY = resolve(import.meta.dirname, '../..')
export const VITEST = [process.execPath, join(REPOSITORY, 'node_modules/vitest/vitest.mjs')]
export const AGENT = '#!/bin/sh\necho \'{"exit_code":0,"final_message":"ok"}\'\n'

export const MODULE_AGENT = "export default async ({ prompt }) => 'ok: ' + prompt\n"

/** With `importSeconds`, it takes that long to import. */
const pythonAgent = ({ importSeconds = 0 }) =>
  `import time\ntime.sleep(${importSeconds})\ndef main(call):\n    return 'ok: ' + call['prompt']\n`

const PLUGIN_CONFIG = "import { evalcase } from 'evalcase'\nexport default { plugins: [evalcase()] }\n"

/** Answers "ok" after `?delay=` milliseconds, padded to `?bytes=`. */
export async function startAgentServer() {
  const server = createServer((request, response) => {
    const { searchParams } = new URL(request.url, 'http://127.0.0.1')
    const [delay, bytes] = ['delay', 'bytes'].map((name) => Number(searchParams.get(name)))
    const answer = () =>
      response.end(JSON.stringify({ exit_code: 0, final_message: 'ok'.padEnd(bytes, ' lorem ipsum') }))
    request.resume().on('end', () => (delay ? setTimeout(answer, delay) : answer()))
  })
  await once(server.listen(0, '127.0.0.1', 1024), 'listening')
  server.unref()
  return `http://127.0.0.1:${server.address().port}/`
}

export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(folder, name)), { recursive: true })
    fs.writeFileSync(join(folder, name), content, { mode: name.endsWith('.sh') ? 0o755 : 0o644 })
  }
}

function project(cwd, files, tests) {
  writeFiles(cwd, files)
  fs.mkdirSync(join(cwd, 'node_modules'))
  fs.symlinkSync(REPOSITORY, join(cwd, 'node_modules/evalcase'))
  fs.symlinkSync(join(REPOSITORY, 'node_modules/vitest'), join(cwd, 'node_modules/vitest'))
  return { command: [...VITEST, 'run'], cwd, proof: new RegExp(`Tests +${tests} passed \\(${tests}\\)`) }
}

export const range = (length) => Array.from({ length }, (_, index) => index)

export function caseYaml(index, prompt = `question ${index}`) {
  return `title: Case ${index}\ninput:\n  prompt: ${prompt}\nexpect:\n  must_contain: [ok]\n`
}

function transportOf({ url, module, python }, agent) {
  if (module) return `transport: module\n    module:\n      path: agent.${python ? 'py' : 'js'}`
  if (url) return `transport: http\n    http:\n      url: ${url}`
  return `transport: local\n    local:\n      command: ${agent}\n      args: ["\${input_file}"]`
}

/** A module is an application's own agent, and so has no skill. */
function suiteFiles(folder, work, agent) {
  const { cases, atOnce, module } = work
  const parallelism = atOnce ? `  parallelism: ${atOnce}\n` : ''
  return [
    module
      ? work.python
        ? [`${folder}/agent.py`, pythonAgent(work)]
        : [`${folder}/agent.js`, MODULE_AGENT]
      : [`${folder}/SKILL.md`, `---\nname: ${folder}\n---\nAnswer ok.\n`],
    [
      `${folder}/evals/eval.yaml`,
      `engine:\n  name: agent\n  custom:\n    ${transportOf(work, agent)}\ncases:\n  files: [evals/cases/*.yaml]\n${parallelism}`,
    ],
    ...range(cases).map((index) => [`${folder}/evals/cases/case-${index}.yaml`, caseYaml(index)]),
  ]
}

export function evalProject(cwd, work) {
  const suites = range(work.suites).flatMap((index) =>
    suiteFiles(`skill-${index}`, work, join(cwd, 'agent.sh')),
  )
  return project(
    cwd,
    { ...Object.fromEntries(suites), 'agent.sh': AGENT, 'vitest.config.mjs': PLUGIN_CONFIG },
    work.suites * work.cases,
  )
}

/** Source text of `call(prompt)`, which resolves to the agent's reply. */
export function callSource({ url, module }, agent) {
  if (module) return "import agent from './agent.js'\nconst call = (prompt) => agent({ prompt })"
  if (url) {
    return `const call = async (content) => {
  const response = await fetch('${url}', { method: 'POST', body: JSON.stringify({ messages: [{ role: 'user', content }] }) })
  return (await response.json()).final_message
}`
  }
  return `import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
const call = async (prompt) => JSON.parse((await promisify(execFile)('${agent}', [prompt])).stdout).final_message`
}

export function floorProject(cwd, work) {
  const { suites, cases, atOnce } = work
  const source = `import { expect, test } from 'vitest'
${callSource(work, join(cwd, 'agent.sh'))}
for (let index = 0; index < ${cases}; index++) {
  test.concurrent('Case ' + index, async () => expect(await call('question ' + index)).toContain('ok'))
}\n`
  const files = Object.fromEntries(range(suites).map((index) => [`agent-${index}.test.js`, source]))
  const config = `export default { test: { maxConcurrency: ${atOnce}, testTimeout: 0 } }\n`
  return project(
    cwd,
    { ...files, 'agent.sh': AGENT, 'agent.js': MODULE_AGENT, 'vitest.config.mjs': config },
    suites * cases,
  )
}

/** The floor with the two things that the formats ask of any runner: it parses the case files, and stores their results. */
export function storingProject(cwd, work) {
  const source = `import fs from 'node:fs'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
${callSource(work)}
// Where Vitest does not search, as it does not search evalcase's results.
const run = 'node_modules/.results/' + Date.now()
for (const file of fs.readdirSync('skill/evals/cases')) {
  const { title, input } = parse(fs.readFileSync('skill/evals/cases/' + file, 'utf8'))
  test.concurrent(title, async () => {
    const reply = await call(input.prompt)
    expect(reply).toContain('ok')
    const folder = run + '/' + file + '/with_skill/'
    fs.mkdirSync(folder + 'outputs/agent/run', { recursive: true })
    for (const name of ['outputs/agent/run/session-result.json', 'outputs/response.md', 'grading.json', 'partial'])
      fs.writeFileSync(folder + name, reply)
    fs.renameSync(folder + 'partial', folder + 'attempt.json')
  })
}\n`
  const made = floorProject(cwd, work)
  writeFiles(cwd, { ...Object.fromEntries(suiteFiles('skill', work)), 'agent-0.test.js': source })
  fs.symlinkSync(join(REPOSITORY, 'node_modules/yaml'), join(cwd, 'node_modules/yaml'))
  return made
}

export function unitTestProject(cwd, withPlugin) {
  const test = "import { expect, test } from 'vitest'\ntest('adds', () => expect(1 + 1).toBe(2))\n"
  return project(
    cwd,
    { 'sum.test.js': test, 'vitest.config.mjs': withPlugin ? PLUGIN_CONFIG : 'export default {}\n' },
    1,
  )
}

/** A dataset whose check function gives five scores, or only passes. */
export function scoredProject(cwd, rows, hasScores) {
  const scores = range(5).map((index) => `score${index}: ((row.number * ${index + 7}) % 101) / 100`)
  const files = {
    'agent.js': MODULE_AGENT,
    'vitest.config.mjs': PLUGIN_CONFIG,
    'evals/rows.csv': `number\n${range(rows).join('\n')}\n`,
    'evals/checks.js': `export default ({ row }) => ({ pass: true${hasScores ? `, scores: { ${scores} }` : ''} })\n`,
    'evals/eval.yaml': `engine:
  name: agent
  custom: { transport: module, module: { path: agent.js } }
cases:
  parallelism: 8
  files:
    - id: row
      each: evals/rows.csv
      input: { prompt: 'question {{number}}' }
      expect: { rules: [{ check: { path: evals/checks.js } }] }
`,
  }
  return project(cwd, files, rows)
}
