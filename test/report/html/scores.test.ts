import { expect, test } from 'vitest'
import { createProject } from '../../support/project.js'
import { many } from '../../support/results.js'
import { check, MARKUP, names, openWritten, pageWidth, passing, storeRun } from './stored.js'

const scored = (quality, more) =>
  passing('a reply', { checks: [{ ...check('check'), scores: { quality } }], ...more })
const answered = (label, expected) => ({
  expected_label: expected,
  own: [
    passing(label, {
      checks: [{ ...(label === expected ? check('label') : check('label', 'wrong')), label }],
    }),
  ],
})

test('a cell of the confusion matrix opens its cases, on a phone too', async () => {
  const project = createProject()
  const odd = MARKUP.toLowerCase()
  const folder = storeRun(project.path('out'), {
    hit: answered('fraud', 'fraud'),
    miss: answered(odd, 'fraud'),
    prose: answered('it may be fraud', 'fraud'),
    crash: { expected_label: 'fraud', own: [{ error: 'it crashed' }] },
    other: answered(odd, odd),
  })
  const { page, problems } = await openWritten(project, ['report', folder], {
    viewport: { width: 390, height: 700 },
  })
  await page.locator('.overview > summary').click()
  expect(await pageWidth(page)).toBe(390)
  expect(await page.getByRole('region', { name: /^Labels/ }).innerText()).toMatch(
    /accuracy 40%[\s\S]*fraud\s+4\s+100%.*\s+25%/,
  )

  for (const [given, id] of [
    [odd, 'miss'],
    ['(another answer)', 'prose'],
    ['(no answer)', 'crash'],
  ]) {
    await page.getByTitle(`Expected fraud, answered ${given}`).click()
    await expect.poll(() => names(page)).toEqual([id])
  }
  await page.reload()
  expect(await page.locator('#filters [aria-pressed=true]').innerText()).toBe('fraud → (no answer) 1')
  await page.getByRole('button', { name: /^All/ }).click()
  expect([await names(page), problems]).toEqual([['hit', 'miss', 'prose', 'crash', 'other'], []])
})

test("a baseline, the trend and a comparison show a score's change with its interval, and the checks", async () => {
  const project = createProject()
  const store = (own) =>
    storeRun(
      project.path('out'),
      Object.fromEntries(
        many(8, (at) => [[`c${at}`, { own: [scored(own + (at % 2) / 10)], baseline: [scored(0.5)] }]]),
      ),
    )
  const [first, second] = [store(0.5), store(0.8)]
  const { page } = await openWritten(project, ['report', second, '--format', 'html,markdown'])

  expect(await page.getByRole('region', { name: /^Figures/ }).innerText()).toMatch(
    /quality\s+0\.5\s+0\.85\s+\+0\.35\s+\+0\.305 to \+0\.395, stands out/,
  )
  expect(await page.getByRole('region', { name: 'By check' }).innerText()).toMatch(
    /8\/8\s+8\/8\s+holds on both sides/,
  )
  expect(await page.locator('figure', { hasText: 'quality' }).innerText()).toContain(
    'Since iteration 1: +0.3 (+0.3 to +0.3)',
  )
  expect(project.read(`${second}/report.md`)).toMatch(/\| `quality` \| 0\.5 \| 0\.85 \|[\s\S]*### By check/)
  const { comparisons } = JSON.parse(
    (await project.evalcase(['compare', first, second, '--format', 'json'])).stdout,
  )
  expect(comparisons[0].figures.quality).toMatchObject({ after: expect.closeTo(0.85), moved: true })
  expect(comparisons[0].by_check).toMatchObject([{ text: 'check', finding: 'always_holds' }])
})

test('a matrix plots pass rate against cost, and has the figures and the checks by label', async () => {
  const project = createProject()
  const labels = ['small', 'large']
  for (const [label, quality, cost] of [
    ['small', 0.5, 0.01],
    ['large', 0.75, 0.2],
  ])
    storeRun(
      project.path('out'),
      { a: [scored(quality, { cost })] },
      { skill_name: `shop [${label}]`, label, labels },
    )
  const { page } = await openWritten(project, ['report', 'out', '--format', 'html,markdown'])

  expect(await page.locator('svg.plot').getAttribute('aria-label')).toBe(
    'Pass rate against cost per attempt. small: 100%, $0.01; large: 100%, $0.20',
  )
  expect(project.read('out/report.md')).toMatch(/\| `quality` \| 0\.5 \| 0\.75, \+0\.25 \|[\s\S]*By check/)
})
