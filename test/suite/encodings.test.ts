// Files as editors and other systems save them.
import { expect, test } from 'vitest'
import { CASE, EVAL, loadCase, PROMPT } from '../support/load.js'

const TEXT = 'input:\n  prompt: |\n    你好\n    café\nexpect:\n  must_contain:\n    - 退款\n'
const OTHER_ENCODINGS = {
  'UTF-16': (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  'UTF-16 with no mark': (text) => Buffer.from(text, 'utf16le'),
  'Latin-1': (text) => Buffer.from(`# café\n${text}`, 'latin1'),
}

test.for(
  Object.entries({
    'a BOM': (text) => `\ufeff${text}`,
    CRLF: (text) => text.replaceAll('\n', '\r\n'),
    CR: (text) => text.replaceAll('\n', '\r'),
    'no last line end': (text) => text.trimEnd(),
    'an end marker': (text) => `${text}...\n`,
  }),
)('%s changes nothing', async ([, save]) => {
  const { first, errors } = await loadCase(save(TEXT), { files: { 'eval.yaml': save(EVAL) } })
  expect(errors).toEqual([])
  expect(first.turns[0].text).toBe('你好\ncafé\n')
  expect(first.expect).toMatchObject([{ args: ['退款'], places: { 0: { line: 7, column: 7 } } }])
})

const RULES = `input:
  prompt: |
    all:
    \tcc a.c

    "Note:\u00a0x"
constraints:
  trials: 3
judge:
  type: rule_based
  failure:
    - output_contains:
        any: [a, "b,\u00a0c"]
        not:
          - d
    - tool_called: { name: t, times: 2, args: { n: "2" } }
`
const margins = (space, by) => RULES.replace(/^ +/gm, (margin) => margin.replaceAll(space, by))

test.for(
  Object.entries({
    'a Markdown fence': `\`\`\`yaml\n${RULES}\`\`\`\n`,
    'tabs for every indent': margins('  ', '\t'),
    'one tab': RULES.replace('  trials', '\ttrials'),
    'a tab of eight columns': RULES.replace('        not', '\tnot'),
    'no-break spaces': margins(' ', '\u00a0').replace(/([:,-]) /g, '$1\u00a0'),
    'numbers in quotes': RULES.replace(/: (\d)/g, ': "$1"'),
  }),
)('a case with %s means the same', async ([, text]) => {
  const { first, errors, warnings } = await loadCase(text)
  expect(errors).toEqual([])
  expect(warnings).toEqual([])
  expect(first).toMatchObject({ trials: 3, turns: [{ text: 'all:\n\tcc a.c\n\n"Note:\u00a0x"\n' }] })
  expect(first.judges[0].failure.map(({ args }) => args)).toEqual([
    { any: ['a', 'b,\u00a0c'], not: ['d'] },
    { name: 't', times: 2, args: { n: '2' } },
  ])
})

test.for(Object.entries(OTHER_ENCODINGS))('%s is named as the cause', async ([, save]) => {
  const message = 'is not UTF-8 text: save it as UTF-8'
  expect((await loadCase(save(CASE))).errors).toEqual([`a.yaml:1:1: the file ${message}`])
  const { errors, warnings } = await loadCase(`${PROMPT}expect: { golden_file: g.txt }`, {
    files: { 'g.txt': save('hi'), 'SKILL.md': save('---\nname: a\n---\n'), '.env': save('A=1') },
  })
  expect(errors).toEqual([`a.yaml:2:24: expect.golden_file: g.txt ${message}`])
  expect(warnings).toEqual([`SKILL.md:1:1: the file ${message}`, `.env:1:1: the file ${message}`])
})
