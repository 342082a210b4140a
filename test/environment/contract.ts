// What every environment must do, whichever it is.
import { once } from 'node:events'
import fs from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { providerOf } from '../../src/environment/provider.js'
import { readInside } from '../../src/system/confine.js'
import { ExecutionError } from '../../src/system/errors.js'
import { describeStartError } from '../../src/system/processes.js'
import { AttemptFolders } from '../../src/workspace/folders.js'
import { link, plant, temporaryFolder } from '../support/folder.js'
import { EVAL, loadEval } from '../support/load.js'
import { createProject, waitFor } from '../support/project.js'
import { contains, rules, STATEFUL, suiteFiles, turns } from '../support/suite.js'

const NEVER = new AbortController().signal

/** `setUp` gives the suite's `environment` block, the user's variables, and a count of the containers that exist. */
export async function openEnvironment(setUp, { keep = false } = {}) {
  const { block, env, containers = () => 0 } = await setUp()
  const { suite, errors } = await loadEval(`${EVAL}environment: ${JSON.stringify(block)}`, {
    env: { PATH: process.env.PATH, ...env },
  })
  expect(errors).toEqual([])
  const provider = await providerOf(suite)
  const folders = new AttemptFolders(temporaryFolder())
  const warnings = []
  const environment = provider.open({
    folders,
    servers: [],
    keep,
    warn: ({ message }) => warnings.push(message),
  })
  onTestFinished(async () => {
    await environment.close()
    await provider.close()
  })
  const { workspace } = folders
  const command = (script, more) => ({
    command: 'sh',
    args: ['-c', script],
    cwd: workspace,
    env: suite.env,
    ...more,
  })
  const sh = async (script, more = {}, signal = NEVER) => {
    const exit = await environment.run(command(script, more), signal)
    return { ...exit, out: exit.stdout.toString(), err: exit.stderr.toString() }
  }
  const read = (path) => fs.readFileSync(join(workspace, path), 'utf8')
  return { environment, folders, workspace, suite, command, sh, read, containers, warnings }
}

export function testContract(setUp, { keepsInputOpen = true } = {}) {
  test('a command gets its arguments, variables and input as they are, and its output and end come back', async () => {
    const { sh, environment, suite, workspace } = await openEnvironment(setUp)
    const text = `it's "$HOME" \`id\` \\ 中文\n  two `
    const exit = await sh('', {
      args: ['-c', 'printf "%s|%s|" "$1" "$TEXT"; cat; printf "\\377"; printf oops >&2; exit 3', 'sh', text],
      env: { ...suite.env, TEXT: text },
      stdin: 'input\n\n',
    })
    expect(exit).toMatchObject({ code: 3, err: 'oops' })
    expect(exit.stdout).toEqual(Buffer.concat([Buffer.from(`${text}|${text}|input\n\n`), Buffer.of(255)]))
    expect((await sh('pwd -P; cat')).out).toBe(`${environment.workspace}\n`)
    expect(await sh('kill -9 $$')).toMatchObject({ code: null, signal: 'SIGKILL' })
    expect(await sh('head -c 300000 /dev/zero', { maxStdoutBytes: 1000 })).toMatchObject({ overflowed: true })

    plant(workspace, { plain: 'true' })
    const startErrorOf = async (more) => (await sh('', more)).startError?.code
    expect(await startErrorOf({ command: 'no-such-program' })).toBe('ENOENT')
    expect(await startErrorOf({ command: './plain' })).toBe('EACCES')

    fs.writeFileSync(join(workspace, 'orphan'), '#!/no/such/interpreter\n', { mode: 0o755 })
    const orphan = { command: './orphan', cwd: workspace }
    const { code, startError } = await sh('', orphan)
    expect([code, describeStartError(orphan, startError)]).toEqual([null, expect.stringContaining('#! line')])
  })

  test('files go both ways with their modes, and one that did not change is left as it is', async () => {
    const { sh, read, workspace, folders } = await openEnvironment(setUp)
    const long = `deep/${'名'.repeat(60)}/${'n'.repeat(120)} [1].txt`
    plant(workspace, {
      'run.sh': '#!/bin/sh\necho ran',
      [long]: 'long',
      same: 's',
      gone: '',
      alias: link('same'),
      swap: '',
    })
    fs.chmodSync(join(workspace, 'run.sh'), 0o750)
    const before = fs.statSync(join(workspace, 'same'))
    const shared = folders.makeShared()
    plant(shared, { named: workspace })

    const first = await sh(`./run.sh; stat -c %a run.sh; cat deep/*/* alias "$(cat ${shared}/named)/same"
      rm gone swap; mkdir -p swap/empty; echo new > new; chmod 711 new; ln new hard; ln -s "$PWD/new" to-new
      echo answer > ${shared}/answer`)
    expect(first).toMatchObject({ out: 'ran\n750\nlongss', err: '' })
    expect([read('new'), read('hard'), read(long), readInside(workspace, 'to-new', 9).toString()]).toEqual([
      'new\n',
      'new\n',
      'long',
      'new\n',
    ])
    expect(fs.statSync(join(workspace, 'new')).mode & 0o777).toBe(0o711)
    expect(fs.readdirSync(join(workspace, 'swap'))).toEqual(['empty'])
    expect(fs.existsSync(join(workspace, 'gone'))).toBe(false)
    expect(fs.statSync(join(workspace, 'same'))).toMatchObject({ ino: before.ino, ctimeMs: before.ctimeMs })
    expect(fs.readFileSync(join(shared, 'answer'), 'utf8')).toBe('answer\n')

    for (const path of ['swap', 'deep', 'new']) fs.rmSync(join(workspace, path), { recursive: true })
    plant(workspace, { swap: 'file ', new: 'NEW\n' })
    expect((await sh('cat swap new; test -e deep || echo removed')).out).toBe('file NEW\nremoved\n')
  })

  test('a timeout ends the command and its children, and what they wrote is kept', async () => {
    const { sh, read } = await openEnvironment(setUp)
    await sh('true')
    const limit = new AbortController()
    const script =
      'trap "" TERM; setsid sh -c "while :; do echo >> beat; sleep 0.1; done" & echo begun; sleep 600'
    const running = sh(script, {}, limit.signal)
    await waitFor(async () => expect((await sh('test -s beat')).code).toBe(0))
    limit.abort(new ExecutionError('timed out', { kind: 'timeout' }))
    expect((await running).out).toBe('begun\n')
    const beats = read('beat')
    await sh('sleep 0.5')
    expect(read('beat')).toBe(beats)
  })

  test('a connected command is talked to, or refused by name, and can be stopped', async () => {
    const { environment, command, read } = await openEnvironment(setUp)
    const echo = command('while read line; do echo $line > heard; echo "<$line>"; done')
    if (!keepsInputOpen) await expect(environment.connect(echo, NEVER)).rejects.toThrow('transport: acp')
    const talk = await environment.connect({ ...echo, stdin: keepsInputOpen ? undefined : 'one\n' }, NEVER)
    if (keepsInputOpen) talk.stdin.write('one\n')
    expect(String(await once(talk.stdout, 'data'))).toBe('<one>\n')
    await environment.pull(NEVER)
    expect(read('heard')).toBe('one\n')
    await talk.stop()
    expect((await talk.exited).stderr.toString()).not.toContain('started')
  })

  test('closing leaves no process and no container', async () => {
    const { sh, environment, containers, workspace, warnings } = await openEnvironment(setUp)
    expect(await containers()).toBe(0)
    await sh('touch beat; (while :; do echo >> beat; sleep 0.05; done) >/dev/null 2>&1 &')
    await environment.close()
    const { size } = fs.statSync(join(workspace, 'beat'))
    await sleep(300)
    expect([fs.statSync(join(workspace, 'beat')).size, await containers(), warnings]).toEqual([size, 0, []])
  })
}

