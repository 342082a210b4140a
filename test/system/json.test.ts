import fc from 'fast-check'
import { expect, test } from 'vitest'
import { nestsDeeperThan } from '../../src/system/json.js'

const depthOf = (value) =>
  typeof value === 'object' && value !== null ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0

test('brackets, quotes and backslashes in a text do not count as nesting', () => {
  const text = fc.string({ unit: fc.constantFrom('"', '\\', '[', '{', ']', 'a') })
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      text,
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(text, tie('value'), { maxKeys: 3 }),
    ),
  }))
  fc.assert(
    fc.property(value, fc.nat(4), (data, limit) => {
      expect(nestsDeeperThan(JSON.stringify(data), limit)).toBe(depthOf(data) > limit)
    }),
    { seed: 1, numRuns: 500 },
  )
})
