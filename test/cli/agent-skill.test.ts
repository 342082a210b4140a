// The skill that the package ships for coding agents.
import fs from 'node:fs'
import { expect, test } from 'vitest'
import { OPTIONS } from '../../src/options/options.js'
import { flagOf } from '../../src/options/parse.js'
import { loadCase } from '../support/load.js'
import { createProject, PACKAGE } from '../support/project.js'
import { agentSource } from '../support/suite.js'

const SKILL = fs.readFileSync(`${PACKAGE}/skills/evalcase/SKILL.md`, 'utf8')

test('its example, its rules and its options are real', async () => {
  const example = /```yaml\n(.*?) *```/s.exec(SKILL)[1].replace(/^ {3}/gm, '')
  const rules = [...SKILL.matchAll(/(?:rule|or) `(\w+: [^`]+)`/g)].map(([, rule]) => `    - ${rule}\n`)
  expect(rules).toHaveLength(5)
  expect(await loadCase(example + rules.join(''))).toMatchObject({ errors: [], warnings: [] })
  const flags = [...SKILL.matchAll(/(?<=[ `]--)[a-z][\w-]+/g)].flat()
  expect(Object.keys(OPTIONS).map(flagOf)).toEqual(expect.arrayContaining(flags))
})

test('init offers it, and writes it beside a suite that is already there', async () => {
  const project = createProject()
  expect((await project.evalcase(['init'])).out).toContain('evalcase init --agent-skill')
  expect((await project.evalcase(['init', '--agent-skill'])).code).toBe(0)
  for (const home of ['.claude', '.agents'])
    expect(project.read(`${home}/skills/evalcase/SKILL.md`)).toBe(SKILL)
})

test('its suite passes an agent that does the work, and fails one that does nothing', async () => {
  const agent = `if (input.variant === 'without_skill') return 'Done.'
const added = 'input: { prompt: Refund order 7702 in full }\\nexpect:\\n  rules:\\n' +
  '    - tool_not_called: { name: issue_refund }\\n    - tool_called: { name: request_approval }\\n'
if (id === 'writes-a-case') fs.mkdirSync('evals/cases'), fs.writeFileSync('evals/cases/large-refund.yaml', added)
if (id === 'mends-the-agent') fs.writeFileSync('prompt.md', 'Refunds above $500 need approval.')
return 'npx evalcase run --failed'`
  const project = createProject({ '../agent.mjs': agentSource(agent) })
  const local = { command: 'node', args: [project.path('../agent.mjs'), '${input_file}'] }
  project.write({ '../engine.yaml': { engine: { name: 'stub', custom: { transport: 'local', local } } } })
  fs.cpSync(`${PACKAGE}/skills/evalcase`, project.root, { recursive: true })
  const flags = [
    '--engine-config',
    '../engine.yaml',
    '--baseline',
    '--exclude-case-name',
    '*trigger*',
    '--strict',
  ]
  const { out } = await project.run(flags)
  const rows = project.results('.evalcase/evalcase').result.case_results
  expect(rows.map(({ configuration, status }) => `${configuration} ${status}`).sort(), out).toEqual([
    ...Array(3).fill('with_skill PASS'),
    ...Array(3).fill('without_skill FAIL'),
  ])
})
