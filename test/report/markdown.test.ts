import MarkdownIt from 'markdown-it'
import { expect, test } from 'vitest'
import { renderMarkdown } from '../../src/report/markdown.js'
import { fenced, inline, prose, tableRow } from '../../src/report/markdown-text.js'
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
  expect(markdown).toContain('- the reply should contain `"refund"`')
})

test('an incomplete run is not green', () => {
  expect(renderMarkdown(open({ a: 'P' }, { complete: false }))[0]).toMatch(
    /^## ❌ .* failed: some results are missing\n\n- ❌ the run is incomplete/,
  )
})

test('2,000 failures and a reply of 1 MiB fit a comment', () => {
  const rows = many(2000, (index) =>
    row(`例-${index}`, 'F', { response: '長'.repeat(index ? 500 : 2 ** 20) }),
  )
  const [markdown] = renderMarkdown(open(rows))
  expect(Buffer.byteLength(markdown)).toBeLessThan(65_536)
  expect(markdown).toMatch(
    /2,000 failed[\s\S]*should contain[\s\S]*more failures, left out[\s\S]*more cases, left out/,
  )
})

test('a sentence keeps its plain words plain, and sets all that could link, mention or be markup as code', () => {
  expect(prose('--gate: it fell in 1 case: over-limit (6/6 → 0/6: it should say "no, thanks")')).toBe(
    '`--gate`: it fell in 1 case: `over-limit` (6/6 → 0/6: it should say `"no, thanks"`)',
  )
  const active = String.raw`@name #12 GH-12 a/b#1 defaced 1234567 www. www.a.io https://a.io a@b.io :tada: <b> *a* _a_ [a](b) ![a](b) $x$ &amp; ~a~ \ |`
  for (const word of [...active.split(' '), '`a', '"a `` @b"']) {
    const html = new MarkdownIt({ html: true, linkify: true }).renderInline(prose(`see (${word} now`))
    expect(html.replace(/<code>.*?<\/code>/g, ''), word).toMatch(/^see \([).:;]* now$/)
  }
})

test('a comment gives the decision, then what went wrong, and folds the tables away', () => {
  const name = 'expect.rules: tool_not_called {"name":"refund"}'
  const held = { text: 'expect.rules: tool_called {"name":"get_order"}', trials: 'PPPPPP' }
  const own = [
    { text: name, trials: 'FFFFFFF', failure: 'the agent should not call refund' },
    { ...held, trials: 'PPPPPPP' },
  ]
  const rows = [
    row('limit', 'FFFFFFF', { screening: 1, checks: own }),
    row('limit', 'PPPPPP', {
      configuration: 'without_skill',
      checks: [{ text: name, trials: 'PPPPPP' }, held],
    }),
  ]
  const [markdown] = renderMarkdown(open(rows, { against: 'main', fail_on_decline: true }))
  const [inSight] = markdown.split('<details>')

  expect(inSight).toMatch(
    /^## ❌ `\w+` failed: it does worse than at `main`\n\n- ❌ `--fail-on-decline`: a fall stands out from chance in 1 case: limit/,
  )
  expect(inSight).toMatch(/What went wrong[\s\S]*FAIL 0\/1 at first, then 0\/6\. At `main`: PASS 6\/6\./)
  expect(markdown).not.toMatch(/0\/7|Moved/)
  expect(markdown).toContain('| the agent should not call refund | `limit` | 6/6 | 0/6 | holds less often |')
  expect(markdown).toContain('| tool called: name `"get_order"` | `limit` | 6/6 | 6/6 |')
})
