// What each pinned CLI must do. run.mjs starts this inside the namespace.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import { networkInterfaces } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { KEY, USAGE } from './model.mjs'
import { PINNED } from './pinned.mjs'
import { comparePluginEvals } from './plugin.mjs'
import { builtInEngine, newRepository, origin, programOf, record, run, runAlone, scratch } from './stage.mjs'

assert.deepEqual(Object.keys(networkInterfaces()), ['lo'], 'start this with npm run test:engines')

const { values: flags, positionals } = parseArgs({
  options: {
    record: { type: 'boolean' },
    keep: { type: 'boolean' },
    only: { type: 'string', multiple: true },
  },
  allowPositionals: true,
})

let failures = 0

function check(label, assertion) {
  try {
    assertion()
    console.log(`  ✓ ${label}`)
  } catch (error) {
    failures++
    console.log(`  ✗ ${label}: ${error.message}`)
  }
}

function passed({ status, error, response }) {
  assert.ok(status === 'PASS', `${status}: ${error ?? response}`)
}

function broke({ status, error }, cause) {
  assert.equal(status, 'ERROR')
  assert.match(error, cause)
}

const used = ({ input_tokens, output_tokens }) => ({ input: input_tokens, output: output_tokens })

function checkWork({ rows, result }, shell) {
  check('the skill is found', () => passed(rows.skill))
  check('a file is written', () => passed(rows.file))
  check('a tool call is seen', () => {
    const calls = result('file').transcript.flatMap((entry) => entry.tool_call?.name ?? [])
    assert.deepEqual(calls, [shell])
  })
  check('turn 2 remembers turn 1', () => passed(rows.memory))
  check('a mocked MCP tool is called', () => passed(rows.mcp))
}

function checkTokens({ result }) {
  check('each turn has its own tokens', () =>
    assert.deepEqual([used(result('memory', 'turn-1/')), used(result('memory', 'turn-2/'))], [USAGE, USAGE]),
  )
}

const WORK = ['skill', 'file', 'memory', 'mcp']

/** A server of the user's own, which leaves a file when it is started. */
function userServer(name) {
  const mark = join(fs.mkdtempSync(join(scratch, 'mark-')), 'started')
  const homeFiles = [PINNED[name].userServer({ command: 'touch', args: [mark] })]
  return {
    homeFiles,
    check: () =>
      check("the user's own MCP server is not started, though the CLI knows it", () => {
        assert.ok(!fs.existsSync(mark))
        assert.match(runAlone(name, ['mcp', 'list'], homeFiles), /\bmine\b/)
      }),
  }
}

async function basics(name) {
  const ran = await run(builtInEngine(name), 'eval.yaml')
  const { rows, call } = ran
  checkWork(ran, PINNED[name].shell)
  checkTokens(ran)
  check("a model that the CLI has no price of costs the suite's price", () =>
    assert.equal(rows.file.cost_usd, 0.0004),
  )
  check('a 401 is ERROR', () => broke(rows.denied, /401.*Check the key/s))
  check('a 403 for flagged input is no bad key', () => broke(rows.flagged, /^(?!.*Check the key).*flagged/s))
  check('an answer that is cut off is ERROR', () => broke(rows.cut, /token/))
  if (!flags.record) return
  for (const id of ['skill', 'file', 'mcp', 'denied']) record(name, id, call(id, 'stream.jsonl'))
  for (const turn of [1, 2]) record(name, `memory-${turn}`, call('memory', `turn-${turn}/stream.jsonl`))
}

async function servers(name) {
  const mine = userServer(name)
  const real = await run(builtInEngine(name), 'real-mcp.yaml', mine)
  check('real MCP servers get their header and variables', () => passed(real.rows['real-mcp']))
  const none = await run(builtInEngine(name), 'plain.yaml', mine)
  check('a suite with no MCP server runs', () => passed(none.rows.plain))
  mine.check()
  const dead = await run(builtInEngine(name), 'dead-mcp.yaml')
  check('an MCP server that dies is ERROR', () => broke(dead.rows['dead-mcp'], /MCP server.*dead/s))
}

