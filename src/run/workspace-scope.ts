// The temporary things that an attempt owns, from their making to their removal.
import { mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { ExecutionError, messageOf } from '../system/errors.js'
import type { Problem } from '../system/place.js'
import { ProcessScope } from '../system/processes.js'
import { createKeptWorkspace, isDiskFull, removeTree } from '../system/scratch.js'
import type { Attempt } from '../workspace/attempt.js'
import type { SuiteContext, Trial } from './context.js'

export async function withWorkspace<T>(
  { suite, options, scratch, envs, redactor }: SuiteContext,
  { evalCase, variant }: Trial,
  warn: (problem: Problem) => void,
  work: (attempt: Attempt) => Promise<T>,
): Promise<T> {
  const temporary: string[] = []
  const makeFolder = (prefix: string): string => {
    const folder = mkdtempSync(join(scratch, prefix))
    temporary.push(folder)
    return folder
  }
  const workspace = options.noDelete ? createKeptWorkspace() : makeFolder('workspace-')
  const processes = new ProcessScope()
  try {
    const result = await work({
      suite,
      caseId: evalCase.id,
      variant,
      maxTurns: evalCase.maxTurns,
      mcpServers: evalCase.mcpServers,
      workspace,
      env: { ...envs[variant], PWD: workspace },
      processes,
      masker: redactor.masker,
      privateFolder: () => makeFolder('private-'),
      warn,
    })
    // An agent may lose its files without a word, and a check that forbids something would then hold.
    if (isDiskFull(dirname(workspace)))
      throw new ExecutionError(`the disk is full (no space left in ${tmpdir()})`)
    return result
  } finally {
    await processes.close()
    for (const folder of temporary) {
      await removeTree(folder).catch((error: unknown) =>
        warn({ message: `${folder} was not removed: ${messageOf(error)}` }),
      )
    }
  }
}
