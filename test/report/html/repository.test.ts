import fs from 'node:fs'
import { expect, test } from 'vitest'
import { expectSuites } from '../../../src/results/repository/expected.js'
import { resize } from '../../support/browser.js'
import { createProject } from '../../support/project.js'
import { many } from '../../support/results.js'
import {
  caseLine,
  describeOpening,
  MARKUP,
  names,
  openWritten,
  pageWidth,
  passing,
  saveFeedback,
  storeRun,
  trials,
} from './stored.js'

const suite = (name) => ({ skill_name: name, eval_file: `${name}/evals/eval.yaml` })

test('100 suites are one page, with notes for each suite and case', async ({ annotate }) => {
  const project = createProject()
  for (let index = 0; index < 100; index++) {
    const cases = many(3, (number) => [[`case-${number}`, trials(index === 70 && number === 1 ? 'F' : 'P')]])
    storeRun(project.path('out'), Object.fromEntries(cases), { ...suite(`s${index}`), skill_name: 'same' })
  }
  const opened = await openWritten(project, ['report', 'out'])
  const { page, problems } = opened
  await annotate(await describeOpening(opened))
  expect(await page.locator('h1:visible').innerText()).toBe('99 of 100 suites passed FAIL')
  expect(await page.getByRole('status').innerText()).toBe('200 of 300 shown')

  await page.getByRole('table', { name: 'Suites' }).getByRole('link').first().press('Enter')
  await expect.poll(() => page.getByRole('status').innerText()).toBe('3 of 3 shown')
  expect(await page.locator('header:visible').innerText()).toContain('s70/evals/eval.yaml')
  await caseLine(page, 'case-1').click()
  const href = await page.getByRole('link', { name: 'attempt.json' }).getAttribute('href')
  expect(JSON.parse(fs.readFileSync(new URL(href, opened.url), 'utf8')).status).toBe('FAIL')
  await page.getByLabel('Note').fill('of the seventieth')
  await page.getByRole('combobox').selectOption('s5/evals/eval.yaml')
  await caseLine(page, 'case-1').click()
  await page.getByLabel('Note').fill('of the fifth')
  await page.reload()
  expect(await page.getByLabel('Note').inputValue()).toBe('of the fifth')

  await page.getByRole('link', { name: 'All suites' }).click()
  await page.getByRole('button', { name: 'Noted 2' }).click()
  await page.locator('.case > summary').last().click()
  await page.reload()
  expect(await page.locator('.case[open] .suite').allTextContents()).toEqual(['s5/evals/eval.yaml'])
  await saveFeedback(page, project)
  await project.evalcase(['report', 'out', '--feedback', 'feedback.json'])
  expect(project.read('out/feedback.md').match(/^# `.*|^of the.*/gm)).toEqual([
    '# `same` (`s5/evals/eval.yaml`)',
    'of the fifth',
    '# `same` (`s70/evals/eval.yaml`)',
    'of the seventieth',
  ])

  await resize(page, { width: 360, height: 700 })
  await page.goto(opened.url)
  expect([await pageWidth(page), (await page.locator('#cases').boundingBox()).y < 450]).toEqual([360, true])
  expect(problems).toEqual([])
})

test('a damaged, missing or incomplete suite is plain to see, and never green', async () => {
  const project = createProject({
    'feedback.json': { skill_name: 'whole', notes: [{ case_id: 'a', note: 'Mine.' }] },
  })
  const store = (name, cases = { a: trials('P') }) => storeRun(project.path('out'), cases, suite(name))
  store('whole')
  store('unfinished', { a: trials('P'), b: [null] })
  fs.writeFileSync(`${store('damaged')}/a/with_skill/attempt.json`, '{')
  const missing = { ...suite('missing'), project: '' }
  expectSuites({ folder: project.path('out') }, { ...missing, suites: [missing] })
  const { page, problems } = await openWritten(project, ['report', 'out'])
  expect(await page.locator('h1:visible').innerText()).toBe('1 of 4 suites passed FAIL')
  expect(await page.locator('td .badge').allTextContents()).toEqual([
    'DAMAGED',
    'NO RESULT',
    'INCOMPLETE',
    'PASS',
  ])
  for (const name of ['damaged', 'missing', 'unfinished']) {
    await page.locator('.alarm:visible').getByRole('link', { name }).click()
    await page.getByRole('link', { name: 'All suites' }).waitFor()
    expect(await page.locator('h1:visible .badge.FAIL, .alarm:visible').count()).toBe(2)
    await page.goBack()
  }
  expect(problems).toEqual([])

  await project.evalcase(['report', 'out', '--feedback', 'feedback.json'])
  expect(project.read('out/feedback.md')).toMatch(
    /^(?:(?!Mine\.)[\s\S])*incomplete[\s\S]*# `whole`[\s\S]*Mine\./,
  )
})

test('a matrix is a table of labels, and of cases that lead to their conversations', async () => {
  const project = createProject()
  const labels = ['small', MARKUP]
  const cell = (label) => ({ skill_name: `shop [${label}]`, label, labels, run_id: 'one' })
  storeRun(project.path('out'), { easy: trials('P'), hard: trials('FFFFFF') }, cell('small'))
  const paid = passing('a refund', { cost: 0.5 })
  storeRun(project.path('out'), { easy: [paid], hard: Array(6).fill(paid) }, cell(MARKUP))
  const { page, problems } = await openWritten(project, ['report', 'out'])
  const rows = await page.getByRole('table', { name: 'Matrix of shop' }).locator('tbody tr').allInnerTexts()
  expect(rows[0]).toBe('small\t50%\t2.4 s\t1,000\tunknown\tthe reference')
  expect(rows[1]).toMatch(/\t100%\t2\.4 s\t1,000\t\$0\.50\tBetter \+\d+ points\s+Statistics\s*$/)
  expect(await page.locator('.matrix td details').first().textContent()).toMatch(/95% interval .*p = 0\.002/)
  const cases = page.getByRole('table', { name: 'Cases of shop' })
  expect(await cases.locator('th').allTextContents()).toEqual(['Case', ...labels])
  await cases.getByRole('link', { name: 'PASS 6/6' }).click()
  expect(await page.locator('.case[open] .step.agent pre').textContent()).toBe('a refund')
  expect([await names(page), await page.locator('img').count(), problems]).toEqual([['easy', 'hard'], 0, []])
})
