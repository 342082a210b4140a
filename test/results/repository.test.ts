import fs from 'node:fs'
import { expect, test } from 'vitest'
import { comparisonMarkdown, comparisonText } from '../../src/report/comparison-text.js'
import { renderRepositoryJunit } from '../../src/report/junit.js'
import { renderRepositoryMarkdown } from '../../src/report/markdown-repository.js'
import { matrixText } from '../../src/report/matrix.js'
import { compareSources } from '../../src/results/compare/compare.js'
import { expectSuites } from '../../src/results/repository/expected.js'
import { entryOf, repositoryOf } from '../../src/results/repository/repository.js'
import { readNewestRun, readNewestTwo, readSource } from '../../src/results/repository/source.js'
import { createIteration, findSuiteFolder } from '../../src/results/store/run-folder.js'
import { createProject, REPOSITORY } from '../support/project.js'
import { many, resultFile, row } from '../support/results.js'
import { parseXml } from '../support/xml.js'

const day = (number) => `2020-01-0${number}T00:00:00.000Z`
const keyOf = (name, more) => ({
  skill_name: name,
  eval_file: `${name}/evals/eval.yaml`,
  project: '',
  ...more,
})
const outputIn = (project, name = 'out') => ({ folder: project.path(name), direct: false, isDefault: false })

function store(output, key, rows, header) {
  const folder = createIteration(output, key)
  fs.writeFileSync(
    `${folder}/result.json`,
    JSON.stringify(resultFile(rows, { ...key, start_time: day(1), ...header })),
  )
  return folder
}

const open = (path) => repositoryOf(readSource(path).suites.map(entryOf))
const verdicts = ({ suites }) =>
  suites.map(({ skill_name, decision, problem }) => [skill_name, problem ?? decision.passed])
const compare = (before, after, gates) =>
  compareSources(
    { ...readSource(before.folder), label: 'main' },
    [{ ...readSource(after.folder), label: 'pr' }],
    gates,
  )

test('suites that share a name get the same folders in any order, and a folder that exists stays in use', () => {
  const [en, zh] = ['en', 'zh'].map((name) => keyOf(name, { skill_name: 'same' }))
  const folders = (order) => {
    const output = { ...outputIn(createProject()), nameIsShared: true }
    for (const key of order) createIteration(output, key)
    return [en, zh].map((key) => findSuiteFolder(output, key).slice(output.folder.length))
  }
  expect(folders([en, zh])).toEqual(folders([zh]))
  expect(new Set(folders([zh, en])).size).toBe(2)

  const output = outputIn(createProject())
  createIteration(output, en)
  expect(findSuiteFolder({ ...output, nameIsShared: true }, en)).toBe(`${output.folder}/same`)
})

test("an output folder is each suite's newest run, among them the release's and skill-up's", () => {
  const output = outputIn(createProject())
  store(output, keyOf('a'), { x: 'F' })
  store(output, keyOf('a'), { x: 'P' })
  fs.cpSync(`${REPOSITORY}/fixtures/stored-run/version-1`, `${output.folder}/old/iteration-1`, {
    recursive: true,
  })
  fs.cpSync(`${REPOSITORY}/fixtures/skill-up-result`, `${output.folder}/other/iteration-3`, {
    recursive: true,
  })
  const repository = open(output.folder)
  const { named } = parseXml([...renderRepositoryJunit(repository)].join(''))

  expect(repository).toMatchObject({
    decision: { passed: false },
    counts: { PASS: 3, FAIL: 2, ERROR: 2, SKIP: 1 },
  })
  expect(named('testsuites')[0].attributes).toMatchObject({ tests: '8', failures: '2', errors: '2' })
  expect(named('testsuite').map(({ attributes }) => attributes.name)).toContain('a (a/evals/eval.yaml)')
  expect(compare(output, output, { failOnRegression: true })).toMatchObject({
    passed: true,
    comparisons: { length: 3 },
  })
  expect(readSource(`${output.folder}/a`).single.file).toContain('iteration-2')
})

