// `npm run pictures` draws the README's pictures from real runs of the examples. It needs an emoji font.
import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import MarkdownIt from 'markdown-it'
import { expect, test } from 'vitest'
import { openPage } from '../support/browser.js'
import { REPOSITORY } from '../support/project.js'
import { examplesProject } from '../support/walkthrough.js'

const picture = (name) => ({ path: join(REPOSITORY, 'docs/images', name) })

const COMMENT_STYLE = `
  body { font: 14px/1.5 sans-serif; color: #1f2328; margin: 8px; padding: 0 16px; border: 1px solid #d1d9e0; border-radius: 6px }
  table { border-collapse: collapse } th, td { border: 1px solid #d1d9e0; padding: 4px 12px }
  code, pre { font-size: 12px; background: #f0f2f4; border-radius: 4px } code { padding: 2px 4px }
  details { margin: 12px 0 }`

/** The refund agent, in a repository of its own whose newest change raises the limit by a slip. */
async function slippedRun() {
  const project = examplesProject()
  const cwd = 'examples/refund-agent'
  const git = (...args) => execFileSync('git', args, { cwd: project.path(cwd) })
  project.linkPackages()
  git('init', '--quiet', '--initial-branch', 'main')
  git('add', '.')
  git('-c', 'user.name=test', '-c', 'user.email=test@example.invalid', 'commit', '-m', 'Add the agent')
  project.write({ [`${cwd}/agent.mjs`]: project.read(`${cwd}/agent.mjs`).replace('= 500', '= 5000') })
  const flags = ['--against', 'main', '--fail-on-decline', '--format', 'markdown,html']
  const { code, out } = await project.evalcase(['run', ...flags], { cwd })
  expect(code, out).toBe(1)
  return project.results(`${cwd}/.evalcase/refund-agent`)
}

test('the report and the comment', async () => {
  const { folder, read } = await slippedRun()
  const address = `${pathToFileURL(join(folder, 'report.html'))}#case=over-limit`
  const { page } = await openPage(address, { viewport: { width: 1280, height: 800 } })
  await page.screenshot(picture('report.png'))

  await page.goto('about:blank')
  await page.setViewportSize({ width: 860, height: 200 })
  const comment = new MarkdownIt({ html: true }).render(read('report.md'))
  await page.setContent(`<!doctype html><style>${COMMENT_STYLE}</style>${comment}`)
  await page.screenshot({ ...picture('comment.png'), fullPage: true })
})
