// The temporary things that an attempt owns, from their making to their removal.
import { existsSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { ExecutionError } from '../system/errors.js'
import type { Problem } from '../system/place.js'
import { isDiskFull } from '../system/scratch.js'
import type { Attempt } from '../workspace/attempt.js'
import { AttemptFolders } from '../workspace/folders.js'
import type { SuiteContext, Trial } from './context.js'

/** An agent may lose its files without a word, and a check that forbids something would then hold. */
function checkDisk(scratch: string): void {
  if (!existsSync(scratch)) throw new ExecutionError(`the run's temporary folder ${scratch} was removed`)
  if (isDiskFull(scratch)) throw new ExecutionError(`the disk is full (no space left in ${tmpdir()})`)
}

export async function withWorkspace<T>(
  context: SuiteContext,
  { evalCase, variant, inWorker }: Trial,
  warn: (problem: Problem) => void,
  work: (attempt: Attempt) => Promise<T>,
): Promise<T> {
  const { suite, options, scratch, skills, redactor, workspaces } = context
  const folders = new AttemptFolders(scratch, options.noDelete)
  const servers = evalCase.mcpServers.flatMap(({ source }) =>
    source.kind === 'stdio' ? [source.command, ...source.args] : [],
  )
  const environment = (await workspaces.ready()).open({ folders, servers, keep: options.noDelete, warn })
  let env: Record<string, string> | undefined
  try {
    const result = await work({
      suite,
      caseId: evalCase.id,
      variant,
      maxTurns: evalCase.maxTurns,
      mcpServers: evalCase.mcpServers,
      skills: skills[variant],
      installer: workspaces.installer,
      get workspace() {
        return folders.workspace
      },
      hasWorkspace: () => folders.hasWorkspace,
      blankWorkspace: () => folders.blank,
      whenFilled: (fill) => folders.whenFilled(fill),
      ownPaths: new Set(),
      get env() {
        env ??= workspaces.variablesOf(variant, folders)
        return env
      },
      environment,
      masker: redactor.masker,
      privateFolder: () => folders.makeShared(),
      hiddenFolder: () => folders.makeHidden(),
      inWorker,
      warn,
    })
    if (folders.hasWorkspace) checkDisk(scratch)
    return result
  } finally {
    await environment.close()
    await folders.remove(warn)
  }
}
