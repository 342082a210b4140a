import { dirname } from 'node:path'
import { withHome } from '../environment/host.js'
import { providerOf } from '../environment/provider.js'
import type { Provider } from '../environment/types.js'
import type { Variant } from '../model/arm.js'
import { VARIANT_VARIABLE } from '../suite/template/parse.js'
import type { Suite } from '../suite/types.js'
import type { AttemptFolders } from '../workspace/folders.js'
import { withoutRepository } from '../workspace/git.js'
import { SkillInstaller } from '../workspace/skills.js'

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
