// The thread of background-writes.ts.
import { parentPort } from 'node:worker_threads'
import type { WriteFailure } from './background-writes.js'
import { type FileWrite, writeFiles } from './write-file.js'

function tryToWrite(files: FileWrite[]): WriteFailure {
  try {
    return void writeFiles(files)
  } catch (error) {
    const { message, code } = error as NodeJS.ErrnoException
    return { message, code }
  }
}

parentPort?.on('message', (orders: FileWrite[][]) => parentPort?.postMessage(orders.map(tryToWrite)))
