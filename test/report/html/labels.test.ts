import fs from 'node:fs'
import { pathToFileURL } from 'node:url'
import { expect, test } from 'vitest'
import { openPage } from '../../support/browser.js'
import { chatEngine, completion, lastMessage, verdicts } from '../../support/models.js'
import { runSuite } from '../../support/project.js'
import { serve } from '../../support/server.js'
import { contains } from '../../support/suite.js'

const REPLY = 'Refunded "4411".\n</script>\u202e é'

test("a reader marks the judge's verdicts, and calibrate reads the saved marks", async () => {
  const server = await serve((request) =>
    completion(lastMessage(request).includes('Is brief') ? verdicts(true, false) : verdicts(true)),
  )
  const judge = (...criteria) => ({ type: 'agent_judge', engine: chatEngine(server.url), criteria })
  const { project, folder } = await runSuite({
    flags: ['--format', 'html'],
    agent: `return { exit_code: 0, final_message: ${JSON.stringify(REPLY)}, retrieved: ['the-policy'], transcript: [{ role: 'tool_call', tool_call: { name: 'issue_refund' } }] }`,
    cases: {
      refund: {
        ...contains('4411'),
        judge: judge('Looks the order up first', { name: 'brief', text: 'Is brief' }),
      },
      list: { judges: ['first', 'second'].map((id) => ({ id, ...judge(`Is the ${id} rule kept`) })) },
    },
  })
  const { page, problems } = await openPage(pathToFileURL(`${folder}/report.html`).href)
  const open = (id) => page.locator('.case summary', { has: page.getByText(id, { exact: true }) }).click()
  const mark = (text, name) =>
    page.locator('.checks > li', { hasText: text }).last().getByRole('button', { name })
  const save = page.getByRole('button', { name: /Save labels/ })

  await open('refund')
  expect([await save.isVisible(), await page.locator('.labelling').count()]).toEqual([false, 2])
  await mark('Looks the order up', 'Wrong').click()
  await mark('Is brief', 'Wrong').click()
  await mark('Is brief', 'Right').click()
  await page.reload()
  expect(await mark('Is brief', 'Right').getAttribute('aria-pressed')).toBe('true')
  await open('list')
  await mark('first rule', 'Right').dblclick()
  await mark('second rule', 'Right').click()
  const [download] = await Promise.all([page.waitForEvent('download'), save.click()])
  await download.saveAs(project.path(download.suggestedFilename()))
  const rows = fs
    .readFileSync(project.path('labels.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
  const { out } = await project.evalcase(['calibrate', '--labels', 'labels.jsonl', '--format', 'json'])

  expect(rows.map(({ case_id, criterion, passed, reply }) => [case_id, criterion, passed, reply])).toEqual([
    ['list', '2', true, REPLY],
    ['refund', '1', false, REPLY],
    ['refund', 'brief', false, REPLY],
  ])
  expect(JSON.parse(out)).toMatchObject({ n: 3, false_passes: 1, false_fails: 0, errors: 0 })
  expect(lastMessage(server.requests.at(-1))).toMatch(/issue_refund.*the-policy/s)
  expect(problems).toEqual([])
})
