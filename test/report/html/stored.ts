// Runs as evalcase stores them, made up so that no agent has to run, and the pages of them.
import fs from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { storeAttempt } from '../../../src/results/store/attempt-record.js'
import { attemptPath, createIteration } from '../../../src/results/store/run-folder.js'
import { beginRun, finishRun } from '../../../src/results/store/run-writer.js'
import { openPage } from '../../support/browser.js'

export const MARKUP = '</script><!-- <img src=x onerror=alert(1)> &amp; $& "\''

export function check(text, ...failures) {
  const at = { file: 'evals/cases/a.yaml', line: 7, column: 5 }
  return {
    text,
    passed: failures.length === 0,
    evidence: failures.join('; ') || 'it holds',
    failures: failures.map((message) => ({ message, at })),
  }
}

export function call(name, args, content = 'ok', status = 'success') {
  return [
    { role: 'tool_call', tool_call: { name, arguments: args } },
    { role: 'tool_result', tool_result: { status, content } },
  ]
}

export const passing = (reply = 'a refund', more = {}) => ({
  reply,
  checks: [check('expect.must_contain')],
  ...more,
})

export function failing(reply = 'no', more = {}) {
  return { reply, checks: [check('expect.must_contain', 'the reply should contain "refund"')], ...more }
}

/** A trial for each letter, P or F. */
export const trials = (letters) => [...letters].map((letter) => (letter === 'P' ? passing() : failing()))

function record(
  { reply, checks = [], calls = [], error, prompt = 'Refund order 4411.', cost, ...more },
  identity,
) {
  const usage = { input_tokens: 800, output_tokens: 200, cost_usd: cost }
  const turn = {
    turn_number: 1,
    status: error ? 'error' : 'completed',
    messages: [prompt],
    response: reply,
    duration_ms: 2400,
    ...usage,
    captures: {},
    transcript: calls.flat(),
    tools_reported: true,
  }
  return {
    format_version: 1,
    ...identity,
    retries: 0,
    status: error ? 'ERROR' : checks.every(({ passed }) => passed) ? 'PASS' : 'FAIL',
    error: error && { message: error },
    start_time: '2026-01-01T10:00:00.000Z',
    wall_ms: 2500,
    prompt,
    turn_by_turn: false,
    turns: [turn],
    usage,
    judge_usage: { input_tokens: 0, output_tokens: 0 },
    artifacts: [],
    assertions: checks,
    warnings: [],
    ...more,
  }
}

/**
 * Stores an iteration in the output folder, and returns its folder. `cases` maps ids to a list of trials, or to
 * `{own, baseline, title}` with the case's marks. A trial that is null never ended.
 */
export function storeRun(output, cases, header = {}) {
  const entries = Object.entries(cases).map(([id, given]) => {
    const { own, baseline, title = '', ...marks } = Array.isArray(given) ? { own: given } : given
    const variants = baseline ? ['with_skill', 'without_skill'] : ['with_skill']
    const planned = { id, folder: id, variants, trials: own.length, min_pass_rate: 1, ...marks }
    return { planned, title, with_skill: own, without_skill: baseline }
  })
  const manifest = {
    format_version: 1,
    skill_name: 'refunds',
    eval_file: 'evals/eval.yaml',
    project: '',
    engine_name: 'stub',
    model_name: '',
    start_time: '2026-01-01T10:00:00.000Z',
    formats: ['json'],
    warnings: [],
    cases: entries.map(({ planned }) => planned),
    ...header,
  }
  fs.mkdirSync(output, { recursive: true })
  const folder = createIteration({ folder: output, direct: false, isDefault: false }, manifest)
  beginRun(folder, manifest)
  for (const { planned, title, ...byVariant } of entries) {
    for (const variant of planned.variants) {
      for (const [index, given] of byVariant[variant].entries()) {
        const identity = { case_id: planned.id, title, variant, trial: index + 1 }
        if (given)
          storeAttempt(join(folder, attemptPath(planned, variant, index + 1)), record(given, identity))
      }
    }
  }
  finishRun(folder, manifest)
  return folder
}

/** Runs a command that writes a page, and opens that. */
export async function openWritten(project, args, options) {
  const { out, code } = await project.evalcase(args)
  const written = /^wrote (.*\.html)$/m.exec(out)
  if (!written) throw new Error(`no page was written: ${out}`)
  const file = project.path(written[1])
  const url = pathToFileURL(file).href
  return { ...(await openPage(url, options)), file, url, code }
}

export const names = (page) => page.locator('.case .name > b').allTextContents()
export const caseLine = (page, id) =>
  page.locator('.case > summary', { has: page.getByText(id, { exact: true }) })
export const pageWidth = (page) => page.evaluate('document.documentElement.scrollWidth')

export async function saveFeedback(page, project) {
  const [download] = await Promise.all([page.waitForEvent('download'), page.locator('#save').press('Enter')])
  await download.saveAs(project.path(download.suggestedFilename()))
  return JSON.parse(project.read('feedback.json'))
}

/** Says how long the page took to paint, which is no matter for an assertion. */
export async function describeOpening({ page, file }) {
  const painted = await page.evaluate(
    'new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))',
  )
  const session = await page.context().newCDPSession(page)
  await session.send('Performance.enable')
  const { metrics } = await session.send('Performance.getMetrics')
  const processor = metrics.find(({ name }) => name === 'ProcessTime').value
  const size = (fs.statSync(file).size / 1e6).toFixed(1)
  return `${size} MB, painted after ${Math.round(painted)} ms, with ${processor.toFixed(2)} s of processor time`
}
