import fs from 'node:fs'
import { expect, test } from 'vitest'
import { openRun, readCases, readManifest } from '../../src/results/store/stored-run.js'
import { mergeShards } from '../../src/run/merge.js'
import { createProject, REPOSITORY } from '../support/project.js'

const STORED = `${REPOSITORY}/fixtures/stored-run/version-1`
const open = (folder) => openRun(folder, readManifest(folder))

test('a run of format_version 1 opens, and folds to what it stored', () => {
  const { header, counts, summary, cases } = open(STORED)
  const { case_results, ...stored } = JSON.parse(fs.readFileSync(`${STORED}/result.json`, 'utf8'))

  expect(counts).toEqual({ PASS: 1, FAIL: 1, ERROR: 1, SKIP: 1 })
  expect(header).toMatchObject(stored)
  expect([...cases()].map(({ row }) => row)).toMatchObject(case_results)
  expect(summary.delta.pass_rate).toBe('+0.50')
})

const DAMAGE = [
  ['cut short', (text) => text.slice(0, 40), 'is damaged: it is not valid JSON'],
  ['null', () => 'null', 'is damaged: it has no format_version'],
  ['without its fields', () => '{"format_version": 1}', 'is damaged: '],
  ['newer', () => '{"format_version": 2}', 'has format_version 2, which is newer'],
]

test.each(['run.json', 'result.json', 'greets/with_skill/attempt.json'])(
  '%s is named when unreadable',
  (name) => {
    const project = createProject()
    fs.cpSync(STORED, project.root, { recursive: true })
    const original = project.read(name)
    for (const [what, damage, message] of DAMAGE) {
      project.write({ [name]: damage(original) })
      expect(() => open(project.root), what).toThrow(`${project.path(name)} ${message}`)
    }
    project.write({ [name]: `\ufeff${original.replaceAll('\n', '\r\n')}` })
    expect(open(project.root).header.complete).toBe(true)
  },
)

test('shards merge in the order of the suite, and a missing one leaves the run incomplete', async () => {
  const manifest = { ...readManifest(STORED), formats: ['junit'] }
  const order = manifest.cases.map(({ id }) => id)
  const shards = manifest.cases.map((planned) => {
    const own = { ...manifest, cases: [planned] }
    const records = [...readCases(STORED, own)].flatMap(({ trials }) => trials)
    return { manifest: own, endTime: manifest.start_time, order, records }
  })
  const output = { folder: createProject().root, direct: false, isDefault: false }
  const rowsOf = (results) => [...results.cases()].map(({ row }) => row)
  const whole = await mergeShards(output, shards.toReversed())
  const partial = await mergeShards(output, shards.slice(1))

  expect(rowsOf(whole.results)).toEqual(rowsOf(open(STORED)))
  expect([whole.results.header.complete, partial.results.header.complete]).toEqual([true, false])
  expect(fs.readFileSync(`${whole.folder}/report.xml`, 'utf8')).toContain('greets')
})
