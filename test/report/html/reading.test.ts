// Reading a run's page: its addresses, replies, counts, search, and the way from case to case.
import { pathToFileURL } from 'node:url'
import { expect, test } from 'vitest'
import { openPage } from '../../support/browser.js'
import { chatEngine, completion, lastMessage, PNG, verdicts } from '../../support/models.js'
import { createProject } from '../../support/project.js'
import { many } from '../../support/results.js'
import { serve } from '../../support/server.js'
import { call, caseLine, failing, names, openWritten, passing, storeRun, trials } from './stored.js'

const PHONE = { viewport: { width: 390, height: 700 } }

function openStored(cases, header, options, files = {}) {
  const project = createProject()
  const folder = storeRun(project.path('out'), cases, header)
  for (const [name, content] of Object.entries(files)) project.write({ [`${folder}/${name}`]: content })
  return openWritten(project, ['report', folder], options)
}

const openCase = (page) => page.locator('.case[open] .name > b').allTextContents()

test('every address opens its case, whatever the filter and the search', async () => {
  const { page, url, problems } = await openStored({ a: trials('F'), b: trials('P'), c: trials('P') })
  for (const [view, id] of [
    ['filter=Noted', 'a'],
    ['filter=Noted', 'b'],
    ['filter=Failed', 'c'],
    ['q=absent', 'b'],
  ]) {
    await page.goto(`${url}#${view}&case=${id}`)
    await expect.poll(() => openCase(page)).toEqual([id])
    await page.reload()
    expect(await openCase(page)).toEqual([id])
  }
  expect(problems).toEqual([])
})

test('all that was graded can be read without Source', async () => {
  const texts = [
    '<order id="7"> <!-- hidden --> &amp; &#65; <https://a.example>',
    String.raw`C:\_temp\*.txt __init__.py 2*3*4 ~~old~~`,
    '[here](https://a.example/x "a title") ![alt](x.png)',
    '# of items',
  ]
  const { page } = await openStored({
    marks: [passing([...texts, '```sql -- note\nselect 1\n```', '1. one\n1. two\n\n+ added'].join('\n\n'))],
    table: [passing('| a |\n|---|\n| 1 | surplus |')],
  })
  await caseLine(page, 'marks').click()
  const shown = await page.locator('.markdown').innerText()
  for (const text of [...texts, 'sql -- note']) expect(shown).toContain(text)
  const markers = (items) => items.map((item) => getComputedStyle(item, '::marker').content)
  expect(await page.locator('.markdown li').evaluateAll(markers)).toEqual(['"1. "', '"1. "', '"+ "'])
  await caseLine(page, 'table').click()
  expect(await page.locator('.step.agent').innerText()).toContain('| 1 | surplus |')
})

