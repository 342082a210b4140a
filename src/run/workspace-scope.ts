// The temporary things that an attempt owns, from their making to their removal.
import { existsSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname } from 'node:path'
import { withHome } from '../environment/host.js'
import { providerOf } from '../environment/provider.js'
import type { Provider } from '../environment/types.js'
import { VARIANT_VARIABLE } from '../suite/template/parse.js'
import type { Suite, Variant } from '../suite/types.js'
import { ExecutionError } from '../system/errors.js'
import type { Problem } from '../system/place.js'
import { isDiskFull } from '../system/scratch.js'
import type { Attempt } from '../workspace/attempt.js'
import { AttemptFolders } from '../workspace/folders.js'
import { withoutRepository } from '../workspace/git.js'
import { SkillInstaller } from '../workspace/skills.js'
import type { SuiteContext, Trial } from './context.js'

/** What the attempts of one run of a suite share to get their workspaces and environments. */
export class Workspaces {
  readonly installer: SkillInstaller
  readonly #env: Record<string, string>
  #provider: Promise<Provider> | undefined

  constructor(private readonly suite: Suite) {
    this.installer = new SkillInstaller(suite.isolation?.imposed ? suite.isolation.bounds : undefined)
    this.#env = withoutRepository(suite.env)
  }

  /** Throws, with what to install, when the suite's environment cannot be provided. */
  ready(): Promise<Provider> {
    this.#provider ??= providerOf(this.suite)
    return this.#provider
  }

  variablesOf(variant: Variant, folders: AttemptFolders): Record<string, string> {
    const { hasOwnHome, isolation, declaredEnv } = this.suite
    const { workspace } = folders
    const env = { ...this.#env, [VARIANT_VARIABLE]: variant, PWD: workspace }
    if (isolation) return env
    // Git would otherwise find, and commit to, a repository that holds the temporary folder.
    Object.assign(env, { GIT_CEILING_DIRECTORIES: dirname(workspace) })
    return hasOwnHome ? withHome(env, folders.makeHidden(), declaredEnv) : env
  }

  /** Called once, after the last attempt. */
  async close(): Promise<void> {
    await (await this.#provider?.catch(() => undefined))?.close()
  }
}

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
