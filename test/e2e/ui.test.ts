import { once } from 'node:events'
import { readFile } from 'node:fs/promises'
import { createServer } from 'node:http'
import { extname, join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { launchBrowser } from '../support/browser.js'
import { createProject, waitFor } from '../support/project.js'
import { contains, STATEFUL, suiteFiles, turns } from '../support/suite.js'
import { watch } from '../support/watch.js'

const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css', '.svg': 'image/svg+xml' }

function refundSuite() {
  return createProject(
    suiteFiles({
      custom: STATEFUL,
      agent: `const transcript = [{ role: 'tool_call', tool_call: { name: 'get_order', arguments: { id: '4411' } } }]
        const artifacts = { files: [{ name: 'receipt.txt', content: 'paid' }] }
        return { exit_code: 0, session_id: 's', final_message: '<b>Total</b> 920', transcript, artifacts }`,
      cases: {
        refund: {
          ...turns(
            { content: 'Look it up', capture: [{ variable: 'total', pattern: '(\\d+)' }] },
            'Refund {{total}}',
          ),
          expect: { must_contain: ['920'], must_not_contain: ['sorry'] },
        },
      },
    }),
  )
}

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return server.address().port
}

async function serveFolder(folder) {
  const server = createServer(async ({ url }, response) => {
    const path = url === '/' ? '/index.html' : decodeURIComponent(url)
    const content = await readFile(join(folder, path)).catch(() => undefined)
    response
      .writeHead(content ? 200 : 404, { 'content-type': TYPES[extname(path)] ?? 'application/octet-stream' })
      .end(content)
  })
  onTestFinished(() => server.close().closeAllConnections())
  return `http://127.0.0.1:${await listen(server)}/`
}

async function openPage(url) {
  const browser = await launchBrowser()
  onTestFinished(() => browser.close())
  const page = await browser.newPage({ viewport: { width: 1300, height: 900 } })
  page.setDefaultTimeout(60_000)
  // The page asks for web fonts, and a test stays on this machine.
  await page.route(
    (address) => !address.hostname.match(/^(127\.0\.0\.1|localhost)$/),
    (route) => route.abort(),
  )
  await page.goto(url)
  return page
}

async function expectCaseShown(url) {
  const page = await openPage(url)
  await page.getByText('refund', { exact: true }).first().click()
  await page.getByText('captured total=920').first().waitFor()
  const text = await page.locator('body').innerText()
  for (const shown of [
    'turn 1',
    'turn 2',
    'user: Refund 920 → tool: get_order {"id":"4411"} → agent: <b>Total</b> 920',
    '(expect.must_not_contain)',
    'receipt.txt',
  ]) {
    expect(text).toContain(shown)
  }
  return page
}

test('the UI shows each turn, its tool calls and captures, the checks and the artifacts', async () => {
  const project = refundSuite()
  const { output } = project.startEvalcase(['run', '--ui', '--', '--open=false'])
  await waitFor(() => expect(output()).toContain('Waiting for file changes'))
  const page = await expectCaseShown(/http:\/\/\S+/.exec(output())[0])

  const link = new URL(await page.locator('a[download]').first().getAttribute('href'), page.url())
  expect(await (await page.request.get(link.href)).text()).toBe('paid')
  expect(project.calls()).toHaveLength(2)
})

test('the html reporter shows the same, also with no Node project', async () => {
  const project = refundSuite()
  const { code, out } = await project.run(['--reporter', 'html'])
  expect(code, out).toBe(0)
  await expectCaseShown(await serveFolder(project.path(/--outDir (\S+)/.exec(out)[1])))
})

test('in the UI a case that is not run again keeps its verdict, after a save and after a rerun of another', async () => {
  const project = createProject(
    suiteFiles({ cases: { mended: contains('bye'), broken: contains('farewell'), fine: contains('hi') } }),
  )
  const { after, output } = await watch(project, project.startEvalcase(['run', '--ui', '--', '--open=false']))
  const page = await openPage(/http:\/\/\S+/.exec(output())[0])
  const rowOf = (id) => page.getByTestId('explorer-item').filter({ hasText: id })
  const expectStillRed = async () => {
    await page.getByText('broken', { exact: true }).first().click()
    await page.getByText('from an earlier run').first().waitFor()
    await page.getByText('should contain "farewell"').first().waitFor()
    // An icon is an attribute in Vitest 4, and a class in 5.
    for (const [id, icon] of Object.entries({ mended: 'checkmark', broken: 'close', fine: 'checkmark' }))
      await rowOf(id).locator(`[i-carbon\\:${icon}], .i-carbon\\:${icon}`).waitFor()
  }

  const saved = await after({ 'evals/cases/mended.yaml': { input: { prompt: 'bye' }, ...contains('bye') } })
  expect(saved.called).toEqual(['mended'])
  await expectStillRed()

  await rowOf('fine').hover()
  const rerun = await after(() => rowOf('fine').getByTestId('btn-run-test').click())
  expect(rerun.called).toEqual(['fine'])
  expect(rerun.out).toMatch(/Tests +1 failed \| 2 passed/)
  expect(project.results().statuses).toEqual({ fine: 'PASS' })
  await expectStillRed()
})
