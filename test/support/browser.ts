// Chromium for the length of a test. `CHROMIUM` names it when it is not on the PATH.
import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { chromium } from 'playwright-core'
import { onTestFinished } from 'vitest'

const NAMES = ['chromium', 'chromium-browser', 'google-chrome']
const OFFLINE_FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
]

export function launchBrowser() {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) =>
    NAMES.map((name) => join(folder, name)),
  )
  const executablePath = process.env.CHROMIUM ?? onPath.find((file) => existsSync(file))
  if (!executablePath) throw new Error('this test needs Chromium: put it on the PATH, or name it in CHROMIUM')
  return chromium.launch({ executablePath, args: OFFLINE_FLAGS })
}

/**
 * Opens `url` in a new browser, with Playwright's page options (`viewport`, `colorScheme`). `problems` collects uncaught
 * errors, console errors and dialogs, and `requests` every URL that the page asks for.
 */
export async function openPage(url, options = {}) {
  const browser = await launchBrowser()
  onTestFinished(() => browser.close())
  const page = await (await browser.newContext(options)).newPage()
  const [problems, requests] = [[], []]
  page.setDefaultTimeout(60_000)
  page.on('pageerror', (error) => problems.push(error.message))
  page.on('console', (message) => message.type() === 'error' && problems.push(message.text()))
  page.on('dialog', (dialog) => {
    problems.push(`dialog: ${dialog.message()}`)
    return dialog.dismiss()
  })
  page.on('request', (request) => requests.push(request.url()))
  await page.goto(url)
  return { page, problems, requests }
}

/** The page hears of its new size only with the next frame, and then folds its summaries. */
export async function resize(page, size) {
  await page.setViewportSize(size)
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))))
}
