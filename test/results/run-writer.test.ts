import fs from 'node:fs'
import { expect, test } from 'vitest'
import { foldTrials } from '../../src/results/case-result.js'
import { storeAttempt } from '../../src/results/store/attempt-record.js'
import { beginRun, finishRun, RunWriter } from '../../src/results/store/run-writer.js'
import { readCases, readManifest } from '../../src/results/store/stored-run.js'
import { createProject, REPOSITORY } from '../support/project.js'

const STORED = `${REPOSITORY}/fixtures/stored-run/version-1`
const manifest = readManifest(STORED)
const cases = [...readCases(STORED, manifest)]

function begin({ withAttempts }) {
  const project = createProject()
  if (withAttempts) fs.cpSync(STORED, project.root, { recursive: true })
  beginRun(project.root, manifest)
  const files = () => [
    { ...JSON.parse(project.read('result.json')), end_time: null },
    project.read('benchmark.json'),
  ]
  return { project, writer: new RunWriter(project.root, manifest), files }
}

test('cases that are added in any order give the files of a fold over the attempts, and none is read', () => {
  const folded = begin({ withAttempts: true })
  finishRun(folded.project.root, manifest)
  const { writer, files, project } = begin({ withAttempts: false })
  for (const result of cases.toReversed()) writer.add(result)

  expect(JSON.parse(project.read('result.json'))).toMatchObject({ complete: false, case_results: [] })
  expect(writer.finish().header.complete).toBe(true)
  expect(files()).toEqual(folded.files())
  expect(fs.readdirSync(project.root).sort()).toEqual(['benchmark.json', 'result.json', 'run.json'])
  expect(JSON.parse(files()[1])).toMatchObject(
    JSON.parse(fs.readFileSync(`${STORED}/benchmark.json`, 'utf8')),
  )
})

test('a case that was not added comes from its attempts, and one that ran twice from its last', () => {
  const { writer, project } = begin({ withAttempts: true })
  const again = cases[0].trials.map((trial) => ({ ...trial, status: 'FAIL' }))
  writer.add(cases[0])
  storeAttempt(project.path('greets/with_skill'), again[0])
  writer.add(foldTrials(manifest.cases[0], again))

  expect(writer.finish().outcomes.map(({ status }) => status)).toEqual([
    'FAIL',
    ...cases.slice(1).map(({ row }) => row.status),
  ])
})

test('large rows that wait behind a slow case are all written, in order', () => {
  const project = createProject()
  const planned = [...'abcdef'].map((id) => ({
    id,
    folder: id,
    variants: ['with_skill'],
    trials: 1,
    min_pass_rate: 1,
  }))
  const writer = new RunWriter(project.root, { ...manifest, cases: planned })
  const { shown } = cases[0]
  for (const each of planned.toReversed()) {
    const record = { ...shown, case_id: each.id, prompt: each.id.repeat(9 * 2 ** 20) }
    // Only the row that finds no room may be read back.
    if (each.id === 'b') storeAttempt(project.path('b/with_skill'), record)
    writer.add(foldTrials(each, [record]))
  }
  writer.finish()

  expect(JSON.parse(project.read('result.json')).case_results.map(({ prompt }) => prompt[0])).toEqual([
    ...'abcdef',
  ])
})

test('cost is summed, and is unknown when a case that used tokens has none', () => {
  const total = (...costs) => {
    const planned = costs.map((_, id) => ({
      id: `${id}`,
      folder: `${id}`,
      variants: ['with_skill'],
      trials: 1,
      min_pass_rate: 1,
    }))
    const writer = new RunWriter(createProject().root, { ...manifest, cases: planned })
    for (const [id, cost_usd] of costs.entries()) {
      const usage = { input_tokens: 1, output_tokens: 1, cost_usd }
      writer.add(foldTrials(planned[id], [{ ...cases[0].shown, case_id: `${id}`, usage }]))
    }
    return writer.finish().header.cost_usd
  }
  expect([total(0.25, 0.5), total(0.25, undefined), total(0)]).toEqual([0.75, undefined, 0])
})
