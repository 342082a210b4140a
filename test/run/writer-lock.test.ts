import fs from 'node:fs'
import { expect, test } from 'vitest'
import { lockRun, writerOf } from '../../src/run/writer-lock.js'
import { createProject } from '../support/project.js'

test('a folder has one writer at a time', () => {
  const { root } = createProject()
  const release = lockRun(root)

  expect(() => lockRun(root)).toThrow('another process is still running it')
  release()
  expect(fs.readdirSync(root)).toEqual([])
})

test('a later process with the same id is not taken for the writer', () => {
  const project = createProject()
  const release = lockRun(project.root)
  project.write({
    '.writer-1': JSON.stringify({ ...JSON.parse(project.read('.writer-1')), birth: 'earlier' }),
  })

  expect(writerOf(project.root)).toBe('killed')
  release()
})

test('a writer on another machine is live until it falls silent', () => {
  const project = createProject({ '.writer-1': JSON.stringify({ host: 'elsewhere', pid: 1 }) })
  expect(writerOf(project.root)).toBe('live')

  fs.utimesSync(project.path('.writer-1'), 0, Date.now() / 1000 - 60)
  expect(writerOf(project.root)).toBe('killed')
})
