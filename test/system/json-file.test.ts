import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { jsonPieces } from '../../src/system/json-file.js'
import { writeJsonFile } from '../../src/system/write-file.js'
import { temporaryFolder } from '../support/folder.js'

const long = (start) => `${start} "你好"\n\ud800`.padEnd(70_000, '\\')
const DATA = { reply: long('a'), turns: [{ text: long('b'), none: undefined }, long('a')], short: 'x\ny' }

test('long texts are stored as JSON.stringify would, also when two have one length', () => {
  const file = join(temporaryFolder(), 'data.json')
  writeJsonFile(file, DATA)
  expect(readFileSync(file, 'utf8')).toBe(`${JSON.stringify(DATA, null, 2)}\n`)
})

test('a margin indents the lines, and no text', () => {
  expect(jsonPieces(DATA, '    ').join('')).toBe(JSON.stringify(DATA, null, 2).replaceAll('\n', '\n    '))
})