test.each([
  ['result.json', 'result.json is damaged', 4],
  ['run.json', 'run.json is damaged', 4],
  ['greets/with_skill/attempt.json', 'attempt.json is damaged', 4],
])('a suite with a damaged %s is reported as far as it goes', (file, problem, rows) => {
  const project = createProject()
  fs.cpSync(`${REPOSITORY}/fixtures/stored-run/version-1`, project.path('out/old/iteration-1'), {
    recursive: true,
  })
  project.write({ [`out/old/iteration-1/${file}`]: '{' })
  const repository = open(project.path('out'))

  expect(repository.suites).toMatchObject([
    { decision: { passed: false }, problem: expect.stringContaining(problem) },
  ])
  expect(Object.values(repository.counts).reduce((a, b) => a + b)).toBe(rows)
  expect(renderRepositoryMarkdown(repository)[0].replaceAll('`', '')).toContain(problem)
})

test('an older green iteration is never taken for a suite that could not load, never began or lost its files', () => {
  const project = createProject()
  const [main, pr] = [outputIn(project, 'main'), outputIn(project, 'pr')]
  const keys = ['emptied', 'fine', 'late', 'refused'].map((name) => keyOf(name))
  for (const output of [main, pr]) for (const key of keys) store(output, key, { x: 'P' })
  const [emptied, fine, , refused] = keys
  for (const key of keys)
    expectSuites(pr, {
      ...key,
      suites: [key],
      since: day(2),
      run_id: 'r',
      refused: key === refused ? 'bad key' : undefined,
    })
  store(pr, fine, { x: 'P' }, { start_time: day(2), run_id: 'r' })
  createIteration(pr, emptied)
  const repository = open(pr.folder)

  expect(verdicts(repository)).toEqual([
    ['emptied', expect.stringContaining('left no results')],
    ['fine', true],
    ['late', expect.stringContaining('left no results')],
    ['refused', 'it could not run: bad key'],
  ])
  expect(renderRepositoryMarkdown(repository)[0]).toMatch(/^## ❌.*\n\n\*\*The results of 3 suites/)
  expect(parseXml([...renderRepositoryJunit(repository)].join('')).named('error')).toHaveLength(3)
  expect([compare(main, pr).passed, compare(pr, main).passed]).toEqual([false, false])
  expect(readNewestRun(pr.folder).suites).toHaveLength(4)
  expect(() => readSource(`${pr.folder}/refused`)).toThrow('it could not run: bad key')

  store(pr, refused, { x: 'P' }, { start_time: '2999-01-01T00:00:00.000Z' })
  expect(verdicts(open(pr.folder)).at(-1)).toEqual(['refused', true])
})

test("a suite's earlier name drops out, but another project's file of the same path stays", () => {
  const output = outputIn(createProject())
  const run = (root, skill_name, outcome, number) => {
    const key = keyOf('a', { skill_name })
    expectSuites(output, { ...key, root, suites: [key], since: day(number) })
    store(output, key, { x: outcome }, { start_time: day(number) })
  }
  run('/one', 'old name', 'F', 1)
  run('/two', 'other project', 'F', 2)
  run('/one', 'new name', 'P', 3)
  expect(Object.fromEntries(verdicts(open(output.folder)))).toEqual({
    'new name': true,
    'other project': false,
  })
})

test('the newest run is the suites that ran together last, and each is compared with its run before', () => {
  const output = outputIn(createProject())
  for (const name of 'abc') store(output, keyOf(name), { x: 'P' }, { run_id: '1' })
  expect(() => readNewestTwo(output.folder)).toThrow('no earlier one')
  for (const name of 'ab') store(output, keyOf(name), { x: 'F' }, { run_id: '2', start_time: day(2) })
  const files = ({ suites }) =>
    suites.map(({ stored }) => stored.file.split('/').slice(-3, -1).join('/')).sort()

  expect(readNewestTwo(output.folder).map(files)).toEqual([
    ['a/iteration-1', 'b/iteration-1'],
    ['a/iteration-2', 'b/iteration-2'],
  ])
})

test('a resumed run is the newest whole, with the suites that only began when it was resumed', () => {
  const output = outputIn(createProject())
  store(output, keyOf('begun'), { x: 'F' }, { run_id: 'killed' })
  for (const key of [keyOf('begun'), keyOf('late')])
    expectSuites(output, { ...key, run_id: 'resumed', suites: [key] })
  store(output, keyOf('late'), { x: 'P' }, { run_id: 'resumed', start_time: '2999-01-01T00:00:00.000Z' })
  const newest = () =>
    readNewestRun(output.folder)
      .suites.map(({ skill_name }) => skill_name)
      .sort()
  expect(newest()).toEqual(['begun', 'late'])

  store(output, keyOf('begun'), { x: 'P' }, { run_id: 'alone', start_time: '2999-02-01T00:00:00.000Z' })
  expect(newest()).toEqual(['begun'])
})

test('suites are matched by eval file, and one that checked nothing fails the gates', () => {
  const project = createProject()
  const [main, pr] = [outputIn(project, 'main'), outputIn(project, 'pr')]
  store(main, keyOf('a'), { x: 'P' })
  store(pr, keyOf('a', { skill_name: 'renamed' }), { x: 'P' })
  store(main, keyOf('en', { skill_name: 'same' }), { x: 'P' })
  store(pr, keyOf('zh', { skill_name: 'same' }), { x: 'F' })
  const gates = { failOnRegression: true, failOnDecline: true }
  const comparison = compare(main, pr, gates)

  expect(comparison).toMatchObject({ passed: true, comparisons: [{ suite: { skill_name: 'renamed' } }] })
  expect(comparisonText(comparison)).toMatch(
    /Only in one run \(2\)[\s\S]*zh\/evals\/eval.yaml\) +pr[\s\S]*en\/evals\/eval.yaml\) +main/,
  )
  expect(
    comparisonText(compare({ folder: `${main.folder}/same` }, { folder: `${pr.folder}/same` })),
  ).toContain('two different eval files')

  store(main, keyOf('b'), { x: 'P' })
  store(pr, keyOf('b'), { x: 'S' })
  expect(compare(main, pr, gates).overall[0].gates.map(({ passed }) => passed)).toEqual([false, false])
})

