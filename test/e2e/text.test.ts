import { expect, test } from 'vitest'
import { createProject, runSuite } from '../support/project.js'
import { contains, suiteFiles } from '../support/suite.js'
import { parseXml } from '../support/xml.js'

// Put together here, or Vite would act on them in this file.
const CODE = [
  ['import', 'meta', 'env', 'X'].join('.'),
  ['import', 'meta', 'vitest'].join('.'),
  `${['vi', 'mock'].join('.')}("node:fs")`,
  `//# ${'source'}MappingURL=data:application/json;base64,e30=`,
  `// @${'vitest'}-environment jsdom`,
  `/** @${'module'}-tag undeclared */`,
  '\'"`${process.exit(3)}`\\',
  '</testcase>]]><!-- & $& %s',
  '__proto__',
]
const CONTROLS = 'a\x1b[31mb\0c\x07d\ud800e\x9bf\u202eg\uffff'
const COMMANDS =
  'first\n::error::forged\n  ::stop-commands::x\r::add-mask::e\nsee ##[error]forged ##vso[task.complete]'
const TRACE = `SyntaxError: Cannot use import statement outside a module
    at main (${import.meta.filename}:1:1)`

/** JSON is YAML, and spells any character. */
const asYaml = (data) =>
  JSON.stringify(data).replace(/[^ -~]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`)

test('names, tags and replies stay text in the module, the terminal and both JUnit reports', async () => {
  const named = (text) =>
    asYaml({ id: text, title: `is ${text}`, tags: [text], input: { prompt: text }, ...contains('absent') })
  const project = createProject(
    suiteFiles({
      name: asYaml(CODE.join(' ')),
      agent: `if (id === 'trace') console.error(${JSON.stringify(`${COMMANDS}\n${TRACE}`)})
        return id === 'trace' ? { exit_code: 1 } : id === 'commands' ? ${JSON.stringify(`##[group]\n${COMMANDS}`)} : said`,
      cases: {
        ...Object.fromEntries([...CODE, CONTROLS].map((text, index) => [`case-${index}`, named(text)])),
        commands: contains('absent'),
        trace: contains('absent'),
      },
      suite: { cases: { parallelism: 4 }, report: { formats: ['junit'] } },
    }),
  )
  const { out } = await project.evalcase([
    ...['run', 'evals/eval.yaml', '--output-dir', 'results', '--', '--reporter=verbose', '--reporter=junit'],
    ...['--reporter=json', '--outputFile.junit=out.xml', '--outputFile.json=out.json'],
  ])
  const results = project.results('results')
  const [{ assertionResults: tests }] = JSON.parse(project.read('out.json')).testResults
  const names = [...[...CODE, 'abcd\ufffdefg'].map((text) => `${text}: is ${text}`), 'commands', 'trace']

  expect(tests.map(({ title }) => title)).toEqual(names)
  expect(tests[0].ancestorTitles).toEqual([CODE.join(' ')])
  expect(
    results.result.case_results.slice(0, CODE.length).map((row) => [row.case_id, row.response, row.status]),
  ).toEqual(CODE.map((text) => [text, text, 'FAIL']))
  expect(
    parseXml(results.read('report.xml'))
      .named('testcase')
      .map(({ attributes }) => attributes.name),
  ).toEqual(names)
  expect(parseXml(project.read('out.xml')).named('testcase')).toHaveLength(names.length)
  expect(out).toContain('forged')
  expect(out).not.toMatch(/^\s*::|##(vso)?\[|[^\P{Cc}\n\t]|\u202e/mu)
  expect(out).toContain('at main (')
  expect(out).not.toMatch(/❯ .*text\.test\.ts|seems to be an ES Module/)
})

test("a case written in the eval file may speak of Vitest's own comments", async () => {
  const prompt = CODE.join('\n')
  const inline = { id: 'inline', input: { prompt }, ...contains(prompt) }
  const { code, statuses } = await runSuite({ cases: {}, suite: { cases: { files: [inline] } } })

  expect([code, statuses]).toEqual([0, { inline: 'PASS' }])
})
