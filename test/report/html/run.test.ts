import fs from 'node:fs'
import { pathToFileURL } from 'node:url'
import { expect, test } from 'vitest'
import { openPage } from '../../support/browser.js'
import { createProject, REPOSITORY } from '../../support/project.js'
import { many, resultFile, row } from '../../support/results.js'
import { contains, suiteFiles } from '../../support/suite.js'
import {
  call,
  caseLine,
  check,
  describeOpening,
  failing,
  MARKUP,
  names,
  openWritten,
  pageWidth,
  passing,
  saveFeedback,
  storeRun,
  trials,
} from './stored.js'

function openReport(files, folder, options) {
  return openWritten(createProject(files), ['report', folder], options)
}

async function openStored(cases, header, options) {
  const project = createProject()
  const folder = storeRun(project.path('out'), cases, header)
  return { ...(await openWritten(project, ['report', folder], options)), project, folder }
}

test('shows a real run, by keyboard, and its notes become feedback.md', async () => {
  const project = createProject(
    suiteFiles({
      agent: `const reply = id === 'shaky' && nth === 1 ? 'good' : input.variant + ' ' + said
        return { exit_code: 0, final_message: reply, artifacts: { files: [{ name: 'a #1.txt', content: 'kept' }] }, transcript: [
          { role: 'tool_call', tool_call: { id: '1', name: 'get_order', arguments: { id: 4411 } } },
          { role: 'tool_result', tool_result: { call_id: '1', content: 'total 920' } }] }`,
      cases: {
        helped: contains('with_skill'),
        hostile: { title: MARKUP, input: { prompt: MARKUP }, ...contains('<b>absent') },
        shaky: { ...contains('good'), constraints: { trials: 2, min_pass_rate: 0.5 } },
      },
    }),
  )
  const { folder } = await project.run(['--baseline', '--format', 'html'])
  const url = pathToFileURL(`${folder}/report.html`).href
  const { page, problems, requests } = await openPage(url)
  expect(await page.locator('.verdict').innerText()).toContain('over 3 cases, but that could be chance')

  for (const key of ['j', 'j', 'j', 'k', 'Enter']) await page.keyboard.press(key)
  const [own, baseline] = [0, 1].map((index) => page.locator('.case[open] .variant').nth(index))
  await own.waitFor()
  expect(await own.locator('.step pre').allTextContents()).toEqual([
    MARKUP,
    '{"id":4411}',
    'total 920',
    `with_skill ${MARKUP}`,
  ])
  expect(await own.locator('.checks').innerText()).toMatch(
    /should contain "<b>absent"[\s\S]*hostile\.yaml:\d+/,
  )
  expect((await baseline.boundingBox()).y).toBe((await own.boundingBox()).y)
  const link = await own.getByRole('link', { name: /1\.txt/ }).getAttribute('href')
  expect(fs.readFileSync(new URL(link, url), 'utf8')).toBe('kept')
  await page.getByLabel('Note').pressSequentially('just/ok')

  await page.getByRole('button', { name: 'Skill helps' }).press('Enter')
  expect(await names(page)).toEqual(['helped'])
  await page.getByRole('button', { name: 'Flaky' }).press('Enter')
  await page.locator('.case summary').press('Enter')
  await own.getByRole('button', { name: 'Trial 2: FAIL' }).press('Enter')
  expect(await own.innerText()).not.toContain('pass@2')
  await own.getByText('Statistics').press('Enter')
  expect(await own.innerText()).toMatch(/pass@2 100%[\s\S]*should contain "good"/)

  await page.getByRole('button', { name: 'All' }).press('Enter')
  await page.reload()
  await page.keyboard.type('/ONERROR')
  expect(await names(page)).toEqual(['hostile'])
  await saveFeedback(page, project)
  await project.evalcase(['report', folder, '--feedback', 'feedback.json'])
  expect(project.read(`${folder}/feedback.md`)).toMatch(/### `hostile[^#]*Note:\n\n```text\njust\/ok\n/)
  expect([await page.locator('img').count(), problems, [...new Set(requests)]]).toEqual([0, [], [url]])
})

test('charts the live iterations, follows the colour scheme and fits a phone', async () => {
  const files = {
    'iteration-1/result.json': resultFile({ a: 'F', b: 'P' }),
    'iteration-2/result.json': resultFile([row('a', 'P', { replayed: true })]),
    'iteration-3/result.json': resultFile([row('a'.repeat(300), 'P'), row('b', 'F', { replayed: true })]),
  }
  const { page, problems } = await openReport(files, 'iteration-3', { viewport: { width: 360, height: 700 } })
  expect(await page.locator('.charts svg').first().locator('title').allTextContents()).toEqual([
    'iteration 1, with the skill: 50%',
    'iteration 3, with the skill: 100% (1 of 2 cases)',
  ])
  expect(await page.locator('polyline').last().getAttribute('points')).not.toContain(' ')
  expect(await page.locator('.case').last().innerText()).toContain('replayed')
  expect((await page.locator('#cases').boundingBox()).y).toBeLessThan(400)
  await page.locator('.overview > summary').click()
  expect(await page.locator('.tiles').innerText()).toMatch(/Cost\s+unknown/)
  await page.locator('.case summary').first().click()
  await page.locator('.variant').waitFor()
  expect(await pageWidth(page)).toBe(360)
  const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor')
  const light = await background()
  await page.emulateMedia({ colorScheme: 'dark' })
  expect(await background()).not.toBe(light)
  expect(problems).toEqual([])
})

test('stays bounded with 2,000 cases and replies of 1 MiB', async ({ annotate }) => {
  const reply = (index) => `start${'x'.repeat(index % 100 === 99 ? 2 ** 20 : 4096)}end`
  const rows = many(2000, (index) =>
    ['with_skill', 'without_skill'].map((configuration) =>
      row(`case-${index}`, 'F', { configuration, response: reply(index) }),
    ),
  )
  const { page, file } = await openReport({ 'result.json': resultFile(rows) }, '.')
  await annotate(await describeOpening({ page, file }))
  expect(fs.statSync(file).size).toBeLessThan(9e6)
  await page.getByRole('button', { name: 'Show more' }).click()
  expect(await page.getByRole('status').innerText()).toBe('400 of 2000 shown')
  await page.getByRole('searchbox').fill('case-1999')
  await page.locator('.case summary').click()
  expect(await page.locator('.step.agent pre').first().textContent()).toMatch(
    /^startx+…\n\[[\d,]+ characters not shown\]\n…x+end$/,
  )
  expect(await page.locator('.step.agent .cut a').first().getAttribute('href')).toBe('result.json')
})

const TRACEBACK = `/srv/agent.py exited with code 1
stderr:
  Traceback (most recent call last):
    File "/srv/agent.py", line 3, in <module>
  KeyError: 'ORDER_DB'`

test('every trial can be read, and the address keeps the view', async () => {
  const leak = {
    reply: 'hunter2',
    checks: [check('expect.must_not_contain', 'the reply should not contain "hunter2"')],
  }
  const { page, problems } = await openStored({
    fine: trials('PP'),
    mixed: {
      own: [failing(), leak, { error: TRACEBACK }, failing()],
      baseline: [passing(), failing('first'), failing('second'), passing()],
    },
  })
  expect(await caseLine(page, 'mixed').locator('.why').allTextContents()).toEqual([
    'the reply should contain "refund"',
    'the reply should not contain "hunter2"',
    "KeyError: 'ORDER_DB' (/srv/agent.py exited with code 1)",
  ])
  await page.getByRole('button', { name: 'Failed' }).click()
  await page.getByRole('searchbox').pressSequentially('mix')
  await caseLine(page, 'mixed').click()
  const [own, baseline] = [0, 1].map((index) => page.locator('.variant').nth(index))
  const replies = () => page.locator('.step.agent pre').allTextContents()
  await own.getByRole('button', { name: 'Trial 3: ERROR' }).click()
  expect(await own.locator('.problem').innerText()).toMatch(/^KeyError: 'ORDER_DB'\n/)
  await own.getByRole('button', { name: 'Trial 4' }).click()
  expect(await own.innerText()).toMatch(/the same as trial 1[\s\S]*should contain "refund"/)
  expect(await own.getByRole('link').getAttribute('href')).toBe('mixed/with_skill/trial-4/attempt.json')
  await own.getByRole('button', { name: 'Trial 2' }).click()
  await baseline.getByRole('button', { name: 'Trial 3' }).click()
  expect(new URL(page.url()).hash).toBe('#filter=Failed&q=mix&case=mixed&trial=2&baseline-trial=3')

  await page.reload()
  expect([await replies(), await page.getByRole('searchbox').inputValue()]).toEqual([
    ['hunter2', 'second'],
    'mix',
  ])
  await page.goBack()
  await expect.poll(replies).toEqual(['hunter2', 'first'])
  await page.evaluate('history.go(-6)')
  await expect.poll(() => names(page)).toEqual(['fine', 'mixed'])
  expect([await replies(), await page.getByRole('searchbox').inputValue()]).toEqual([[], ''])

  await page.evaluate("location.hash = '#suite=gone&filter=None&case=mixed&trial=99'")
  await expect.poll(replies).toEqual(['no', 'first'])
  expect(problems).toEqual([])
})

test('search finds the evidence, says where, and counts follow it', async () => {
  const { page, problems } = await openStored({
    tagged: { own: [passing()], tags: ['billing'] },
    files: [passing('ok', { artifacts: ['outputs/ledger.csv'] })],
    late: [passing(), passing('alpha and then omega')],
    tools: [
      failing('x', { calls: [call('open', { path: 'C:\\temp\\a', say: 'a "b" c' }, 'gone', 'denied')] }),
    ],
    noted: [passing()],
  })
  await caseLine(page, 'noted').click()
  await page.getByLabel('Note').fill('Too curt.')
  const hits = {}
  for (const query of ['billing', 'LEDGER', 'C:\\temp', '"b"', 'denied', 'curt', 'omega alpha']) {
    await page.getByRole('searchbox').fill(query)
    hits[query] = [...(await names(page)), ...(await page.locator('.hit .speaker').allTextContents())].join(
      ' ',
    )
  }
  expect(hits).toEqual({
    billing: 'tagged tag: ',
    LEDGER: 'files file: ',
    'C:\\temp': 'tools call open: ',
    '"b"': 'tools call open: ',
    denied: 'tools tool: ',
    curt: 'noted note: ',
    'omega alpha': 'late trial 2, agent: ',
  })
  expect(await page.locator('.hit mark').allTextContents()).toEqual(['alpha', 'omega'])
  expect(await page.locator('#filters button:visible').allTextContents()).toEqual(['All 1', 'Passed 1'])
  await caseLine(page, 'late').click()
  expect(await page.locator('.step.agent pre').textContent()).toBe('alpha and then omega')
  expect(await page.evaluate("CSS.highlights.get('found').size")).toBe(2)
  expect(problems).toEqual([])
})

test('two tabs keep each other’s notes, and those of a page of version 0.1', async () => {
  const { page, url, project, folder } = await openStored({ a: trials('F'), b: trials('F'), c: trials('F') })
  await page.evaluate(
    `localStorage.setItem('evalcase notes refunds 2026-01-01T10:00:00.000Z', '[["c","old"]]')`,
  )
  const other = await page.context().newPage()
  await other.goto(`${url}#case=b`)
  await caseLine(page, 'a').click()
  await page.getByLabel('Note').fill('one')
  await other.getByLabel('Note').fill('two')
  await caseLine(other, 'a').click()
  await expect.poll(() => other.getByLabel('Note').inputValue()).toBe('one')
  await other.getByLabel('Note').fill('one more')
  await expect.poll(() => page.getByLabel('Note').inputValue()).toBe('one more')
  // A tab hears nothing of a change that it made itself, which stands for one that it missed while it slept.
  await page.evaluate(
    `localStorage.setItem(Object.keys(localStorage).find((key) => key.includes('"a"')), 'missed')`,
  )
  await page.getByLabel('Note').fill('mine')
  expect((await saveFeedback(page, project)).notes).toEqual([
    { case_id: 'a', note: 'missed\n\nmine' },
    { case_id: 'b', note: 'two' },
    { case_id: 'c', note: 'old' },
  ])

  const later = storeRun(project.path('out'), { b: trials('F') }, { start_time: '2026-01-02T10:00:00.000Z' })
  await project.evalcase(['report', later])
  await page.goto(`${pathToFileURL(later)}/report.html#case=b`)
  expect(later).not.toBe(folder)
  expect(await page.locator('.step.remark').innerText()).toBe('note on the run of 2026-01-01 10:00 UTC\ntwo')
})

test('a browser that stores nothing says so, and the note is still saved', async () => {
  const { page, project } = await openStored({ a: trials('F') })
  await page.evaluate('Storage.prototype.setItem = () => { throw new Error("full") }; 0')
  await caseLine(page, 'a').click()
  await page.getByLabel('Note').pressSequentially('kept')
  expect(await page.getByRole('alert').innerText()).toContain('does not store the note')
  expect((await saveFeedback(page, project)).notes).toEqual([{ case_id: 'a', note: 'kept' }])
})

test('a reply is rendered, loads nothing and hides nothing, and is whole while there is room', async () => {
  const reply = [
    '# Done\n\n**Refunded** <b>raw</b>',
    '![pixel](https://example.com/p.png) [run](javascript:alert(1)) [file](file:///etc/hosts) [near](../a)',
    '[hidden]: https://example.com/secret',
    '| a |\n|---|\n| 1 |',
    'word '.repeat(8000),
  ].join('\n\n')
  const calls = many(300, (index) => [call('read', { index })])
  const others = Object.fromEntries(many(300, (index) => [[`c${index}`, trials('P')]]))
  const { page, problems, requests, url } = await openStored({ long: [passing(reply, { calls })], ...others })
  await caseLine(page, 'long').click()
  const rendered = page.locator('.markdown')
  expect(await rendered.locator('h5, strong, td, b, img').allTextContents()).toEqual([
    '# Done',
    'Refunded',
    '1',
  ])
  expect(await rendered.innerText()).toMatch(
    /<b>raw<\/b>[\s\S]*\[run\]\(javascript[\s\S]*example\.com\/secret/,
  )
  expect(await rendered.locator('a').count()).toBe(0)
  await page.getByRole('button', { name: 'Source' }).click()
  expect([await page.locator('.step.agent > pre:visible').textContent(), await rendered.isVisible()]).toEqual(
    [reply, false],
  )
  expect([await page.locator('.step.call').count(), await page.locator('.cut').count()]).toEqual([300, 0])
  expect([problems, requests]).toEqual([[], [url]])
})

test('shows cost, the gate, triggers, known failures, scores, tool errors, unmet criteria, rows and the ref', async () => {
  const cost = 0.25
  const unmet = {
    status: 'PASS',
    checks: [check('Is polite', 'the judge found this unmet: Is polite (curt; 3 of 4)')],
  }
  const { page, problems } = await openStored(
    {
      known: { own: [failing('no', { cost })], known_failure: 'waits for the new API' },
      'trigger-1': { own: [passing('ok', { cost })], trigger: 'should' },
      scored: [
        {
          reply: 'ok',
          cost,
          checks: [{ ...check('check'), scores: { quality: 0.75 } }],
          calls: [call('pay', {}, 'boom', 'error')],
        },
      ],
      judged: [{ reply: 'ok', cost, ...unmet, row_at: { file: 'data/orders.csv', line: 12, column: 1 } }],
      moved: {
        own: [passing('I made a refund today', { cost })],
        baseline: [failing('I made a note today', { cost })],
      },
    },
    { against: 'origin/main', gate: { min_pass_rate: 0.9 } },
  )
  const top = await page.locator('main').innerText()
  for (const part of [
    'against origin/main',
    '$1.50',
    '1 known failure',
    'meets the gate of 90%',
    'used 1/1 when it should be',
  ])
    expect(top).toContain(part)
  expect(await caseLine(page, 'scored').innerText()).toMatch(/1 tool error\s+quality 0\.75/)
  expect(await caseLine(page, 'judged').innerText()).toContain(
    'passed, although the judge found this unmet: Is polite',
  )
  const opened = async (id) => {
    await caseLine(page, id).click()
    return page.locator('.body').innerText()
  }
  expect(await opened('known')).toContain('Known failure: waits for the new API')
  expect(await opened('judged')).toContain('Row: data/orders.csv:12')
  await opened('scored')
  expect(await page.locator('.step.failure pre').textContent()).toBe('boom')
  expect(await opened('moved')).toMatch(/At origin\/main[\s\S]*Now/)
  expect(await page.locator('.diff :is(del, ins)').allTextContents()).toEqual(['note', 'refund'])
  expect(problems).toEqual([])
})

test('a run of version 0.1 opens whole', async () => {
  const project = createProject()
  const stored = `${REPOSITORY}/fixtures/stored-run/version-1`
  const { page, problems } = await openWritten(project, ['report', stored, '--output-dir', 'out'])
  expect(await names(page)).toEqual(['greets', 'parts', 'breaks', 'later'])
  expect(await caseLine(page, 'breaks').locator('.why').innerText()).toMatch(/^the model is unavailable/)
  for (const id of await names(page)) await caseLine(page, id).click()
  expect(problems).toEqual([])
})
