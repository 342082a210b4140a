import fs from 'node:fs'
import { expect, test } from 'vitest'
import { RecordingCache } from '../../src/run/replay/cache.js'
import { filesToKeep, restoreChanges } from '../../src/run/replay/record.js'
import { Masker } from '../../src/system/mask.js'
import { findChanges } from '../../src/workspace/changes/compare.js'
import { takeSnapshot } from '../../src/workspace/changes/snapshot.js'
import { createProject, listFiles } from '../support/project.js'

const file = (path, content) => ({
  path,
  kind: 'file',
  mode: 0o644,
  modifiedMs: 0,
  content: Buffer.from(content),
})
const adding = (...entries) => ({ whole: false, removed: [], entries, own: [], files: [] })
const keep = async (root, before, preferWhole) =>
  filesToKeep(root, await findChanges(root, before, new Set()), new Masker([]), { preferWhole })
const slot = (id) => ({ evalCase: { id }, variant: 'with_skill', trial: 1 })

test('an edit of the same size, made at once, is found, and an untouched file is not', async () => {
  const project = createProject({ untouched: 'same' })
  for (let round = 0; round < 50; round++) {
    project.write({ edited: 'old' })
    const before = await takeSnapshot(project.root)
    project.write({ edited: 'new' })
    const { entries } = await keep(project.root, before, false)
    expect(entries.map(({ path }) => path)).toEqual(['edited'])
  }
})

test('changes over the limit are not kept', async () => {
  const project = createProject()
  const before = await takeSnapshot(project.root)
  project.write({ huge: '' })
  fs.truncateSync(project.path('huge'), 65 * 1024 * 1024)

  await expect(keep(project.root, before, true)).rejects.toThrow('over 64 MiB')
})

test.each([
  ['a path that climbs', adding(file('../outside/kept', 'new'))],
  [
    'a path through a link',
    adding({ path: 'door', kind: 'link', target: '../outside' }, file('door/kept', 'new')),
  ],
  ['the removal of the parent', { ...adding(), removed: ['..'] }],
])('restoring refuses %s', (_, changes) => {
  const project = createProject({ '../outside/kept': 'old' })

  expect(() => restoreChanges(project.root, changes, '/gone')).toThrow('outside the workspace')
  expect(project.read('../outside/kept')).toBe('old')
})

test('the cache drops its oldest files to stay within its size', () => {
  const project = createProject()
  const cache = new RecordingCache(project.root, 25_000)
  const digests = ['a', 'b', 'c'].map((id) => {
    for (const path of listFiles(project.root)) fs.utimesSync(path, 0, fs.statSync(path).mtimeMs / 1000 - 60)
    return [id, cache.save(slot(id), adding(file('data', id.repeat(10_000))))]
  })

  expect(digests.filter(([id, digest]) => cache.load(slot(id), digest)).map(([id]) => id)).toEqual(['b', 'c'])
})

test("files that do not say which of them are evalcase's own are not replayed", () => {
  const cache = new RecordingCache(createProject().root)
  const digest = cache.save(slot('a'), {
    whole: false,
    removed: [],
    entries: [file('inputs/messages.json', '{}')],
  })

  expect(cache.load(slot('a'), digest)).toBeUndefined()
})

test("the cache does not give one attempt another's files", () => {
  const cache = new RecordingCache(createProject().root)
  const older = cache.save(slot('a'), adding(file('data', 'older')))
  const newer = cache.save(slot('a'), adding(file('data', 'newer')))

  expect(cache.load(slot('a'), older)).toBeUndefined()
  expect(cache.load(slot('a'), newer)).toEqual(adding(file('data', 'newer')))
})

test('a shorter recording replaces a longer one, whose digest then finds nothing', () => {
  const cache = new RecordingCache(createProject().root)
  const longer = cache.save(slot('a'), adding(file('data', 'x'.repeat(10_000))))
  const shorter = cache.save(slot('a'), adding(file('data', 'y')))

  expect(cache.load(slot('a'), shorter)).toEqual(adding(file('data', 'y')))
  expect(cache.load(slot('a'), longer)).toBeUndefined()
})
