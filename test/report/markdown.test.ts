import { expect, test } from 'vitest'
import { renderFeedback } from '../../src/report/feedback.js'
import { renderMarkdown } from '../../src/report/markdown.js'
import { fenced, inline, tableRow } from '../../src/report/markdown-text.js'
import { readResultFile, resultsOf } from '../../src/results/result-file.js'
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
    '| `shaky` | ❌ FAIL 3/5, 1 error, flaky | pass rate 75% (95% interval 30% to 95%), pass@3 100%, pass^3 25% | 1.0 s | 100 |',
    '| `fine` | ✅ PASS, replayed |  | 1.0 s | 100 |',
  ])
  expect(markdown).toContain('- `the reply should contain "refund"`')
})

test('an incomplete run is not green', () => {
  expect(renderMarkdown(open({ a: 'P' }, { complete: false }))[0]).toMatch(
    /^## ❌.*\n\n\*\*This run is incomplete/,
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

test('feedback has the failed, flaky and noted cases, and groups their causes', () => {
  const rows = [
    row('a', 'F', { evidence_text: 'the reply should contain "x (y)" (found "X (y)")' }),
    row('b', 'F', { evidence_text: 'the reply should contain "x (y)"' }),
    row('c', 'F', { evidence_text: 'the reply should contain "x (z)"' }),
    row('flaky', 'PF', { status: 'PASS' }),
    ...['noted', 'quiet'].map((id) => row(id, 'P')),
    ...['e1', 'e2'].map((id) => row(id, 'E')),
  ]
  const notes = Object.entries({ noted: 'Too curt.', quiet: ' ', gone: 'Keep this.' }).map(([id, note]) => ({
    case_id: id,
    note,
  }))
  const text = renderFeedback(open(rows), { notes, start_time: 'earlier' }).join('')
  expect([...text.matchAll(/^### `(.*)`/gm)].map(([, id]) => id)).toEqual([
    'a',
    'b',
    'c',
    'flaky',
    'noted',
    'e1',
    'e2',
  ])
  expect(text.match(/^- .* cases: .*/gm)).toEqual([
    '- Failed check `the reply should contain "x (y)"`, in 2 cases: `a`, `b`',
    '- Error `the agent crashed`, in 2 cases: `e1`, `e2`',
  ])
  for (const part of ['task of a', 'reply to a', 'Too curt.', 'Keep this.', 'written on another run'])
    expect(text).toContain(part)
})

test('a criterion or a script is one cause, whatever was said of each reply', () => {
  const failing = (id, text, evidence) =>
    row(id, 'F', { grading: { status: 'FAIL', assertion_results: [{ text, passed: false, evidence }] } })
  const rows = ['a', 'b'].flatMap((id) => [
    failing(
      `judged-${id}`,
      'Is brief (one line)',
      `the judge found this unmet: Is brief (one line) (said ${id}; 0 of 1)`,
    ),
    failing(`scripted-${id}`, 'script', `check.sh should exit with 0, and exited with 1:\nsaw ${id}`),
  ])
  expect(
    renderFeedback(open(rows), { notes: [] })
      .join('')
      .match(/(?<=^- Failed check `).*(?=`, in 2 cases)/gm),
  ).toEqual([
    'the judge found this unmet: Is brief (one line)',
    'check.sh should exit with 0, and exited with 1',
  ])
})
