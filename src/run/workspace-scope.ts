// The temporary things that an attempt owns, from their making to their removal.
import { existsSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname } from 'node:path'
import { hostEnvironment } from '../environment/host.js'
import type { Environment } from '../environment/types.js'
import { ExecutionError } from '../system/errors.js'
import type { Problem } from '../system/place.js'
import { isDiskFull } from '../system/scratch.js'
import type { Attempt } from '../workspace/attempt.js'
import { AttemptFolders } from '../workspace/folders.js'
import { SkillInstaller } from '../workspace/skills.js'
import type { SuiteContext, Trial } from './context.js'

/** An agent may lose its files without a word, and a check that forbids something would then hold. */
function checkDisk(scratch: string): void {
  if (!existsSync(scratch)) throw new ExecutionError(`the run's temporary folder ${scratch} was removed`)
  if (isDiskFull(scratch)) throw new ExecutionError(`the disk is full (no space left in ${tmpdir()})`)
}

export async function withWorkspace<T>(
  context: SuiteContext,
  trial: Trial,
  warn: (problem: Problem) => void,
  work: (attempt: Attempt) => Promise<T>,
): Promise<T> {
  const { suite, options, scratch, envs, redactor } = context
  const { evalCase, variant, inWorker } = trial
  const folders = new AttemptFolders(scratch, options.noDelete)
  let environment: Environment | undefined
  let env: Record<string, string> | undefined
  try {
    const result = await work({
      suite,
      caseId: evalCase.id,
      variant,
      maxTurns: evalCase.maxTurns,
      mcpServers: evalCase.mcpServers,
      skills: variant === 'with_skill' ? suite.skills : [],
      installer: new SkillInstaller(),
      get workspace() {
        return folders.workspace
      },
      hasWorkspace: () => folders.hasWorkspace,
      whenFilled: (fill) => folders.whenFilled(fill),
      ownPaths: new Set(),
      get env() {
        const { workspace } = folders
        // Git would otherwise find, and commit to, a repository that holds the temporary folder.
        env ??= { ...envs[variant], PWD: workspace, GIT_CEILING_DIRECTORIES: dirname(workspace) }
        return env
      },
      get environment() {
        environment ??= hostEnvironment(folders.workspace)
        return environment
      },
      masker: redactor.masker,
      privateFolder: () => folders.makeShared(),
      hiddenFolder: () => folders.makeHidden(),
      inWorker,
      warn,
    })
    if (folders.hasWorkspace) checkDisk(scratch)
    return result
  } finally {
    await environment?.close()
    await folders.remove(warn)
  }
}
