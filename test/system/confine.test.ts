import fs from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import {
  confine,
  findInside,
  isWithin,
  readInside,
  statInside,
  streamInside,
  writeInside,
} from '../../src/system/confine.js'
import { ExecutionError } from '../../src/system/errors.js'
import { NameClaims, safeName } from '../../src/system/names.js'
import { fifo, link, plant, temporaryFolder } from '../support/folder.js'

function setUp(entries = {}) {
  const root = temporaryFolder({
    'outside/secret': 'private',
    'ws-twin/secret': 'private',
    'ws/dir/file': 'own',
  })
  const workspace = join(root, 'ws')
  plant(workspace, entries)
  return { root, workspace }
}

const USES = [
  statInside,
  streamInside,
  (workspace, path) => readInside(workspace, path, 100),
  (workspace, path) => writeInside(workspace, path, 'changed'),
]

test.each([
  '..',
  '../outside/secret',
  'dir/../../outside/secret',
  '../ws-twin/secret',
  'out/secret',
  'out/new/deep',
  'file-out',
  'dangling',
  'dangling/below',
  'chain',
])('every use of %s is refused, and nothing outside changes', (path) => {
  const { root, workspace } = setUp({
    out: link('../outside'),
    'file-out': link('../outside/secret'),
    dangling: link('../outside/new'),
    chain: link('dangling'),
  })
  for (const use of USES) expect(() => use(workspace, path)).toThrow('is outside the workspace')
  expect(fs.readdirSync(join(root, 'outside'))).toEqual(['secret'])
  expect(fs.readFileSync(join(root, 'outside/secret'), 'utf8')).toBe('private')
})

test('absolute paths and links are fine while they end inside', () => {
  const { root, workspace } = setUp({ alias: link('dir'), round: link('../ws/dir/file'), '..dots': 'own' })
  for (const path of [join(workspace, 'dir/file'), 'alias/file', 'round', '..dots', 'dir/../dir/file'])
    expect(String(readInside(workspace, path, 100))).toBe('own')
  expect(() => confine(workspace, join(root, 'outside/secret'))).toThrow('is outside the workspace')
})

test('a link planted after one use is caught at the next', () => {
  const { workspace } = setUp()
  writeInside(workspace, 'inputs/secret', 'first')
  fs.rmSync(join(workspace, 'inputs'), { recursive: true })
  plant(workspace, { inputs: link('../outside') })
  expect(() => writeInside(workspace, 'inputs/secret', 'second')).toThrow('a symbolic link leads out of it')
})

test('a workspace that was replaced by a link gives nothing', () => {
  const { root, workspace } = setUp()
  fs.rmSync(workspace, { recursive: true })
  plant(root, { ws: link('outside') })
  for (const use of [...USES, (_, path) => findInside(workspace, [path])])
    expect(() => use(workspace, 'secret')).toThrow('the workspace itself was replaced by a link')
})

test('loops, pipes, folders and impossible paths are refused by name', () => {
  const { workspace } = setUp({ a: link('b'), b: link('a'), pipe: fifo, 'to-pipe': link('pipe') })
  for (const use of USES) {
    expect(() => use(workspace, 'a/file')).toThrow('is a loop of symbolic links')
    expect(() => use(workspace, 'a\0b')).toThrow('has a NUL character')
    expect(() => use(workspace, 'a/'.repeat(50_000))).toThrow('over the limit of 4096 characters')
  }
  for (const use of USES.slice(1))
    for (const path of ['pipe', 'to-pipe', 'dir'])
      expect(() => use(workspace, path)).toThrow(`"${path}" is not a regular file`)
  expect(() => writeInside(workspace, 'dir/file/below', '')).toThrow('a file is in the place of its folder')
})

test('a write keeps the mode, and does not go through a hard link', () => {
  const { root, workspace } = setUp()
  fs.chmodSync(join(root, 'outside/secret'), 0o500)
  fs.linkSync(join(root, 'outside/secret'), join(workspace, 'hard'))
  writeInside(workspace, 'hard', 'changed')
  expect(fs.readFileSync(join(root, 'outside/secret'), 'utf8')).toBe('private')
  expect(String(readInside(workspace, 'hard', 100))).toBe('changed')
  expect(statInside(workspace, 'hard').mode & 0o777).toBe(0o500)
})

