// Cases and rows from .ts and .js files, and placeholders that read into a row.
import { existsSync } from 'node:fs'
import { expect, test } from 'vitest'
import { affectedCases } from '../../src/suite/depends/affected.js'
import { load, loadCase } from '../support/load.js'

// An endpoint is made of no file, so an edit touches only the cases that depend on it.
const ENGINE = 'engine: { name: a, custom: { transport: http, http: { url: "http://127.0.0.1:1" } } }\n'
const suiteOf = (files) => `${ENGINE}cases: { files: ${JSON.stringify(files)} }\n`
const env = { PATH: process.env.PATH }

test('cases and rows come from code, with its aliases, its environment and its imports', async () => {
  const { suite, errors, project } = await load(
    {
      'eval.yaml': suiteOf(['cases/*.ts', 'rows.yaml']),
      '.env': 'CITY=Oslo',
      'vitest.config.mjs':
        "export default { test: { alias: { '@lib': new URL('./lib', import.meta.url).pathname } } }",
      'lib/words.ts': "export { words } from './deep.js'",
      'lib/deep.ts': "export const words: string[] = ['a', 'b']",
      'log.json': '[{ "id": 7, "order": { "items": [{ "sku": "lamp" }] } }]',
      'cases/types.d.ts': 'export {}',
      'cases/made.ts': `import type { Case } from 'evalcase'
        import { words } from '@lib/words'
        setInterval(() => console.log('still here'), 1)
        export default async (): Promise<Case[]> => [
          ...words.map((word) => ({ skip: undefined, input: { prompt: word }, expect: { must_contain: [process.env.CITY] } })),
          { id: 'named', input: { prompt: 'c' }, expect: { must_contain: undefined } },
        ]`,
      'rows.js': "import fs from 'node:fs'\nexport default JSON.parse(fs.readFileSync('log.json', 'utf8'))",
      'rows.yaml':
        'each: rows.js\ninput: { prompt: "a {{order.items[0].sku}}" }\nexpect: { must_contain: "{{ order.items.0.sku }}" }',
    },
    { env },
  )
  expect(errors).toEqual([expect.stringMatching(/^cases\/made.ts:6:1: expect.must_contain is an empty list/)])
  expect(suite.cases.map(({ id, turns, expect }) => [id, turns?.[0].text, expect?.[0].args])).toEqual([
    ['made-1', 'a', ['Oslo']],
    ['made-2', 'b', ['Oslo']],
    ['named', undefined, undefined],
    ['rows-7', 'a lamp', ['lamp']],
  ])
  const touchedBy = async (file) => [...(await affectedCases(suite, {}, [project.path(file)])).keys()]
  expect(await touchedBy('lib/deep.ts')).toEqual(['made-1', 'made-2', 'named'])
  expect(await touchedBy('log.json')).toEqual(['rows-7'])
})

test('code that gives no list says why, and where', async () => {
  const files = {
    'throws.ts': "type A = {\n  a: 1\n}\nexport default () => { throw new Error('no database') }",
    'exits.js': "console.error('bye'); process.exit(0)",
    'named.js': 'export const cases = []',
    'regex.js': 'export default [{ expect: { must_not_contain: [/a/] } }]',
  }
  expect((await load({ 'eval.yaml': suiteOf(Object.keys(files)), ...files }, { env })).errors).toEqual([
    expect.stringMatching(/^throws.ts:4:.*no database/),
    expect.stringMatching(/^exits.js:1:.*exit code 0 before it gave its list:\s+bye/),
    expect.stringMatching(/^named.js:1:.*default export must be a list/),
    expect.stringMatching(/^regex.js:1:.*is a RegExp/),
  ])
})

test('under --environment, code is refused before it runs', async () => {
  const code = "import fs from 'node:fs'\nfs.writeFileSync('ran', '')\nexport default [{}]"
  const files = { 'eval.yaml': suiteOf(['a.js', { each: 'b.js' }]), 'a.js': code, 'b.js': code }
  const { errors, project } = await load(files, { env, options: { environment: 'sandbox' } })
  expect(errors.filter((error) => error.includes('refused under --environment sandbox'))).toHaveLength(2)
  expect(existsSync(project.path('ran'))).toBe(false)
})

test.for([
  ['[{ a: { b: 1 } }]', 'no row has c in its a'],
  ['[{ a: { c: 1 } }, { a: {} }]', 'is left empty'],
  ['rows.csv', 'cells are text'],
])('{{a.c}} with the rows %s is refused', async ([rows, error]) => {
  const yaml = `each: ${rows}\ninput: { prompt: hi }\nexpect: { must_not_contain: "{{a.c}}" }`
  expect((await loadCase(yaml, { files: { 'rows.csv': 'a\n1' } })).errors).toEqual([
    expect.stringContaining(error),
  ])
})
