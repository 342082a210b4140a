import fs from 'node:fs'
import { pathToFileURL } from 'node:url'
import { expect, test } from 'vitest'
import { openPage } from '../support/browser.js'
import { createProject } from '../support/project.js'
import { many, resultFile, row } from '../support/results.js'
import { contains, suiteFiles } from '../support/suite.js'

const MARKUP = '</script><!-- <img src=x onerror=alert(1)> &amp; $& "\''
const names = (page) => page.locator('.case .name > b').allTextContents()

async function openReport(files, folder, options) {
  const project = createProject(files)
  expect(await project.evalcase(['report', folder])).toMatchObject({ code: 0 })
  const file = project.path(`${folder}/report.html`)
  return { ...(await openPage(pathToFileURL(file).href, options)), project, file }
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
  expect(await page.locator('.verdict').innerText()).toContain(
    'over 3 cases, which does not stand out from noise',
  )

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
  expect(await own.innerText()).toMatch(/pass@2 100%[\s\S]*should contain "good"/)

  await page.reload()
  await page.keyboard.type('/ONERROR')
  expect(await names(page)).toEqual(['hostile'])
  const [download] = await Promise.all([page.waitForEvent('download'), page.locator('#save').press('Enter')])
  await download.saveAs(project.path(download.suggestedFilename()))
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
  await page.locator('.case summary').first().click()
  await page.locator('.variant').waitFor()
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360)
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
  const { size } = fs.statSync(file)
  const painted = await page.evaluate(
    'new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))',
  )
  const session = await page.context().newCDPSession(page)
  await session.send('Performance.enable')
  const { metrics } = await session.send('Performance.getMetrics')
  const processor = metrics.find(({ name }) => name === 'ProcessTime').value
  await annotate(
    `${(size / 1e6).toFixed(1)} MB, painted after ${Math.round(painted)} ms, with ${processor.toFixed(2)} s of processor time`,
  )
  expect(size).toBeLessThan(9e6)
  await page.getByRole('button', { name: 'Show more' }).click()
  expect(await page.getByRole('status').innerText()).toBe('400 of 2000 shown')
  await page.getByRole('searchbox').fill('case-1999')
  await page.locator('.case summary').click()
  expect(await page.locator('.step.agent pre').first().textContent()).toMatch(
    /^startx+…\n\[[\d,]+ characters not shown\]\n…x+end$/,
  )
})

test('a comparison keeps labels, ids and reasons as text', async () => {
  const project = createProject({
    'a.json': resultFile([row(MARKUP, 'P')]),
    'b.json': resultFile([row(MARKUP, 'E', { error: MARKUP })], { model_name: MARKUP }),
  })
  await project.evalcase([
    'compare',
    'a.json',
    'b.json',
    '--output',
    'out/c.html',
    '--baseline-label',
    MARKUP,
  ])
  const { page, problems } = await openPage(pathToFileURL(project.path('out/c.html')).href)
  const regressed = page.getByRole('table', { name: 'Regressed (1)' }).getByRole('cell')
  expect(await regressed.allTextContents()).toEqual([MARKUP, 'PASS', 'ERROR', MARKUP])
  expect([await page.locator('img, script').count(), problems]).toEqual([0, []])
  await page.setViewportSize({ width: 390, height: 700 })
  const hidden = await page
    .locator('.scroll')
    .evaluateAll((cards) => cards.map((card) => card.scrollWidth - card.clientWidth))
  expect(new Set(hidden)).toEqual(new Set([0]))
})
