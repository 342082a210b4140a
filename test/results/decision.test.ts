// For any results and gates, everything that shows the decision shows the same one.
import fs from 'node:fs'
import fc from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import { writeReports } from '../../src/report/formats.js'
import { entryOf, repositoryOf } from '../../src/results/repository/repository.js'
import { readSource } from '../../src/results/repository/source.js'
import { finishRun } from '../../src/results/store/run-writer.js'
import { readManifest } from '../../src/results/store/stored-run.js'
import { conclude } from '../../src/vitest/main/run/conclusion.js'
import { failing, passing, storeRun } from '../report/html/stored.js'
import { createProject } from '../support/project.js'
import { parseXml } from '../support/xml.js'

const FORMATS = ['markdown', 'html', 'junit']
const ATTEMPTS = { P: passing(), F: failing(), E: { error: 'it crashed' }, '-': null }
const rarely = (value) => fc.constantFrom(undefined, undefined, undefined, undefined, value)

/** A letter for each trial of the suite's own arm, and of its baseline. */
const sides = fc.constantFrom(
  ...Array(8).fill(['P', 'P']),
  ...[
    ['F', 'F'],
    ['F', 'P'],
    ['P', 'F'],
    ['E', 'P'],
    ['PFP', 'PPP'],
    ['PE', 'PP'],
    ['P-', 'PP'],
  ],
  ...[
    ['FFFFF', 'PPPPP'],
    ['FFFF', 'PPPP'],
    ['PPPP', 'FFFF'],
  ],
)
const anyCase = fc.record({ sides, required: rarely(true), known_failure: rarely('not yet') })
const anySuite = fc.record({
  cases: fc.array(anyCase, { minLength: 1, maxLength: 3 }),
  gate: fc.constantFrom(
    undefined,
    undefined,
    { min_pass_rate: 0.5 },
    { min_pass_rate: 0.9 },
    { limits: { seconds: { max: 9 } } },
    { min_pass_rate: 0.5, limits: { 'seconds.p95': { max: 1 } } },
  ),
  suite_cases: rarely(9),
})
const anyRun = fc.record({
  suites: fc.array(anySuite, { minLength: 1, maxLength: 3 }),
  fail_on_decline: fc.boolean(),
  problem: fc.constantFrom(...Array(9).fill(undefined), 'a blob report is from another version'),
})

async function store(output, { cases, ...marks }, name, fail_on_decline) {
  const attempts = (letters) => [...letters].map((letter) => ATTEMPTS[letter])
  const planned = cases.map(({ sides: [own, baseline], ...more }, index) => [
    `c${index}`,
    { own: attempts(own), baseline: fail_on_decline && attempts(baseline), ...more },
  ])
  const key = { skill_name: name, eval_file: `${name}/eval.yaml`, project: '' }
  const folder = storeRun(output, Object.fromEntries(planned), { ...key, ...marks, fail_on_decline })
  const results = finishRun(folder, readManifest(folder))
  await writeReports(folder, FORMATS, results)
  const options = { outputDir: output, format: FORMATS }
  return {
    ...key,
    run: { folder, results },
    modules: [],
    evals: { options, catalog: { request: { options } } },
  }
}

/** What each file of a folder says: true for a pass. */
function shownIn(folder, storedIn) {
  const read = (name) => fs.readFileSync(`${folder}/${name}`, 'utf8')
  const stored = JSON.parse(read(storedIn))
  const xml = read('report.xml')
  const gate = [...xml.matchAll(/name="the gate" time="0"(\/?)>/g)].at(-1)
  const { failures, errors } = parseXml(xml).named('testsuites')[0].attributes
  return {
    stored: (stored.decision ?? stored).passed,
    markdown: read('report.md').startsWith('## ✅'),
    html: /<h1>.*?class="badge (\w+)"/.exec(read('report.html'))[1] === 'PASS',
    junit: gate ? gate[1] === '/' : failures === '0' && errors === '0',
  }
}

const all = (passed) => ({ stored: passed, markdown: passed, html: passed, junit: passed })

test('the exit code, the last screen, result.json, Markdown, HTML and JUnit agree', async () => {
  const { root } = createProject()
  onTestFinished(() => {
    process.exitCode = undefined
  })
  const seen = new Set()
  const agree = async ({ suites, fail_on_decline, problem }) => {
    const output = fs.mkdtempSync(`${root}/out-`)
    const finished = []
    for (const [index, suite] of suites.entries())
      finished.push(await store(output, suite, `s${index}`, fail_on_decline))
    const isRed = (row) =>
      row.configuration === 'with_skill' &&
      (row.status === 'ERROR' || (row.status === 'FAIL' && !row.known_failure))
    const hasRed = finished.some(({ run }) => run.results.outcomes.some(isRed))
    const alone = finished.map(({ run }) => run.results.decision.passed)

    // This is what Vitest makes of the red tests before the plugin has its say.
    process.exitCode = Number(hasRed)
    const end = { tested: [], reason: hasRed ? 'failed' : 'passed', failedOtherwise: false }
    const { lines } = await conclude({ config: {} }, finished, { problems: problem ? [problem] : [] }, end)
    const passed = process.exitCode === 0

    expect(lines.filter((line) => /^(passed|failed)/.test(line)).map((line) => line.slice(0, 6))).toEqual([
      passed ? 'passed' : 'failed',
    ])
    if (finished.length > 1) expect(shownIn(output, 'decision.json')).toEqual(all(passed))
    for (const { run } of finished) {
      const shown = shownIn(run.folder, 'result.json')
      expect(shown).toEqual(all(passed || (finished.length > 1 && shown.stored)))
    }
    expect(repositoryOf(readSource(output).suites.map(entryOf)).decision.passed).toBe(passed)
    if (!fail_on_decline && !problem && finished.every(({ run }) => !run.results.header.gate))
      expect(passed).toBe(!hasRed && finished.every(({ run }) => run.results.header.complete))
    seen.add(`${passed ? 'passed' : 'failed'} ${hasRed ? 'with' : 'without'} a red case`)
    if (passed && alone.includes(false)) seen.add('passed although a suite alone would not')
  }
  const fall = (...letters) => ({ cases: letters.map((sides) => ({ sides })) })
  const noisy = { suites: [fall(['FFFF', 'PPPP']), fall(['PPPP', 'FFFF'])], fail_on_decline: true }
  await fc.assert(fc.asyncProperty(anyRun, agree), { seed: 20_260_101, numRuns: 120, examples: [[noisy]] })

  expect(seen.size, [...seen].join('; ')).toBe(5)
})
