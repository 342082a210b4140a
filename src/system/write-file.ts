import fs from 'node:fs'
import { dirname } from 'node:path'
import { errorCode } from './errors.js'
import { jsonPieces, type Piece } from './json-file.js'

const SMALLEST_WRITE = 2 ** 16

/** Gives false when something of that name is already there. */
export function createNew(create: () => unknown): boolean {
  try {
    create()
    return true
  } catch (error) {
    if (errorCode(error) === 'EEXIST') return false
    throw error
  }
}

export function writePieces(file: string, flag: 'w' | 'a', pieces: Iterable<Piece>): void {
  const fd = fs.openSync(file, flag)
  try {
    let pending = ''
    for (const piece of pieces) {
      const isText = typeof piece === 'string'
      if (isText) pending += piece
      if (isText && pending.length < SMALLEST_WRITE) continue
      fs.writeFileSync(fd, pending)
      pending = ''
      if (!isText) fs.writeFileSync(fd, piece)
    }
    fs.writeFileSync(fd, pending)
  } finally {
    fs.closeSync(fd)
  }
}

/** Readers see the whole file or none of it, however the writer ends. */
export function writeAtomically(file: string, pieces: Iterable<Piece>): void {
  const partial = `${file}.partial`
  try {
    writePieces(partial, 'w', pieces)
  } catch (error) {
    fs.rmSync(partial, { force: true })
    throw error
  }
  fs.renameSync(partial, file)
}

export function writeJsonFile(file: string, data: unknown): void {
  writeAtomically(file, jsonFile(file, data).pieces)
}

export interface FileWrite {
  file: string
  pieces: Piece[]
  isAtomic?: boolean
}

export function jsonFile(file: string, data: unknown): FileWrite {
  return { file, pieces: [...jsonPieces(data), '\n'], isAtomic: true }
}

/** Writes the files in order, with their folders, and stops at the first that fails. */
export function writeFiles(files: FileWrite[]): void {
  for (const { file, pieces, isAtomic } of files) {
    fs.mkdirSync(dirname(file), { recursive: true })
    if (isAtomic) writeAtomically(file, pieces)
    else writePieces(file, 'w', pieces)
  }
}
