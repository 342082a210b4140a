// Marks a run's folder as being written, in a way that tells a live writer from one that was killed.
import fs from 'node:fs'
import { join } from 'node:path'
import { errorCode, UsageError } from '../system/errors.js'
import { isObject, parseJsonOrUndefined } from '../system/json.js'
import { birthOf } from '../system/process-tree.js'
import { HOST } from '../system/scratch.js'

const PREFIX = '.writer-'
const HEARTBEAT_MS = 5000
/** A process on another machine cannot be looked at, so it counts as dead when its mark is this old. */
const SILENCE_MS = 30_000

const markFile = (folder: string, number: number): string => join(folder, `${PREFIX}${number}`)

/** Each writer takes the next number, so that two cannot both succeed a dead one. */
function lastMark(folder: string): number {
  const marks = fs.readdirSync(folder).filter((name) => name.startsWith(PREFIX))
  return Math.max(0, ...marks.map((name) => Number(name.slice(PREFIX.length)) || 0))
}

function isLive(file: string): boolean {
  const stats = fs.statSync(file, { throwIfNoEntry: false })
  if (!stats) return false
  const writer = parseJsonOrUndefined(fs.readFileSync(file, 'utf8'))
  if (!isObject(writer) || writer.host !== HOST) return Date.now() - stats.mtimeMs < SILENCE_MS
  const birth = birthOf(Number(writer.pid))
  return birth !== undefined && birth === writer.birth
}

export function writerOf(folder: string): 'none' | 'live' | 'killed' {
  const number = lastMark(folder)
  if (number === 0) return 'none'
  return isLive(markFile(folder, number)) ? 'live' : 'killed'
}

export function stillWritten(folder: string): UsageError {
  return new UsageError(`${folder} cannot be resumed: another process is still running it`)
}

/** Returns what releases the folder. Throws when another process has it. */
export function lockRun(folder: string): () => void {
  const last = lastMark(folder)
  if (isLive(markFile(folder, last))) throw stillWritten(folder)
  const file = markFile(folder, last + 1)
  const writer = { host: HOST, pid: process.pid, birth: birthOf(process.pid) }
  try {
    fs.writeFileSync(file, JSON.stringify(writer), { flag: 'wx' })
  } catch (error) {
    throw errorCode(error) === 'EEXIST' ? stillWritten(folder) : error
  }
  const heartbeat = setInterval(() => fs.utimes(file, new Date(), new Date(), () => {}), HEARTBEAT_MS).unref()
  return () => {
    clearInterval(heartbeat)
    for (let number = 1; number <= last + 1; number++) fs.rmSync(markFile(folder, number), { force: true })
  }
}
