import { expect, test } from 'vitest'
import { fitTexts, sizeOfTexts } from '../../../src/report/html/attempt-view.js'
import { fairShare } from '../../../src/report/html/room.js'
import { many } from '../../support/results.js'

test('small claims are met whole, and the rest share what is left by weight', () => {
  const claims = [
    { size: 10, weight: 1 },
    { size: 1000, weight: 1 },
    { size: 1000, weight: 4 },
  ]
  expect([fairShare(claims, 2010), fairShare(claims, 510)]).toEqual([Number.POSITIVE_INFINITY, 100])
})

test('a trial that is too large keeps its failed check and both ends of its conversation, and marks each cut', () => {
  const texts = {
    problem: [],
    checks: many(500, (index) => ({
      state: index === 400 ? 'FAIL' : 'PASS',
      label: `c${index}`,
      text: 'held',
    })),
    steps: many(5000, (index) => ({ kind: 'result', label: `s${index}`, text: 'x'.repeat(300) })),
    files: many(5000, (index) => ({ text: `outputs/${index}.txt` })),
  }
  const fitted = fitTexts(texts, 15_000)
  const { checks, steps, files } = fitted
  expect(sizeOfTexts(fitted)).toBeLessThan(18_000)
  expect([checks[0].label, steps[0].label, steps.at(-1).label]).toEqual(['c400', 's0', 's4999'])
  for (const items of [checks, steps, files])
    expect(items).toContainEqual(
      expect.objectContaining({ text: expect.stringMatching(/s not shown$/), isCut: true }),
    )
})
