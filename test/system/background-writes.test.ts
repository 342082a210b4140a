import fs from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import {
  beginWrite,
  removeInBackground,
  writeInBackground,
  writtenIn,
} from '../../src/system/background-writes.js'
import { temporaryFolder } from '../support/folder.js'
import { listFiles } from '../support/project.js'

const LONG = 'é'.repeat(2 ** 17)

test('every file is whole and has its last content, whether it is written at once, by the thread or as a long one', async () => {
  const folder = temporaryFolder()
  const expected = {}
  for (let index = 0; index < 400; index++) {
    const file = join(folder, `${index % 7}/deep/${index}.json`)
    const [first, last] = index % 50 === 0 ? [LONG, 'short'] : ['first', index % 51 === 0 ? LONG : `${index}`]
    for (const text of [first, last]) beginWrite({ file, pieces: [Buffer.from('é'), text], isAtomic: true })
    expected[file] = `é${last}`
  }
  await writtenIn(folder)

  const written = listFiles(folder).map((file) => [file, fs.readFileSync(file, 'utf8')])
  expect(Object.fromEntries(written)).toEqual(expected)
})

test.each(['short', LONG])(
  'a failure reaches only its own folder, and ends its list of files (%#)',
  async (text) => {
    const folder = temporaryFolder()
    fs.mkdirSync(join(folder, 'bad'))
    fs.writeFileSync(join(folder, 'bad/file'), '')
    const write = (path) => ({ file: join(folder, path), pieces: [text] })
    beginWrite(write('bad/file/inside'))
    beginWrite(write('bad-not/fine'))

    await expect(writtenIn(join(folder, 'bad-not'))).resolves.toBeUndefined()
    await expect(writtenIn(join(folder, 'bad'))).rejects.toMatchObject({ code: 'EEXIST' })
    await expect(writeInBackground([write('bad/file/first'), write('last')])).rejects.toThrow('EEXIST')
    expect(fs.existsSync(join(folder, 'last'))).toBe(false)
  },
)

test('a small folder, a large one and a link are removed, and what the link leads to is not', async () => {
  const folder = temporaryFolder()
  const fill = (name, files) =>
    Array.from({ length: files }, (_, index) =>
      writeInBackground([{ file: join(folder, name, 'in', `${index}`), pieces: [''] }]),
    )
  await Promise.all([...fill('large', 400), ...fill('small', 2), ...fill('kept', 1)])
  fs.symlinkSync(join(folder, 'kept'), join(folder, 'link'))
  await Promise.all(
    ['small', 'large', 'link', 'missing'].map((name) => removeInBackground(join(folder, name))),
  )

  expect(fs.readdirSync(folder, { recursive: true }).sort()).toEqual(['kept', 'kept/in', 'kept/in/0'])
})