test('a matrix is a table in the order of its labels, also when its cells share a folder', () => {
  const output = { ...outputIn(createProject()), direct: true }
  const labels = ['small', 'large']
  const cell = (label) => keyOf('shop', { skill_name: `shop [${label}]`, label })
  store(
    output,
    cell('large'),
    [row('a', 'P'), row('b', 'P')].map((each) => ({ ...each, cost_usd: 0.5 })),
    { labels },
  )
  store(output, cell('small'), { a: 'F' }, { labels })
  const repository = open(output.folder)

  expect(
    matrixText(repository.matrices[0])
      .split('\n')
      .map((line) => line.trim().split(/ {2,}/)),
  ).toEqual([
    ['matrix of shop (shop/evals/eval.yaml), with totals over the 1 case that every label ran'],
    ['Case', 'small', 'large'],
    ['a', 'FAIL', 'PASS'],
    ['b', '-', 'PASS'],
    ['pass rate', '0%', '100%'],
    ['time per attempt', '1.0 s', '1.0 s'],
    ['tokens per attempt', '100', '100'],
    ['cost per attempt', 'unknown', '$0.50'],
    ['against the first', '-', '+100 points, could be chance'],
  ])
  expect(renderRepositoryMarkdown(repository)[0]).toContain('| Case | `small` | `large` |')
})

