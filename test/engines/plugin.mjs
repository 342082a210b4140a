// `claude plugin eval` and evalcase grade the same scripted runs, and are timed side by side.
import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { createServer } from 'node:http'
import { dirname, join } from 'node:path'
import { text } from 'node:stream/consumers'
import { answerAsModel, KEY } from './model.mjs'
import { REPOSITORY } from './pinned.mjs'
import { CASES, PLUGIN, play } from './plugin-cases.mjs'
import { programOf, scratch } from './stage.mjs'

const ARMS = { with: 'with_skill', without: 'without_skill' }

/** Runs a command on a new copy of the plugin, with a new home and nothing of the user's. */
async function timed(name, origin, [command, ...args], login = 'ANTHROPIC_API_KEY') {
  const [root, home, temporary] = ['orchard', 'home', 'tmp'].map((folder) => join(scratch, name, folder))
  for (const [path, content] of Object.entries(PLUGIN)) {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true })
    fs.writeFileSync(join(root, path), content)
  }
  for (const folder of [home, temporary]) fs.mkdirSync(folder)
  const env = {
    PATH: `${join(scratch, 'bin')}:/usr/bin:/bin`,
    HOME: home,
    TMPDIR: temporary,
    NO_COLOR: '1',
    [login]: KEY,
    ANTHROPIC_BASE_URL: origin,
    CLAUDE_CODE_MAX_RETRIES: '0',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_AUTOUPDATER: '1',
  }
  const log = fs.openSync(join(scratch, name, 'log'), 'w')
  const start = performance.now()
  await once(spawn(command, args, { cwd: root, env, stdio: ['ignore', log, log] }), 'exit')
  const read = (path) => JSON.parse(fs.readFileSync(join(scratch, name, 'out', path), 'utf8'))
  return { seconds: (performance.now() - start) / 1000, read }
}

const rounded = (score) => Math.round(score * 1000) / 1000

function theirVerdict({ passed, score, graders }) {
  return {
    passed,
    score: rounded(score),
    graders: Object.fromEntries(graders.map(({ name, passed }) => [name, passed])),
  }
}

function ourVerdict({ status, error, scores, judge_results: members }) {
  assert.notEqual(status, 'ERROR', error)
  const graders = Object.fromEntries((members ?? []).map(({ id, status }) => [id, status === 'PASS']))
  return { passed: status === 'PASS', score: rounded(scores.score), graders }
}

/** A judge that is a model API is not streamed to. */
async function answer(request, response) {
  const body = await text(request)
  if (request.method !== 'POST' || JSON.parse(body).stream)
    return answerAsModel(request, body, response, play)
  const content = [{ type: 'text', text: play(JSON.parse(body)).text }]
  const usage = { input_tokens: body.length, output_tokens: 10 }
  response.setHeader('content-type', 'application/json')
  response.end(
    JSON.stringify({ type: 'message', role: 'assistant', content, stop_reason: 'end_turn', usage }),
  )
}

export async function comparePluginEvals(check) {
  const server = createServer(answer)
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const origin = `http://127.0.0.1:${server.address().port}`
  const theirs = await timed('theirs', origin, [
    programOf('claude_code'),
    ...'plugin eval . --trust-plugin --no-publish --scaffold --output-dir ../out --allow-tools Write'.split(
      ' ',
    ),
  ])
  const ours = await timed('ours', origin, [
    process.execPath,
    join(REPOSITORY, 'dist/main/cli.js'),
    ...'run --auto --output-dir ../out'.split(' '),
  ])
  const judged = [
    process.execPath,
    join(REPOSITORY, 'dist/main/cli.js'),
    ...'run evals/judged --auto --baseline=false --output-dir ../out'.split(' '),
  ]
  const withoutKey = await timed('without-key', origin, judged, 'ANTHROPIC_AUTH_TOKEN')
  server.close()
  check('with no API key, Claude Code is the judge', () => {
    const [row] = withoutKey.read('orchard/iteration-1/result.json').case_results
    assert.deepEqual(ourVerdict(row).graders, { said: true, traced: true, unsaid: false })
  })
  const rows = ours.read('orchard/iteration-1/result.json').case_results
  const { cases } = theirs.read('aggregate-result.json')
  check('claude plugin eval ran every case', () => assert.equal(cases.length, Object.keys(CASES).length))
  for (const { name, arms } of cases) {
    check(`${name}: each grader, the score and the verdict agree, with the plugin and without`, () => {
      for (const [arm, variant] of Object.entries(ARMS)) {
        const attempt = rows.find(
          ({ case_id, configuration }) => case_id === name && configuration === variant,
        )
        assert.deepEqual({ arm, ...ourVerdict(attempt) }, { arm, ...theirVerdict(arms[arm][0]) })
      }
    })
  }
  console.log(
    `  ${cases.length} cases: claude plugin eval ${theirs.seconds.toFixed(1)} s, evalcase ${ours.seconds.toFixed(1)} s`,
  )
}
