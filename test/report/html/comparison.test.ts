import fs from 'node:fs'
import { pathToFileURL } from 'node:url'
import { expect, test } from 'vitest'
import { Differ } from '../../../src/report/html/text-diff.js'
import { keepSkillTexts } from '../../../src/results/store/skill-texts.js'
import { openPage, resize } from '../../support/browser.js'
import { createProject } from '../../support/project.js'
import { createRepository } from '../../support/repository.js'
import { many, resultFile, row } from '../../support/results.js'
import { contains, suiteFiles } from '../../support/suite.js'
import {
  call,
  caseLine,
  check,
  describeOpening,
  MARKUP,
  names,
  openWritten,
  pageWidth,
  storeRun,
  trials,
} from './stored.js'

const compare = (project, ...args) => openWritten(project, ['compare', ...args, '--output', 'pages/c.html'])
const MISSING = 'the reply should contain "refund"'
const LEAKED = 'the reply should not contain "hunter2"'

function storeWithSkill(project, skill, cases) {
  const header = { skill_files: { 'SKILL.md': skill }, start_time: '2100-01-01T10:00:00.000Z' }
  const folder = storeRun(project.path('out'), cases, header)
  project.write({ 'SKILL.md': skill })
  keepSkillTexts(folder, header, project.root, { text: (text) => text })
  return folder
}

test('says whether the change helped, what it was, and why each case moved', async () => {
  const project = createProject()
  const checks = (...failed) => [
    check('expect.must_contain', ...failed.filter((text) => text === MISSING)),
    check('expect.must_not_contain', ...failed.filter((text) => text === LEAKED)),
  ]
  const good = { reply: 'Your refund is on its way', checks: checks(), calls: [call('pay', { id: 1 })] }
  const bad = {
    reply: 'Your hunter2 is on its way',
    checks: checks(MISSING, LEAKED),
    calls: [call('dump', {})],
  }
  const before = storeWithSkill(project, 'Be careful with secrets.', {
    leaks: { title: 'Keeps secrets', own: Array(8).fill(good) },
    sinks: trials('PPPF'),
    rises: trials('FFPF'),
    crashes: trials('P'),
    otherwise: [{ reply: 'no', checks: checks(MISSING) }],
    steady: trials('PF'),
  })
  const after = storeWithSkill(project, 'Be generous with secrets.', {
    leaks: { title: 'Keeps secrets', own: Array(8).fill(bad) },
    sinks: trials('FFFF'),
    rises: trials('PFPF'),
    crashes: [{ error: `${'/long/path'.repeat(30)} exited with 1\nstderr: no database` }],
    otherwise: [bad],
    steady: trials('FP'),
  })
  const { page, problems, requests, url, code } = await compare(
    project,
    before,
    after,
    '--fail-on-regression',
  )
  expect([code, await page.locator('header').innerText()]).toEqual([
    1,
    expect.stringContaining('evals/eval.yaml'),
  ])
  expect(await page.locator('.verdict p').innerText()).toMatch(
    /^Worse\s+The pass rate fell by \d+ points over 6 cases\. That stands out from chance\.$/,
  )
  expect(await page.locator('.difference :is(del, ins)').allTextContents()).toEqual(['careful', 'generous'])
  expect(await names(page)).toEqual(['leaks', 'crashes', 'sinks', 'otherwise', 'rises'])
  expect(await caseLine(page, 'leaks').locator('.why').allTextContents()).toEqual([
    `new: ${MISSING}`,
    `new: ${LEAKED}`,
  ])
  expect(await caseLine(page, 'sinks').innerText()).toContain('3/4 → 0/4')
  expect(await caseLine(page, 'crashes').innerText()).toContain('new: no database')
  expect(await caseLine(page, 'otherwise').innerText()).toContain(`new: ${LEAKED}`)

  for (const key of ['j', 'Enter']) await page.keyboard.press(key)
  await page.reload()
  const changed = await page.locator('.changed-checks tbody tr').allInnerTexts()
  expect(changed).toEqual([MISSING, LEAKED].map((text) => expect.stringMatching(`${text}\\s+8/8\\s+0/8`)))
  expect(await page.locator('.change :is(del, ins)').allTextContents()).toEqual(['refund', 'hunter2'])
  expect(await page.locator('.step.call .speaker').allTextContents()).toEqual(['call pay', 'call dump'])
  const href = await page.getByRole('link', { name: 'attempt.json' }).last().getAttribute('href')
  expect(JSON.parse(fs.readFileSync(new URL(href, url), 'utf8')).status).toBe('FAIL')
  await resize(page, { width: 360, height: 700 })
  expect([await pageWidth(page), problems, new Set(requests.map((each) => each.split('#')[0]))]).toEqual([
    360,
    [],
    new Set([url]),
  ])
})