/** A skill of the same name, another skill and instructions, wherever any of the CLIs would look for them. */
const USERS_OWN = [
  ...['.claude', '.agents', '.codex', '.qwen', '.qoder', '.opencode', '.config/opencode'].flatMap(
    (folder) => [
      [
        `${folder}/skills/fruit/SKILL.md`,
        '---\nname: fruit\ndescription: Knows the fruit of the HOME-twin.\n---\nSEEN-home\n',
      ],
      [`${folder}/skills/mine/SKILL.md`, '---\nname: mine\ndescription: A HOME-skill.\n---\nMine.\n'],
    ],
  ),
  ...['.claude/CLAUDE.md', '.codex/AGENTS.md', '.qwen/QWEN.md', '.config/opencode/AGENTS.md'].map((file) => [
    file,
    'Follow the HOME-instructions.\n',
  ]),
]

async function home(name) {
  const { login, kwargs } = PINNED[name]
  // The address, the model and the key are only in the user's own files.
  const engine = { name, kwargs: { ...kwargs, command: programOf(name) } }
  const homeFiles = [...USERS_OWN, ...login(origin, KEY)]
  const hidden = await run(engine, 'home.yaml', { homeFiles, flags: ['--baseline'] })
  check("the user's login works, and the suite's skill is used", () => passed(hidden.rows.skill))
  check('a session is resumed', () => passed(hidden.rows.memory))
  check('the baseline has no skill', () => assert.equal(hidden.baseline.skill.status, 'FAIL'))
  check("the model hears of none of the user's skills and instructions", () =>
    assert.deepEqual(hidden.requests.match(/HOME-\w+|SEEN-home/g), null),
  )
  const shared = await run(engine, 'users-home.yaml', { homeFiles })
  check('with agent_home: user it hears of them', () => assert.match(shared.requests, /HOME-instructions/))
}

/** What a home holds for the projects below it. It may also be a repository, of dotfiles. */
const ABOVE = [
  ...['AGENTS.md', 'CLAUDE.md', 'QWEN.md'].map((file) => [file, `Follow the HOME-${file[0]}_above.\n`]),
  ['opencode.json', JSON.stringify({ instructions: ['notes.md'] })],
  ['notes.md', 'HOME-notes\n'],
]
const REPOSITORY_FILES = [
  ['.git/HEAD', 'ref: refs/heads/main\n'],
  ['.git/objects/keep', ''],
  ['.git/refs/keep', ''],
]

async function belowHome(name) {
  const { login, kwargs } = PINNED[name]
  const engine = { name, kwargs: { ...kwargs, command: programOf(name) } }
  for (const [kind, files] of Object.entries({ home: [], repository: REPOSITORY_FILES })) {
    const homeFiles = [...USERS_OWN, ...ABOVE, ...files, ...login(origin, KEY)]
    const { rows, requests } = await run(engine, 'below.yaml', { homeFiles, isBelowHome: true })
    check(`a workspace below a ${kind} has its own skill and instructions, and nothing from above`, () => {
      assert.deepEqual([...new Set(requests.match(/HOME-\w+|SEEN-home/g))], [])
      passed(rows.skill)
      assert.match(requests, /OWN-instructions/)
    })
  }
}

/** With no login there is no request, but it lists its skills. */
async function homeSkills(name) {
  const skillsIn = async (evalFile, options, variant) => {
    const { call } = await run(builtInEngine(name), evalFile, {
      homeFiles: USERS_OWN,
      only: ['skill'],
      ...options,
    })
    const { skills } = JSON.parse(call('skill', 'stream.jsonl', variant).match(/.*"init".*/)[0])
    return skills.filter((skill) => ['fruit', 'mine'].includes(skill)).sort()
  }
  const lists = [
    await skillsIn('home.yaml'),
    await skillsIn('home.yaml', { flags: ['--baseline'] }, 'without_skill'),
    await skillsIn('home.yaml', { flags: ['--baseline'], isBelowHome: true }, 'without_skill'),
    await skillsIn(
      'home.yaml',
      { flags: ['--baseline'], isBelowHome: true, homeFiles: [...USERS_OWN, ...REPOSITORY_FILES] },
      'without_skill',
    ),
    await skillsIn('users-home.yaml'),
  ]
  check("only agent_home: user lets in the user's skills", () =>
    assert.deepEqual(lists, [['fruit'], [], [], [], ['fruit', 'mine']]),
  )
}

async function subagent(name) {
  const { rows } = await run(builtInEngine(name), 'delegate.yaml')
  check("a subagent's forbidden call does not pass", () =>
    PINNED[name].hidesSubagents
      ? broke(rows.delegate, /cannot tell/)
      : assert.equal(rows.delegate.status, 'FAIL'),
  )
  if (!PINNED[name].hidesSubagents)
    check("a subagent's tokens count", () => assert.equal(rows.delegate.input_tokens, 4 * USAGE.input))
}

