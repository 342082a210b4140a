import { expect, test } from 'vitest'
import { CASE, ENGINE, loadCase, loadEval } from '../support/load.js'
import { createProject } from '../support/project.js'

const MiB = 2 ** 20
const range = (length) => Array.from({ length }, (_, index) => index)
const nest = (levels, inside = '') => `${'['.repeat(levels)}${inside}${']'.repeat(levels)}`
const bomb = (wrap) =>
  `${CASE}x-0: &a0 { a: b }\n${range(40)
    .map((n) => `x-${n + 1}: &a${n + 1} ${wrap(`*a${n}, *a${n}`)}\n`)
    .join('')}`

test('each limit is a refusal that names it, in a heap of 256 MiB', async () => {
  const cases = {
    large: `${CASE}#${'x'.repeat(16 * MiB)}`,
    brackets: '['.repeat(15 * MiB),
    dashes: '- '.repeat(7 * MiB),
    dense: `${CASE}x-a: [${'a,'.repeat(7 * MiB)}]`,
    lists: bomb((aliases) => `[${aliases}]`),
    merges: bomb((aliases) => `{ <<: [${aliases}] }`),
    texts: `${CASE}x-a: &a ${'x'.repeat(MiB)}\ntags: [${'*a,'.repeat(5000)}]`,
    circle: `${CASE}x-a: &a [*a]`,
    stacked: `${CASE}x-a: &a ${nest(60)}\nx-b: ${nest(60, '*a')}`,
  }
  const project = createProject({
    'SKILL.md': '',
    'eval.yaml': `${ENGINE}cases: { files: [c/*.yaml] }`,
    ...Object.fromEntries(Object.entries(cases).map(([name, text]) => [`c/${name}.yaml`, text])),
  })
  const { code, out } = await project.evalcase(['validate'], {
    env: { NODE_OPTIONS: '--max-old-space-size=256' },
  })
  const messages = [...out.matchAll(/c\/(\w+)\.yaml:\d+:\d+: (?:error: )?(.*)/g)].map(([, name, message]) => [
    name,
    message,
  ])

  const tooDeep = 'the YAML is nested over the limit of 100 levels'
  const expands = 'aliases expand to over the limit of 100,000 values'
  expect(code).toBe(1)
  expect(Object.fromEntries(messages)).toEqual({
    large: 'the file is over the limit of 16 MiB',
    brackets: tooDeep,
    dashes: tooDeep,
    stacked: tooDeep,
    dense: 'the YAML is over the limit of 3,000,000 tokens: split the file',
    lists: expands,
    merges: expands,
    texts: expands,
    circle: 'the alias *a is inside its own anchor, so it never ends',
  })
})

test('100 levels load, and 101 do not', async () => {
  expect((await loadCase(`${CASE}x-a: ${nest(99, 'a')}`)).errors).toEqual([])
  expect((await loadCase(`${CASE}x-a: ${nest(100)}`)).errors).toEqual([
    'a.yaml:3:105: the YAML is nested over the limit of 100 levels',
  ])
})

test('more than 100,000 cases are refused before any is opened', async () => {
  expect((await loadEval(`${ENGINE}cases:\n  files: [${'gone.yaml,'.repeat(100_001)}]`)).errors).toEqual([
    'eval.yaml:5:3: the suite is over the limit of 100,000 cases',
  ])
})

test('thousands of inline cases can share an anchor', async () => {
  const shared = `x-base: &base { input: { prompt: hi }, expect: { must_contain: [${range(40)}] } }\n`
  const files = range(2500).map((id) => `{ id: ${id}, <<: *base }`)
  const { suite, errors } = await loadEval(`${shared}${ENGINE}cases: { files: [${files}] }`)
  expect(errors).toEqual([])
  expect(suite.cases).toHaveLength(2500)
})
