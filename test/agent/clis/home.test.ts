import fs from 'node:fs'
import { expect, test } from 'vitest'
import { cli as codex } from '../../../src/agent/clis/codex.js'
import { StandInHome } from '../../../src/agent/clis/home.js'
import { cli as qwen } from '../../../src/agent/clis/qwen-code.js'
import { removeTree } from '../../../src/system/scratch.js'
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

test('a login that cannot be lent, or settings that cannot be read, are an error that says so', () => {
  const keyring = { '.codex/config.toml': 'cli_auth_credentials_store = "keyring"' }

  expect(() => standIn(codex, keyring)).toThrow(/keyring.*agent_home: user/)
  expect(() => standIn(qwen, { '.qwen/settings.json': '' })).not.toThrow()
  expect(() => standIn(qwen, { '.qwen/settings.json': '{"a": made-up}' })).toThrow(
    /^(?!.*made-up).*cannot be read/s,
  )
  expect(() => standIn(codex, keyring, { apiKey: 'made-up' })).not.toThrow()
  expect(() => standIn(codex, { '.codex/config.toml': 'key = made-up-key' })).toThrow(
    /^(?!.*made-up).*config.toml.*cannot be read/s,
  )
})