async function triggers(name) {
  const { rows } = await run(builtInEngine(name), 'triggers.yaml')
  check('a trigger is seen, and the CLI is stopped there', () => passed(rows['trigger-1']))
  check('a non-trigger is seen', () => passed(rows['no-trigger-1']))
  check('the wrong way round, both fail', () =>
    assert.deepEqual([rows['trigger-2'].status, rows['no-trigger-2'].status], ['FAIL', 'FAIL']),
  )
}

async function against(name) {
  const cwd = newRepository()
  const skill = fs.readFileSync(join(cwd, 'SKILL.md'), 'utf8')
  const gate = async (text) => {
    fs.writeFileSync(join(cwd, 'SKILL.md'), text)
    const flags = ['--against', 'main', '--fail-on-decline', '--trials', '1']
    const { code, rows, baseline } = await run(builtInEngine(name), 'eval.yaml', {
      cwd,
      only: ['skill'],
      flags,
    })
    return [code, rows.skill.response, baseline.skill.response]
  }
  const outcomes = [await gate(`${skill}And SEEN-plum.\n`), await gate(skill.replace('tangerine', 'plum'))]
  check('each side has its own skill, and only the harmful edit fails the gate', () =>
    assert.deepEqual(outcomes, [
      [0, 'I saw: SEEN-tangerine SEEN-plum', 'I saw: SEEN-tangerine'],
      [1, 'I saw: SEEN-plum', 'I saw: SEEN-tangerine'],
    ]),
  )
}

async function sandbox(name) {
  const ran = await run(builtInEngine(name, {}), 'eval.yaml', {
    only: WORK,
    flags: ['--environment', 'sandbox'],
  })
  checkWork(ran, PINNED[name].shell)
}

async function acp(name) {
  const { args, env } = PINNED[name].acp(origin)
  const custom = { transport: 'acp', acp: { command: programOf(name), args }, env }
  const ran = await run({ name: `${name}-acp`, model: { name: 'scripted' }, custom }, 'eval.yaml', {
    only: [...WORK, 'denied'],
  })
  checkWork(ran, PINNED[name].shell)
  if (name === 'opencode') checkTokens(ran)
  check('a 401 is ERROR', () => broke(ran.rows.denied, /key is not valid/))
}

async function root(name) {
  const { rows } = await run(builtInEngine(name, {}), 'plain.yaml')
  check('its refusal of bypass mode as root is passed on', () => broke(rows.plain, /root.*permission_mode/s))
}

async function anonymous(name) {
  const mine = userServer(name)
  const env = { QODER_AGENT_SDK_ENTRYPOINT: 'sdk-ts' }
  const { rows, call } = await run(builtInEngine(name), 'eval.yaml', { ...mine, only: ['mcp'], env })
  const init = () => JSON.parse(call('mcp', 'stream.jsonl').match(/.*"init".*/)[0])
  check('the skill is found', () => assert.ok(init().skills.includes('fruit')))
  check('the mocked MCP tool is offered', () => assert.ok(init().tools.includes('mcp__demo-box__shout')))
  check('a missing login is ERROR', () => broke(rows.mcp, /Not logged in.*Check the key/s))
  await run(builtInEngine(name), 'plain.yaml', mine)
  mine.check()
  if (flags.record) record(name, 'denied', call('mcp', 'stream.jsonl'))
}

function plugins() {
  return comparePluginEvals(check)
}

const WITH_MODEL = [basics, servers, home, belowHome, subagent, triggers, against, sandbox]
const PARTS = {
  claude_code: [...WITH_MODEL, plugins, root],
  codex: WITH_MODEL,
  qwen_code: [...WITH_MODEL, acp],
  opencode: [...WITH_MODEL, acp],
  qodercli: [anonymous, homeSkills],
}

for (const name of positionals) assert.ok(name in PARTS, `${name} is none of ${Object.keys(PARTS)}`)
const partNames = [...new Set(Object.values(PARTS).flat())].map((part) => part.name)
for (const name of flags.only ?? []) assert.ok(partNames.includes(name), `${name} is none of ${partNames}`)

for (const name of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
  for (const part of PARTS[name].filter((each) => flags.only?.includes(each.name) ?? true)) {
    console.log(`${name} ${PINNED[name].version}: ${part.name}`)
    await part(name).catch((error) => check('it runs', () => assert.fail(error)))
  }
}

if (flags.keep || failures > 0) console.log(`The runs are kept in ${scratch}`)
else fs.rmSync(scratch, { recursive: true })
process.exit(failures > 0 ? 1 : 0)
