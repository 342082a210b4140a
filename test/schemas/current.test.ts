import { expect, test } from 'vitest'
import { SCHEMAS } from './generate.js'

function undescribedKeys(schema) {
  if (typeof schema !== 'object' || schema === null) return []
  const own = Object.entries(schema.properties ?? {}).filter(([, entry]) => !entry.description)
  return [...own.map(([key]) => key), ...Object.values(schema).flatMap(undescribedKeys)]
}

test.for(['eval', 'case'])(
  '%s.schema.json is current (update it with npm test -- test/schemas -u)',
  async (name) => {
    const text = `${JSON.stringify(SCHEMAS[name], null, 2)}\n`
    await expect(text).toMatchFileSnapshot(`../../schemas/${name}.schema.json`)
  },
)

test('every key has a description', () => {
  expect(undescribedKeys(SCHEMAS)).toEqual([])
})
