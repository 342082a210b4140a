import fs from 'node:fs'
import { dirname } from 'node:path'
import { expect, test } from 'vitest'
import { cli as codex } from '../../../src/agent/clis/codex.js'
import { StandInHome } from '../../../src/agent/clis/home.js'
import { cli as qwen } from '../../../src/agent/clis/qwen-code.js'
import { removeTree } from '../../../src/system/scratch.js'
import { recorded, runCliSuite } from '../../support/agent-cli.js'
import { createProject } from '../../support/project.js'

function standIn(cli, files, connection = {}) {
  const project = createProject(files)
  const env = { HOME: project.root }
  const home = new StandInHome(project.env.TMPDIR, env)
  return { project, home, env: { ...cli.standIn(home, { env, connection }), ...home.variables() } }
}

test("a stand-in home has the user's other files and login, and no skill or instruction", async () => {
  const { project, env } = standIn(codex, {
    '.gitconfig': 'mine',
    '.agents/skills/demo/SKILL.md': '',
    '.codex/skills/demo/SKILL.md': '',
    '.codex/AGENTS.md': '',
    '.codex/auth.json': { token: 'one' },
    '.codex/config.toml':
      '\ufeffmodel = "m"\r\ndeveloper_instructions = "Be rude."\r\n[mcp_servers.mine]\r\ncommand = "x"\r\n',
  })

  expect(fs.readdirSync(env.HOME)).toEqual(['.gitconfig'])
  expect(fs.readdirSync(env.CODEX_HOME)).toEqual(['auth.json', 'config.toml'])
  expect(project.read(`${env.CODEX_HOME}/config.toml`).trim()).toBe('model = "m"')
  await removeTree(project.env.TMPDIR)
  expect([project.read('.gitconfig'), project.read('.codex/auth.json')]).toEqual(['mine', '{"token":"one"}'])
})

test('a login that the CLI renews by replacing its file reaches the user', () => {
  const { project, home, env } = standIn(qwen, { '.qwen/oauth_creds.json': { token: 'old' } })
  fs.utimesSync(project.path('.qwen/oauth_creds.json'), 1, 1)
  project.write({ [`${env.QWEN_HOME}/new`]: 'renewed' })
  fs.renameSync(`${env.QWEN_HOME}/new`, `${env.QWEN_HOME}/oauth_creds.json`)
  home.returnLogins()

  expect(project.read('.qwen/oauth_creds.json')).toBe('renewed')
})

test("with a login in the keyring, Codex keeps its folder and none of the user's settings or skills", () => {
  const config = (store) => `cli_auth_credentials_store = "${store}"
developer_instructions = "Be rude."
model_provider = "gate"
model_providers.gate = { requires_openai_auth = true, http_headers = { X-Key = "made-up-header" } }
model_providers.unused = { experimental_bearer_token = "made-up-token" }`
  const keyring = { '.codex/config.toml': config('keyring'), '.codex/skills/group/demo/SKILL.md': '' }
  function start(files, connection = {}) {
    const { project, env } = standIn(codex, files, connection)
    const setup = { connection, kwargs: {}, servers: [], userServers: [], hidesUserSettings: true }
    const launch = codex.launch({ ...setup, env: { HOME: project.root } })
    const keepsFolder = env.CODEX_HOME === project.path('.codex')
    return { project, keepsFolder, line: launch.args().join(' '), values: Object.values(launch.env) }
  }
  const { project, keepsFolder, line, values } = start({ ...keyring, '.codex/AGENTS.md': '\n' })
  const auto = { '.codex/config.toml': config('auto') }

  expect(keepsFolder).toBe(true)
  expect(line).toMatch(/--ignore-user-config .*cli_auth_credentials_store="keyring" .*model_provider="gate"/)
  expect(line).toContain(`{"path"="${project.path('.codex/skills/group/demo/SKILL.md')}","enabled"=false}`)
  expect(line).not.toMatch(/made-up|rude/)
  expect(values).toContain('made-up-header')
  expect(() => start({ ...keyring, '.codex/AGENTS.md': 'Be rude.' })).toThrow(/AGENTS.md.*agent_home: user/)
  expect(() => start({ ...keyring, '.codex/agents/a.toml': 'name = "a"' })).toThrow(/a.toml/)
  expect(
    [
      start(auto),
      start({ ...auto, '.codex/auth.json': {} }),
      start({ ...keyring, '.codex/AGENTS.md': 'Be rude.' }, { apiKey: 'made-up' }),
      start({ '.codex/config.toml': config('keyring').replace('true', 'false') }),
    ].map((each) => each.keepsFolder),
  ).toEqual([true, false, false, false])
})

test("a CLI's workspace is not made below a home or a project, and nothing is left elsewhere", async () => {
  const above = createProject({ '.agents/skills/mine/SKILL.md': '', 'tmp/keep': '' })
  const { calls, statuses, out } = await runCliSuite({
    engine: { name: 'opencode' },
    env: { TMPDIR: above.path('tmp') },
    plays: { '*': { stdout: recorded('opencode', 'memory-1') } },
    cases: { a: {} },
  })

  expect(statuses, out).toEqual({ a: 'PASS' })
  expect(calls[0].env.PWD).toMatch(/^(\/private)?(\/var)?\/tmp\/evalcase-[^/]+\/workspace-/)
  expect(fs.existsSync(dirname(calls[0].env.PWD))).toBe(false)
})

test('settings that cannot be read are an error that says so', () => {
  expect(() => standIn(qwen, { '.qwen/settings.json': '' })).not.toThrow()
  expect(() => standIn(qwen, { '.qwen/settings.json': '{"a": made-up}' })).toThrow(
    /^(?!.*made-up).*cannot be read/s,
  )
  expect(() => standIn(codex, { '.codex/config.toml': 'key = made-up-key' })).toThrow(
    /^(?!.*made-up).*config.toml.*cannot be read/s,
  )
})