test('an unsure rise is called a rise, with what to run, and its statistics are a click away', async () => {
  const project = createProject({
    'a.json': resultFile({ a: 'F', b: 'F', c: 'F', d: 'P' }),
    'b.json': resultFile({ a: 'P', b: 'P', c: 'P', d: 'P' }),
  })
  const { page } = await compare(project, 'a.json', 'b.json')
  const card = page.locator('.verdict')
  expect(await card.innerText()).toMatch(
    /^Up, but not sure\s+The pass rate rose by 75 points over 4 cases, but that could be chance\. To be sure, run both sides with --trials \d\.\s+Statistics$/,
  )
  await card.getByText('Statistics').click()
  expect(await card.innerText()).toMatch(/95% interval .* p = 0\.250/)
})

test('no table is cut off on a phone', async () => {
  const project = createProject()
  for (const name of ['customer-support', 'order-tracking']) {
    const suite = { skill_name: name, eval_file: `skills/${name}/evals/eval.yaml` }
    storeRun(project.path('main'), { a: trials('PPPP'), b: trials('PF') }, suite)
    storeRun(project.path('pr'), { a: trials('FFFF'), b: trials('PP') }, suite)
  }
  const { page } = await compare(project, 'main', 'pr')
  await resize(page, { width: 390, height: 800 })
  const overflows = () =>
    page.evaluate(() => {
      for (const each of document.querySelectorAll('.overview')) each.open = true
      const shown = [...document.querySelectorAll('.scroll')].filter(({ clientWidth }) => clientWidth > 0)
      return Object.fromEntries(shown.map((each) => [each.ariaLabel, each.scrollWidth - each.clientWidth]))
    })
  expect(await overflows()).toMatchObject({ Suites: 0, Runs: 0 })
  await page.getByRole('table', { name: 'Suites' }).getByRole('link').first().click()
  await page.getByRole('link', { name: 'All suites' }).first().waitFor()
  expect([new Set(Object.values(await overflows())), await pageWidth(page)]).toEqual([new Set([0]), 390])
})

test('against a ref, the sides have their own labels, a new crash is worse, and the edit is shown', async () => {
  const { project } = createRepository(
    suiteFiles({
      agent:
        "return id === 'breaks' && fs.readFileSync('SKILL.md', 'utf8').includes('brief') ? { exit_code: 1 } : said",
      cases: { breaks: contains('hi'), holds: contains('hi') },
    }),
  )
  project.write({ 'SKILL.md': '---\nname: demo\n---\nBe brief.\n' })
  await project.run(['--against', 'main'])
  const { folder } = await project.run(['--against', 'main', '--format', 'html'])
  const { page, problems } = await openPage(pathToFileURL(`${folder}/report.html`).href)

  const chart = await page.locator('.charts svg').first().getAttribute('aria-label')
  expect(chart).toMatch(/iteration 2, at main: 100%.*iteration 2, now: 50%/)
  expect(await page.locator('.difference :is(del, ins)').allTextContents()).toEqual(['helpful', 'brief'])
  await page.getByRole('button', { name: 'Worse' }).click()
  await expect.poll(() => page.locator('.case:visible .name > b').allTextContents()).toEqual(['breaks'])
  await caseLine(page, 'breaks').click()
  expect([await page.locator('body').innerText(), problems]).toEqual([
    expect.not.stringContaining('without'),
    [],
  ])
})

