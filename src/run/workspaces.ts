// The temporary things that an attempt owns, from their making to their removal.

import { existsSync } from 'node:fs'
import { dirname } from 'node:path'
import { providerOf, withHome } from '../environment/provider.js'
import type { Provider } from '../environment/types.js'
import type { Variant } from '../model/arm.js'
import type { Case } from '../suite/case/types.js'
import type { McpServer } from '../suite/engine/types.js'
import { VARIANT_VARIABLE } from '../suite/template/parse.js'
import type { Suite } from '../suite/types.js'
import { ExecutionError } from '../system/errors.js'
import { isDiskFull } from '../system/scratch.js'
import type { Attempt } from '../workspace/attempt.js'
import { AttemptFolders } from '../workspace/folders.js'
import { withoutRepository } from '../workspace/git.js'
import { SkillInstaller } from '../workspace/skills.js'
import type { RunPlan } from './plan.js'

interface Order extends Pick<Attempt, 'skills' | 'masker' | 'functions' | 'warn'> {
  evalCase: Case
  /** Whether any stage needs the workspace. */
  isNeeded: boolean
}

/** An agent may lose its files without a word, and a check that forbids something would then hold. */
function checkDisk(scratch: string): void {
  if (!existsSync(scratch)) throw new ExecutionError(`the run's temporary folder ${scratch} was removed`)
  if (isDiskFull(scratch)) throw new ExecutionError(`the disk is full (no space left in ${dirname(scratch)})`)
}

/** What the attempts of one arm share to get their workspaces and environments. */
export class Workspaces {
  readonly #installer: SkillInstaller
  readonly #env: Record<string, string>
  #provider: Promise<Provider> | undefined

  /** `variant` is what the arm's agent is told, and `serversFor` gives the MCP servers that it has for a case's. */
  constructor(
    private readonly suite: Suite,
    private readonly variant: Variant,
    private readonly serversFor = (servers: McpServer[]): McpServer[] => servers,
  ) {
    this.#installer = new SkillInstaller(suite.isolation?.imposed ? suite.isolation.bounds : undefined)
    this.#env = withoutRepository(suite.env)
  }

  #variablesOf(folders: AttemptFolders): Record<string, string> {
    const { hasOwnHome, isolation, declaredEnv } = this.suite
    const { workspace } = folders
    const env = { ...this.#env, [VARIANT_VARIABLE]: this.variant, PWD: workspace }
    if (isolation) return env
    // Git would otherwise find, and commit to, a repository that holds the temporary folder.
    Object.assign(env, { GIT_CEILING_DIRECTORIES: dirname(workspace) })
    return hasOwnHome ? withHome(env, folders.makeHidden(), declaredEnv) : env
  }

  /** Calls `work` with a new attempt, and then removes what that owned. Throws when the environment cannot be provided. */
  async use(
    { suite, options, scratch }: RunPlan,
    { evalCase, skills, masker, functions, warn, isNeeded }: Order,
    work: (attempt: Attempt) => Promise<void>,
  ): Promise<void> {
    this.#provider ??= providerOf(this.suite)
    const provider = await this.#provider
    const plan = options.noDelete ? 'kept' : isNeeded ? 'made' : 'named'
    const folders = new AttemptFolders(scratch, plan)
    const variables = (): Record<string, string> => ({
      ...this.#variablesOf(folders),
      ...evalCase.context.env,
    })
    const mcpServers = this.serversFor(evalCase.mcpServers)
    const servers = mcpServers.flatMap(({ source }) =>
      source.kind === 'stdio' ? [source.command, ...source.args] : [],
    )
    const environment = provider.open({ folders, servers, keep: options.noDelete, warn })
    let env: Record<string, string> | undefined
    const attempt: Attempt = {
      suite,
      caseId: evalCase.id,
      variant: this.variant,
      maxTurns: evalCase.maxTurns,
      mcpServers,
      claudeCode: evalCase.context.claudeCode,
      skills,
      installer: this.#installer,
      workspace: folders.workspace,
      hasWorkspace: plan !== 'named',
      workspaceWasAsked: false,
      ownPaths: new Set(),
      get env() {
        env ??= variables()
        return env
      },
      environment,
      masker,
      privateFolder: () => folders.makeShared(),
      hiddenFolder: () => folders.makeHidden(),
      functions,
      warn,
    }
    try {
      await work(attempt)
      if (attempt.hasWorkspace) checkDisk(scratch)
    } finally {
      await environment.close()
      await folders.remove(attempt.hasWorkspace, warn)
    }
  }

  /** It is called once, after the last attempt. */
  async close(): Promise<void> {
    await (await this.#provider?.catch(() => undefined))?.close()
  }
}