test('the labels of a matrix are compared on the same cases, and their tests are corrected for their number', () => {
  const columnsOf = (byLabel) => {
    const [output, labels] = [outputIn(createProject()), Object.keys(byLabel)]
    for (const label of labels)
      store(output, keyOf('shop', { skill_name: `shop [${label}]`, label }), byLabel[label], { labels })
    return open(output.folder).matrices[0].columns
  }
  const partial = columnsOf({ whole: { easy: 'P', hard: 'F' }, part: { easy: 'P' } })
  expect(partial.map(({ figures }) => figures.pass_rate.value)).toEqual([1, 1])

  const [first, better] = [{ a: 'FFFF' }, { a: 'PPPP' }]
  expect(columnsOf({ first, better })[1].exact_test).toMatchObject({
    p: expect.closeTo(2 / 70, 9),
    stands_out: true,
  })
  expect(columnsOf({ first, better, same: first })[1].exact_test).toMatchObject({
    p: expect.closeTo(4 / 70, 9),
    stands_out: false,
  })
})

test("a cell's errors count against its pass rate, and stand beside it", () => {
  const output = outputIn(createProject())
  store(output, keyOf('shop', { skill_name: 'shop [small]', label: 'small' }), { a: 'P', b: 'E' })
  expect(matrixText(open(output.folder).matrices[0])).toMatch(/pass rate +50%\n +errors +1\n/)
})

test('a cell drops out of the report only when a later run shows that the matrix has lost it', () => {
  const output = outputIn(createProject())
  const cell = (label) => keyOf('shop', { skill_name: `shop [${label}]`, label })
  expectSuites(output, { ...keyOf('shop'), suites: ['small', 'large'].map(cell) })
  store(output, cell('small'), { a: 'F' })
  store(output, cell('large'), { a: 'P' }, { start_time: day(2) })
  expect(Object.fromEntries(verdicts(open(output.folder)))).toEqual({
    'shop [small]': false,
    'shop [large]': true,
  })

  store(output, cell('large'), { a: 'P' }, { start_time: day(3), labels: ['large'] })
  expect(verdicts(open(output.folder))).toEqual([['shop [large]', true]])
})

test('a run against a ref fails on a real fall, also when it is replayed, and when nothing was tested', () => {
  const decide = (old, fresh, { replayed, ...header } = {}) => {
    const output = outputIn(createProject())
    const rows = [
      row('x', fresh, { replayed }),
      ...(old ? [row('x', old, { configuration: 'without_skill' })] : []),
    ]
    store(output, keyOf('a'), rows, { ...header, fail_on_decline: true })
    return open(output.folder).decision.reasons.find(({ rule }) => rule === 'decline')
  }
  expect(decide('PPPPP', 'PPPFF').passed).toBe(true)
  expect(decide('PPPPP', 'FFFFF')).toMatchObject({
    passed: false,
    text: expect.stringContaining('a fall stands out'),
  })
  expect(decide('PPPPP', 'FFFFF', { replayed: true })).toMatchObject({
    passed: false,
    text: expect.stringContaining('a fall stands out'),
  })
  expect([
    decide('PP', 'EE'),
    decide('EE', 'PP'),
    decide('', 'PP'),
    decide('P', 'P', { complete: false }),
  ]).toMatchObject(Array(4).fill({ passed: false }))
})

test('100 suites fit one comment, with every suite and the gate', () => {
  const project = createProject()
  const [main, pr] = [outputIn(project, 'main'), outputIn(project, 'pr')]
  const names = many(100, (index) => `a-skill-with-quite-a-long-name-${index}`)
  const cases = (outcome, more) =>
    many(8, (index) => row(`例-${index}`, outcome, { evidence_text: '長'.repeat(300), ...more }))
  for (const name of names) {
    store(main, keyOf(name), cases('P'))
    store(pr, keyOf(name), [...cases('F'), ...cases('P', { configuration: 'without_skill' })], {
      against: 'main',
    })
  }
  const [report] = renderRepositoryMarkdown(open(pr.folder))
  const comparison = comparisonMarkdown(compare(main, pr, { failOnDecline: true }))

  for (const markdown of [report, comparison]) {
    expect(Buffer.byteLength(markdown)).toBeLessThan(65_536)
    expect(names.filter((name) => !markdown.includes(`${name}/evals/eval.yaml`))).toEqual([])
    expect(markdown).toMatch(/[Aa] fall stands out from chance in all suites together/)
  }
})