const AGENT = `import fs from 'node:fs'
const input = JSON.parse(fs.readFileSync(process.argv[2], 'utf8'))
const said = input.messages.at(-1).content
const { execSync } = await import('node:child_process')
const reply = execSync(said, { cwd: input.workspace, encoding: 'utf8' })
const files = fs.existsSync('report.txt') ? [{ name: 'report.txt', path: process.cwd() + '/report.txt' }] : []
fs.writeFileSync(process.argv[3], JSON.stringify({ exit_code: 0, final_message: reply, session_id: 's', artifacts: { files } }))
`

/** A suite with set-up, a fixture, git, turns, artifacts, a script judge and a command as a check. */
export async function testWholeSuite(setUp) {
  const { block, env, containers = () => 0 } = await setUp()
  const say = (prompt) => ({ input: { prompt } })
  const project = createProject(
    suiteFiles({
      custom: { ...STATEFUL, env: { OWN_KEY: '${AGENT_KEY}' } },
      args: ['${output_file}'],
      suite: {
        environment: {
          ...block,
          env: { FROM_SUITE: 'a b' },
          setup_steps: [{ run: '[[ -z $(ls -A) ]] && echo set up > step' }],
        },
        cases: { parallelism: 2, defaults: { timeout_seconds: 900 } },
      },
      files: {
        'agent.mjs': AGENT,
        'evals/repo/a.txt': 'one\n',
        'evals/a.diff': '--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-one\n+two\n',
        'evals/expected.txt': 'done\n',
        'evals/judge.sh':
          'cmp report.txt "$(dirname "$0")/expected.txt" && grep -q judged "$EVAL_FINAL_MESSAGE_PATH"\n',
      },
      cases: {
        prepared: {
          ...say(
            'cat step a.txt SKILL.md; git remote; echo "$FROM_SUITE/${OWN_KEY:+key}/$KEPT_OUT/$SKILL_UP_VARIANT"',
          ),
          context: {
            repo_fixture: 'evals/repo',
            git: { init: true, apply_diff: 'evals/a.diff', remotes: [{ name: 'up', url: 'x' }] },
          },
          ...contains('set up\ntwo\n', 'Be helpful', 'up\na b/key//with_skill'),
        },
        judged: {
          ...say('echo done > report.txt; echo judged'),
          judge: { type: 'script', script_path: 'evals/judge.sh' },
        },
        turns: {
          ...turns('echo kept > ~/note; echo 1 > n; echo ok', 'cat ~/note >> n; echo ok'),
          ...rules([{ command_succeeds: 'grep -q kept n' }, { only_changed: ['n'] }]),
        },
        failed: {
          ...say('ln -s /etc/passwd out; echo ok'),
          expect: { file_contains: [{ path: 'out', content: 'root' }] },
        },
      },
    }),
    'my [draft] (1) 项目',
  )
  const { statuses, rows, out, folder } = await project.run([], {
    env: { ...env, AGENT_KEY: 'secret-of-the-agent', KEPT_OUT: 'leak' },
  })
  expect(statuses, out).toEqual({ prepared: 'PASS', judged: 'PASS', turns: 'PASS', failed: 'ERROR' })
  expect(rows.failed.error).toContain('outside the workspace')
  const stored = fs.readdirSync(join(folder, 'judged'), { recursive: true })
  expect(stored.filter((path) => path.endsWith('report.txt'))).toHaveLength(1)
  expect(await containers()).toBe(0)
}
