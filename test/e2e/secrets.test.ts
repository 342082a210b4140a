import fs from 'node:fs'
import { gunzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { createProject, listFiles, vitestConfig } from '../support/project.js'
import { contains, rules, STATEFUL, suiteFiles, turns } from '../support/suite.js'

// Every made-up secret has this on both sides of each place where it is broken, so that a part of one is found too.
const MARK = 'zq9x'
const TOKEN = `${MARK}-first-${MARK}-"second"/é-${MARK}`
const LITERAL = `${MARK}-written-in-yaml`
const PEM = `${MARK}AAAABBBBCCCCDDDD\n${MARK}EEEEFFFFGGGGHHHH\n`
const REPORTERS = ['default', 'verbose', 'github-actions', 'json', 'junit', 'blob', 'html']
const FLAGS = [
  ...REPORTERS.map((name) => `--reporter=${name}`),
  '--outputFile.json=out.json',
  '--outputFile.junit=out.xml',
]

/** The files that runs have made, and the output, wherever they show a secret. */
function leaks(project, written, out) {
  const own = new Set([...Object.keys(written).map((name) => project.path(name)), project.env.CALL_LOG])
  const stored = listFiles(project.sandbox)
    .filter((file) => !own.has(file) && !file.includes('/assets/'))
    .map((file) => [
      file,
      `${file}\n${file.endsWith('.gz') ? gunzipSync(fs.readFileSync(file)) : fs.readFileSync(file)}`,
    ])
  return [...stored, ['output', out]].flatMap(([name, text]) => {
    const at = text.indexOf(MARK)
    return at === -1 ? [] : `${name}: ${text.slice(Math.max(0, at - 60), at + 40)}`
  })
}

const LEAKY_AGENT = `const { MY_TOKEN: token, DB_PASSWORD: literal, SIGNING_KEY: pem } = process.env
  const coloured = token.replace('first', '\\x1b[1mfirst\\x1b[0m\\0')
  const all = [token, literal, coloured, JSON.stringify({ token }), pem.replaceAll('\\n', '\\r\\n> ')].join(' ')
  const log = (text) => new Promise((resolve) => process.stderr.write(text, resolve))
  if (id === 'cut-log') await log(token + '.'.repeat(2 ** 20 - 12))
  else await log(all)
  if (id === 'cut-reply') return '.'.repeat(742) + token + '.'.repeat(2000) + token + '.'.repeat(742)
  if (id === 'crash' || id === 'cut-log') return { exit_code: 1, stderr: all, final_message: all }
  if (id === 'not-json') return void console.log('.'.repeat(490) + all)
  if (id === 'wrong-type') return { exit_code: 0, transcript: [{ role: token }] }
  if (id === 'no-reply') return { exit_code: 0, [token]: 1 }
  const binary = Buffer.concat([Buffer.alloc(65_530, 255), Buffer.from(all), Buffer.from(literal, 'utf16le')])
  fs.writeFileSync(literal + '.bin', binary)
  return {
    exit_code: 0, final_message: all, session_id: token, model: token, engine: token,
    transcript: [
      { role: 'tool_call', tool_call: { id: token, name: token, arguments: { [token]: [all] } } },
      { role: 'tool_result', tool_result: { call_id: token, status: token, content: { all } } },
    ],
    artifacts: { logs: all, workspace_diff: all, generated_files: [literal + '.bin', '/' + token], files: [
      { name: token, content: all }, { name: 'inline.bin', content_base64: binary.toString('base64') },
    ] },
  }`

test('no secret is printed or stored, and checks still see the real text', async () => {
  const files = {
    ...suiteFiles({
      agent: LEAKY_AGENT,
      custom: { ...STATEFUL, env: { DB_PASSWORD: LITERAL, SIGNING_KEY: PEM } },
      suite: { report: { formats: ['json', 'junit', 'html', 'markdown'] } },
      files: { 'judge.sh': 'cat "$EVAL_FINAL_MESSAGE_PATH"; exit 1\n' },
      cases: {
        seen: { ...contains(TOKEN, LITERAL), collect_artifacts: ['*.bin'] },
        forbidden: { title: `Hides ${LITERAL}`, expect: { must_not_contain: [LITERAL] } },
        captured: {
          ...turns({ content: 'hi', capture: [{ variable: 'it', pattern: '^(\\S+)' }] }, 'use {{it}}'),
          ...rules([{ tool_called: { name: 'absent' } }]),
        },
        script: { judge: { type: 'script', script_path: 'judge.sh' } },
        skipped: { skip: `until ${LITERAL} is replaced` },
        unloadable: { expect: { exit_code: LITERAL } },
        ...Object.fromEntries(
          ['cut-reply', 'cut-log', 'crash', 'not-json', 'wrong-type', 'no-reply'].map((id) => [
            id,
            contains('absent'),
          ]),
        ),
      },
    }),
    'vitest.config.mjs': vitestConfig({}, { experimental: { fsModuleCache: true } }),
  }
  const project = createProject(files)
  const env = { MY_TOKEN: TOKEN }
  const { out } = await project.vitest(['run', ...FLAGS], { env })
  const { statuses, rows } = project.results()
  const listed = await project.evalcase(['list-cases'], { env })

  expect(statuses).toMatchObject({
    seen: 'PASS',
    forbidden: 'FAIL',
    captured: 'FAIL',
    script: 'FAIL',
    crash: 'ERROR',
  })
  expect(rows.seen.response).toContain('***REDACTED***')
  expect(listFiles(project.root).filter((file) => /\.gz$|blob.*\.json$/.test(file))).toHaveLength(2)
  expect(leaks(project, files, out + listed.out)).toEqual([])
})

test('a suite that does not load shows none of the secrets written in it', async () => {
  const head = `engine:\n  name: stub\n  custom:\n    transport: local\n    env:\n      DB_PASSWORD: ${LITERAL}\n`
  const files = {
    'syntax/eval.yaml': `${head}     local: [\n`,
    'typo/eval.yaml': `${head}    locl: { command: node }\n`,
    'argument/eval.yaml': `${head}    local: { command: node, args: [sk-${MARK.repeat(5)}] }\n`,
    'type/eval.yaml': `${head}    timeout_seconds: sk-${MARK.repeat(5)}\n`,
  }
  const project = createProject(files)
  const ran = await project.vitest(['run', ...FLAGS])
  const validated = await project.evalcase(['validate'])

  expect([ran.code, validated.code]).toEqual([1, 1])
  for (const name of Object.keys(files)) expect(validated.out).toContain(`error: ${name}:`)
  expect(leaks(project, files, ran.out + validated.out)).toEqual([])
})
