import { expect, test } from 'vitest'
import { renderMarkdown } from '../../src/report/markdown.js'
import { fenced, inline, tableRow } from '../../src/report/markdown-text.js'
import { readResultFile, resultsOf } from '../../src/results/store/result-file.js'
import { createProject } from '../support/project.js'
import { many, resultFile, row } from '../support/results.js'

const open = (rows, header) =>
  resultsOf(readResultFile(createProject({ 'result.json': resultFile(rows, header) }).root))

test('text cannot leave its span, its fence or its cell', () => {
  expect(inline('a `b`\n<img> @name')).toBe('`` a `b` <img> @name ``')
  expect(fenced('```\n</details>\u001b[31m')).toBe('````text\n```\n</details>\n````')
  expect(tableRow([inline('a | b \\| c')])).toBe('| `a \\| b \\\\\\| c` |')
})

test('shows failures first, with trials and replays marked', () => {
  const [markdown] = renderMarkdown(open([row('fine', 'P', { replayed: true }), row('shaky', 'PFPEP')]))
  expect(markdown).toContain('1 flaky · 1 replayed')
  expect(markdown.match(/^\| `.*/gm)).toEqual([
    '| `shaky` | ❌ FAIL 3/5, 1 error, flaky | 75% of the verdicts are PASS (95% interval 30% to 95%), pass@3 100%, pass^3 25% | 1.0 s | 100 |',
    '| `fine` | ✅ PASS, replayed |  | 1.0 s | 100 |',
  ])
  expect(markdown).toContain('- `the reply should contain "refund"`')
})

test('an incomplete run is not green', () => {
  expect(renderMarkdown(open({ a: 'P' }, { complete: false }))[0]).toMatch(
    /^## ❌.*\n\n- ❌ `the run is incomplete/,
  )
})

test('2,000 failures and a reply of 1 MiB fit a comment', () => {
  const rows = many(2000, (index) =>
    row(`例-${index}`, 'F', { response: '長'.repeat(index ? 500 : 2 ** 20) }),
  )
  const [markdown] = renderMarkdown(open(rows))
  expect(Buffer.byteLength(markdown)).toBeLessThan(65_536)
  expect(markdown).toMatch(
    /2,000 failed[\s\S]*more cases, left out[\s\S]*should contain[\s\S]*more failures, left out/,
  )
})
