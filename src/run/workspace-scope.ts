// The temporary things that an attempt owns, from their making to their removal.
import { existsSync, mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { hostEnvironment } from '../environment/host.js'
import { ExecutionError, messageOf } from '../system/errors.js'
import type { Problem } from '../system/place.js'
import { createKeptWorkspace, isDiskFull, removeTree } from '../system/scratch.js'
import type { Attempt } from '../workspace/attempt.js'
import type { SuiteContext, Trial } from './context.js'

/** Time for a Vitest that is exiting to take its workers with it. */
const EXIT_MS = 2000

/** Ctrl-C removes the run's folder a moment before it ends the worker. What an attempt sees then is no verdict. */
async function checkRunFolder(scratch: string): Promise<void> {
  if (existsSync(scratch)) return
  await sleep(EXIT_MS)
  throw new ExecutionError(`the run's temporary folder ${scratch} was removed`)
}

export async function withWorkspace<T>(
  { suite, options, scratch, envs, skills, redactor }: SuiteContext,
  { evalCase, variant, inWorker }: Trial,
  warn: (problem: Problem) => void,
  work: (attempt: Attempt) => Promise<T>,
): Promise<T> {
  await checkRunFolder(scratch)
  const temporary: string[] = []
  const makeFolder = (prefix: string): string => {
    const folder = mkdtempSync(join(scratch, prefix))
    temporary.push(folder)
    return folder
  }
  const workspace = options.noDelete ? createKeptWorkspace() : makeFolder('workspace-')
  const environment = hostEnvironment(workspace)
  try {
    const result = await work({
      suite,
      caseId: evalCase.id,
      variant,
      skills: skills[variant],
      inWorker,
      maxTurns: evalCase.maxTurns,
      mcpServers: evalCase.mcpServers,
      workspace,
      env: { ...envs[variant], PWD: workspace },
      environment,
      masker: redactor.masker,
      privateFolder: () => makeFolder('private-'),
      warn,
    }).finally(() => checkRunFolder(scratch))
    // An agent may lose its files without a word, and a check that forbids something would then hold.
    if (isDiskFull(dirname(workspace)))
      throw new ExecutionError(`the disk is full (no space left in ${tmpdir()})`)
    return result
  } finally {
    await environment.close()
    for (const folder of temporary) {
      await removeTree(folder).catch((error: unknown) =>
        warn({ message: `${folder} was not removed: ${messageOf(error)}` }),
      )
    }
  }
}