test('globs find regular files only, never through a link that leaves or from .git', async () => {
  const { workspace } = setUp({
    out: link('../outside'),
    'file-out': link('../outside/secret'),
    loop: link('loop'),
    git: link('.git'),
    pipe: fifo,
    '.git/config': '',
    'dir/.git/config': '',
    'dir/sub/deep': '',
    '.hidden': '',
  })
  const find = (...patterns) => findInside(workspace, patterns)
  expect(await find('**')).toEqual(['.hidden', 'dir/file', 'dir/sub/deep'])
  expect(await find('dir/*')).toEqual(['dir/file'])
  expect(await find('./dir/', 'dir/file')).toEqual(['dir/file', 'dir/sub/deep'])
  for (const pattern of [
    'out/**',
    'out/*',
    '{..,x}/outside/*',
    '.git/**',
    '.git/config',
    'git/*',
    'pipe',
    'loop',
    'loop/*',
    'dir/file/x',
  ])
    expect([pattern, await find(pattern)]).toEqual([pattern, []])
})

test.each([
  'a[1].txt',
  '[id]/page.txt',
  'a (b).txt',
  '(group)/a.txt',
  '-rf.txt',
  '!not.txt',
  '报告 一.txt',
  '{a,b}.txt',
  'two\nlines.txt',
  'a+b@c|d.txt',
  'a"b.txt',
  'a\\b.txt',
])('the file %j is found by its name and by a glob', async (name) => {
  const workspace = temporaryFolder({ [name]: '' })
  for (const pattern of [name, '**', '**/*.txt'])
    expect(await findInside(workspace, [pattern])).toEqual([name])
})

test('whatever links there are, a use stays inside or is refused', () => {
  const names = ['a', 'b', 'c']
  const path = fc
    .array(fc.constantFrom(...names, '..', '.', 'dir', 'ws', 'outside', 'secret'), {
      minLength: 1,
      maxLength: 4,
    })
    .map((parts) => parts.join('/'))
  const seen = { written: 0, refused: 0 }
  const property = fc.property(
    fc.tuple(path, path, path),
    fc.array(path, { minLength: 5 }),
    (targets, paths) => {
      // Deep enough that no row of `..` could leave the test's own folder.
      const top = temporaryFolder()
      const root = join(top, 'n/'.repeat(16))
      const workspace = join(root, 'ws')
      plant(root, { 'outside/secret': 'private', 'ws/dir/secret': 'own' })
      plant(workspace, Object.fromEntries(names.map((name, index) => [name, link(targets[index])])))
      for (const each of paths) {
        try {
          writeInside(workspace, each, 'changed')
          expect(isWithin(workspace, fs.realpathSync(confine(workspace, each)))).toBe(true)
          seen.written++
        } catch (error) {
          if (!(error instanceof ExecutionError)) throw error
          seen.refused++
        }
      }
      expect(fs.readdirSync(root).sort()).toEqual(['outside', 'ws'])
      expect(fs.readdirSync(join(root, 'outside'))).toEqual(['secret'])
      expect(fs.readFileSync(join(root, 'outside/secret'), 'utf8')).toBe('private')
    },
  )
  fc.assert(property, { seed: 7, numRuns: 50 })
  expect(Math.min(seen.written, seen.refused)).toBeGreaterThan(25)
})

test('any texts give names that are one path segment, short enough, and distinct in any letter case', () => {
  const awkward = fc.constantFrom(
    '',
    '.',
    '..',
    'a',
    'A',
    'a-2',
    'a/b',
    'a\\b',
    'a_b',
    'é',
    'e\u0301',
    '/etc',
    '文'.repeat(99),
    'taken',
  )
  const property = fc.property(
    fc.array(fc.oneof(awkward, fc.string({ unit: 'binary', maxLength: 300 }))),
    (texts) => {
      const claims = new NameClaims(['taken'])
      const names = texts.map((text) => claims.claim(text))
      for (const name of names) {
        expect(name).toMatch(/^(?!\.\.?$)[^/\\\p{Cc}]+$/u)
        expect(Buffer.byteLength(name)).toBeLessThan(240)
      }
      expect(new Set(['taken', ...names].map((name) => name.normalize().toLowerCase())).size).toBe(
        names.length + 1,
      )
    },
  )
  fc.assert(property, { seed: 7, numRuns: 300 })
  for (const name of ['报告 (1).md', '-rf', '.env', '[id]']) expect(safeName(name)).toBe(name)
})
