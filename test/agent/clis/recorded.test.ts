import { expect, test } from 'vitest'
import { asks, recorded, runCliSuite } from '../../support/agent-cli.js'
import { listFiles } from '../../support/project.js'
import { contains, rules, turns } from '../../support/suite.js'

const KEY = 'a-key-for-the-model'
const TOKEN = 'a-token-for-the-server'

const ENGINES = [
  { name: 'claude_code', folder: '.claude', shell: 'Bash', resume: '--resume', key: 'ANTHROPIC_API_KEY' },
  { name: 'codex', folder: '.codex', shell: 'command_execution', resume: 'resume', key: 'CODEX_API_KEY' },
  {
    name: 'qwen_code',
    folder: '.qwen',
    shell: 'run_shell_command',
    resume: '--resume',
    key: 'OPENAI_API_KEY',
  },
  {
    name: 'opencode',
    folder: '.opencode',
    shell: 'bash',
    resume: '--session',
    key: 'EVALCASE_OPENCODE_API_KEY',
  },
]

const MCP = {
  suite: {
    mcp: {
      servers: [
        { name: 'demo-box', mode: 'mocked', config_ref: 'mocked.yaml' },
        { name: 'remote', mode: 'real', config_ref: 'remote.yaml' },
      ],
    },
  },
  files: {
    'mocked.yaml': { tool_responses: { shout: 'hi' } },
    'remote.yaml': { endpoint: 'http://127.0.0.1:1/mcp', headers: { 'X-Pass': '${REMOTE_PASS}' } },
  },
}

test.for(ENGINES)(
  '$name: its recorded streams become verdicts',
  async ({ name, folder, shell, resume, key }) => {
    const play = (stream) => ({ stdout: recorded(name, stream) })
    const cut = recorded(name, 'file').trimEnd().slice(0, -5)
    const ran = await runCliSuite({
      ...MCP,
      engine: { name, version: '1.2.30', model: { name: 'm-1', base_url: 'http://127.0.0.1:1' } },
      env: { EVALCASE_API_KEY: KEY, REMOTE_PASS: TOKEN },
      plays: {
        skill: play('skill'),
        file: {
          stdout: `a log line\nnull\n{"type":"new_kind"}\n${recorded(name, 'file')}`,
          stderr: KEY + TOKEN,
        },
        mcp: play('mcp'),
        first: play('memory-1'),
        '--second "é"\n$HOME': play('memory-2'),
        denied: play('denied'),
        cut: { stdout: cut },
      },
      cases: {
        skill: asks('skill', contains('SEEN-tangerine')),
        file: asks('file', rules([{ tool_called: { name: shell } }])),
        forbidden: asks('file', rules([{ tool_not_called: { name: shell } }])),
        mcp: asks(
          'mcp',
          rules([{ tool_called: { name: 'mcp__demo-box__shout', args: { word: 'quince' } } }]),
        ),
        memory: {
          ...turns('first', '--second "é"\n$HOME'),
          ...rules([{ tool_not_called: { name: shell } }]),
        },
        denied: asks('denied'),
        cut: asks('cut'),
      },
    })
    const call = (path) => ran.json(`${path}/session-result.json`)

    expect(ran.statuses).toEqual({
      skill: 'PASS',
      file: 'PASS',
      forbidden: 'FAIL',
      mcp: 'PASS',
      memory: 'PASS',
      denied: 'ERROR',
      cut: 'ERROR',
    })
    expect(ran.rows.denied.error).toMatch(/401.*Check the key/s)
    expect(ran.rows.cut.error).toContain('before it finished its turn')

    const { transcript } = call('file/with_skill/outputs/agent/run')
    expect(transcript.map(({ role }) => role)).toEqual(['user', 'tool_call', 'tool_result', 'assistant'])
    expect(transcript[1].tool_call.arguments.command).toContain('echo hello > note.txt')
    expect(transcript[2].tool_result).toMatchObject({
      call_id: transcript[1].tool_call.id,
      status: 'success',
    })
    expect(
      call('skill/with_skill/outputs/agent/run').transcript.filter(({ role }) => role === 'user'),
    ).toHaveLength(1)
    expect(ran.read('mcp/with_skill/outputs/agent/run/stream.jsonl')).toBe(recorded(name, 'mcp'))

    const [first, second] = [1, 2].map((turn) => call(`memory/with_skill/outputs/agent/run/turn-${turn}`))
    for (const turn of [first, second]) expect(turn).toMatchObject({ input_tokens: 100, output_tokens: 10 })
    expect(ran.rows.file).toMatchObject({ input_tokens: 200, output_tokens: 20 })
    const resumed = ran.calls.filter(({ argv }) => argv.includes(resume))
    expect(resumed.map(({ argv }) => argv[argv.indexOf(resume) + 1])).toEqual([first.session_id])

    const [{ argv, env, files, workspace, cwd }] = ran.calls
    expect(workspace).toContain(`${folder}/skills/demo/SKILL.md`)
    expect(argv.join(' ')).toMatch(/m-1/)
    expect(env[key]).toBe(KEY)
    expect(JSON.stringify([{ ...env, REMOTE_PASS: '' }, files])).toContain(TOKEN)
    expect(files.filter(({ path }) => path.startsWith(cwd))).toEqual([])
    const stored = listFiles(ran.folder).map((file) => ran.project.read(file))
    expect([...argv, ran.out, ...stored].join('\n')).not.toMatch(new RegExp(`${KEY}|${TOKEN}`))
  },
)

test('qodercli: a missing login is ERROR, and the China edition has its own token', async () => {
  const { rows, calls } = await runCliSuite({
    engine: { name: 'qoder', kwargs: { edition: 'cn' } },
    env: { QODER_API_KEY: KEY, QODER_AGENT_SDK_ENTRYPOINT: 'sdk-ts' },
    plays: { '*': { stdout: recorded('qodercli', 'denied'), code: 1 } },
    cases: { a: {} },
  })

  expect(rows.a).toMatchObject({ status: 'ERROR', error: expect.stringMatching(/Not logged in/) })
  expect(calls[0].env.QODERCN_PERSONAL_ACCESS_TOKEN).toBe(KEY)
  expect(calls[0].env).not.toHaveProperty('QODER_AGENT_SDK_ENTRYPOINT')
  expect(calls[0].workspace).toContain('.qoder/skills/demo/SKILL.md')
})
