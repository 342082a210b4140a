// The thread of background-writes.ts.
import { lstatSync, rmdirSync } from 'node:fs'
import { parentPort } from 'node:worker_threads'
import type { Task, WriteFailure } from './background-writes.js'
import { removeIfSmall } from './scratch.js'
import { writeFiles } from './write-file.js'

async function perform(task: Task): Promise<WriteFailure> {
  try {
    if (typeof task !== 'string') return void writeFiles(task)
    // An agent may have put a link in its workspace's place, which must not be followed.
    const isRemoved = lstatSync(task).isDirectory() && (await removeIfSmall(task, rmdirSync))
    return isRemoved ? undefined : { message: 'it is no small folder' }
  } catch (error) {
    const { message, code } = error as NodeJS.ErrnoException
    return { message, code }
  }
}

// No task waits for the event loop, so the answers keep the order of the messages.
parentPort?.on('message', async (tasks: Task[]) => {
  const failures: WriteFailure[] = []
  for (const task of tasks) failures.push(await perform(task))
  parentPort?.postMessage(failures)
})