test('known failures have one count, unreported tokens are unknown, and the side at a ref has its label', async () => {
  const usage = { input_tokens: 0, output_tokens: 0 }
  const marked = (trial) => ({
    own: [{ ...trial, usage }],
    baseline: [failing('no', { usage })],
    known_failure: 'later',
  })
  const cases = { fails: marked(failing()), passes: marked(passing()), breaks: marked({ error: 'boom' }) }
  const { page, file } = await openStored(cases, { against: 'main' })
  expect(await page.title()).toContain('1 known failure')
  expect(await page.locator('.tiles').innerText()).toMatch(
    /1 known failure[\s\S]*Tokens per attempt\s+unknown/,
  )
  expect(await page.locator('button[name="Known failures"] .total').innerText()).toBe('1')
  expect(await page.getByText('known failure', { exact: true }).count()).toBe(1)

  await caseLine(page, 'fails').click()
  const project = createProject()
  await project.evalcase([
    'report',
    file.replace('report.html', ''),
    '--format',
    'markdown',
    '--output-dir',
    'r',
  ])
  for (const text of [await page.locator('main').innerText(), project.read('r/report.md')]) {
    expect(text).toMatch(/At `?main/)
    expect(text).not.toMatch(/\b0 tokens|without.(the )?skill/i)
  }
})

test("search finds the text of files, and none of the page's own words", async () => {
  const artifacts = ['outputs/ledger.csv', 'outputs/huge.log', 'outputs/image.png']
  const { page, problems } = await openStored(
    {
      kept: [passing('ok', { artifacts })],
      shaky: { own: [passing(), failing('no', { calls: [call('lookup', {})] })], known_failure: 'later' },
    },
    {},
    {},
    {
      'kept/with_skill/outputs/ledger.csv': 'id,animal\n1,<b>zebra</b>',
      'kept/with_skill/outputs/huge.log': 'x'.repeat(2 ** 20 + 1),
      'kept/with_skill/outputs/image.png': Buffer.from([0x89, 0xff, 0]),
    },
  )
  const found = async (query) => {
    await page.getByRole('searchbox').fill(query)
    return names(page)
  }
  const labels = [
    'pass',
    'fail',
    'flaky',
    'known',
    'agent',
    'user',
    'call',
    'result',
    'tokens',
    'attempt.json',
    'interval',
  ]
  for (const label of labels) expect(await found(label), label).toEqual([])
  for (const query of ['lookup', 'later']) expect(await found(query)).toEqual(['shaky'])
  expect(await found('zebra')).toEqual(['kept'])
  await caseLine(page, 'kept').click()
  expect(await page.locator('.files').innerText()).toMatch(
    /1,<b>zebra<\/b>\s+\S+huge\.log \(too large.*\s+\S+png$/,
  )
  expect(problems).toEqual([])
})

test('in the middle of a long reply on a phone, the next case and the list are on the screen', async () => {
  const long = [failing('a line\n'.repeat(400))]
  const cases = Object.fromEntries(many(201, (index) => [[`c${index}`, index > 198 ? long : trials('F')]]))
  const { page, url, problems } = await openStored(cases, {}, PHONE)
  const isOnScreen = async (locator) => {
    const { y, height } = await locator.boundingBox()
    return y > -1 && y + height < PHONE.viewport.height + 1
  }
  const press = async (name) => {
    await page.evaluate('scrollBy(0, 2000)')
    expect(await isOnScreen(page.getByRole('button', { name }))).toBe(true)
    await page.getByRole('button', { name }).click()
  }
  await page.goto(`${url}#case=c199`)
  await expect.poll(() => openCase(page)).toEqual(['c199'])
  await press('Next')
  expect([await openCase(page), await isOnScreen(caseLine(page, 'c200'))]).toEqual([['c200'], true])
  expect(await page.getByRole('button', { name: 'Next' }).isDisabled()).toBe(true)
  await press('Previous')
  await press('Back to the list')
  expect([await openCase(page), await isOnScreen(caseLine(page, 'c199')), problems]).toEqual([[], true, []])
})

test('a page shows the history and the files that were sent, in a replay too, and a judge gets them', async () => {
  const server = await serve(() => completion(verdicts(false)))
  const engine = chatEngine(server.url)
  const turns = [
    { content: 'Look.', attachments: ['a #1.png'] },
    { content: 'Sum.', attachments: ['bill.pdf'] },
  ]
  const judge = { type: 'agent_judge', engine, criteria: ['Is right'] }
  const project = createProject({
    'a #1.png': PNG,
    'bill.pdf': '%PDF',
    'repo/docs/rules.md': '<b>quince</b>',
    'evals/eval.yaml': {
      name: 'demo',
      engine,
      cases: {
        files: [
          {
            id: 'a',
            input: { history: [{ role: 'system', content: 'Be terse.' }], turns },
            context: { repo_fixture: 'repo' },
            judge,
          },
        ],
      },
    },
  })
  await project.run()
  const { folder, rows, out } = await project.run(['--replay', '--format', 'html'])
  expect(rows.a, out).toMatchObject({ status: 'FAIL', replayed: true })
  expect(JSON.stringify(lastMessage(server.requests.at(-1)))).toContain('quince')
  expect(out).toMatch(/Look\.\s+\(attached: docs\/rules.md, a #1.png\)/)

  const { page, problems } = await openPage(
    `${pathToFileURL(`${folder}/report.html`)}#case=a&q=quince`,
    PHONE,
  )
  expect(await page.locator('.step:not(.agent)').allTextContents()).toEqual([
    'systemBe terse.',
    'userLook.',
    'attachmentdocs/rules.md<b>quince</b>',
    'attachmenta #1.png',
    'userSum.',
    'attachmentbill.pdf',
  ])
  await expect.poll(() => page.locator('.attachment img').evaluate((img) => img.naturalWidth)).toBe(1)
  expect(problems).toEqual([])
})