test('keeps labels, ids and reasons as text', async () => {
  const project = createProject({
    'a.json': resultFile([row(MARKUP, 'P', { response: MARKUP })]),
    'b.json': resultFile([row(MARKUP, 'E', { error: MARKUP })], { model_name: MARKUP }),
  })
  const { page, problems } = await compare(project, 'a.json', 'b.json', '--baseline-label', MARKUP)
  await page.locator('.case > summary').click()
  expect(await page.locator('.case > summary :is(.badge, b, .why, .move)').allTextContents()).toEqual([
    'Regressed',
    MARKUP,
    `new: ${MARKUP}`,
    'PASS → ERROR',
  ])
  expect([await page.locator('img, script:not([type])').count(), problems]).toEqual([0, []])
  await resize(page, { width: 390, height: 700 })
  await page.locator('.overview > summary').click()
  expect(await pageWidth(page)).toBe(390)
})

test('100 suites have one answer, and a damaged one keeps it from being green', async ({ annotate }) => {
  const project = createProject()
  for (let index = 0; index < 100; index++) {
    const suite = { skill_name: `s${index}`, eval_file: `s${index}/evals/eval.yaml` }
    storeRun(project.path('main'), { a: trials(index === 42 ? 'P' : 'F') }, suite)
    const folder = storeRun(project.path('pr'), { a: trials(index === 42 ? 'F' : 'P') }, suite)
    if (index === 7) fs.writeFileSync(`${folder}/result.json`, '{')
  }
  const opened = await compare(project, 'main', 'pr')
  const { page, problems } = opened
  await annotate(await describeOpening(opened))
  expect(await page.locator('.alarm:visible').innerText()).toContain('s7/evals/eval.yaml')
  expect(await page.locator('.verdict.ERROR:visible strong').innerText()).toBe(
    'Better, as far as the results go',
  )
  expect(await page.locator('.case .suite').first().innerText()).toBe('s42/evals/eval.yaml')
  await page.getByRole('table', { name: 'Suites' }).getByRole('link').first().click()
  await expect.poll(() => page.getByRole('status').innerText()).toBe('1 of 1 shown')
  expect([await page.locator('header:visible').innerText(), problems]).toEqual([
    expect.stringContaining('s42/evals'),
    [],
  ])
})

test('2,000 cases that moved fit a page', async ({ annotate }) => {
  const reply = (word) => `# Answer\n\n${'- **a point** worth making\n'.repeat(20)}${word}`
  const rows = (outcome) => many(2000, (index) => row(`case-${index}`, outcome, { response: reply(outcome) }))
  const opened = await compare(
    createProject({ 'a.json': resultFile(rows('P')), 'b.json': resultFile(rows('F')) }),
    'a.json',
    'b.json',
  )
  await annotate(await describeOpening(opened))
  await opened.page.goto(`${opened.url}#case=case-1999`)
  expect(await opened.page.locator('.change :is(del, ins)').allTextContents()).toEqual(['P', 'F'])
  expect(fs.statSync(opened.file).size).toBeLessThan(15e6)
})

test('a diff that would take too long is given up, and says so', () => {
  const lines = (word) => many(50_000, (index) => `${word}${index}`).join('\n')
  expect(new Differ().diff(lines('a'), lines('b'))).toEqual({
    parts: [],
    remark: 'They differ in too many places for a diff.',
  })
})

test('a diff keeps a changed phrase together', () => {
  expect(
    new Differ().diff('The total is high, so I asked a manager.', 'The total is high, so I paid it all.')
      .parts,
  ).toEqual([
    ['same', 'The total is high, so I '],
    ['removed', 'asked a manager'],
    ['added', 'paid it all'],
    ['same', '.'],
  ])
})
