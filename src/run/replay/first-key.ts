// The digests of the first version of a case's key, which releases a921955 and 29313ee stored. Making them again from
// today's suite tells exactly whether one of their recordings is fresh, flags and variables included. A setting that
// those releases did not have gives another digest. The recordings in fixtures/stored-run/ hold this to what they wrote.
import { createHash } from 'node:crypto'
import type { Variant } from '../../model/arm.js'
import { SHORT_DIGEST } from '../../results/store/attempt-record.js'
import type { Case } from '../../suite/case/types.js'
import {
  caseDependencies,
  type Dependencies,
  gradingDependencies,
  loadedDotEnvFiles,
} from '../../suite/depends/dependencies.js'
import type { FileDigests } from '../../suite/depends/file-digests.js'
import { describerOf, dotEnvVariables, engineVariables, maskerOfKeys } from '../../suite/depends/parts.js'
import type { McpServer } from '../../suite/engine/types.js'
import type { ModelJudge } from '../../suite/grading/types.js'
import type { Suite } from '../../suite/types.js'
import { type FileSet, findEmptyFolders } from '../../system/globs.js'
import type { Masker } from '../../system/mask.js'
import { relativePath } from '../../system/place.js'
import { getsCommit } from '../fingerprint.js'

const ifUsed = (part: object = []): object[] => (Object.keys(part).length > 0 ? [part] : [])

function isolationOf({ isolation, hasOwnHome }: Suite): unknown[] {
  if (!isolation) return hasOwnHome ? ['own home'] : []
  const container =
    isolation.type === 'sandbox' ? [] : [isolation.image, isolation.mount, isolation.entrypoint]
  return [isolation.type, isolation.hosts, ...container]
}

/** A mocked tool had one response, where it now has a list of answers. */
function serverOf(server: McpServer): unknown {
  const { source } = server
  if (!('tools' in source)) return server
  const tools = source.tools.map(({ answers, ...tool }) => ({
    ...tool,
    ...(answers.length > 1 ? { answers } : answers[0]),
  }))
  return { ...server, source: { ...source, tools } }
}

export class FirstKey {
  readonly #describe: (data: unknown) => string
  readonly #keys: Masker
  readonly #variables: unknown[]

  constructor(
    private readonly suite: Suite,
    private readonly files: FileDigests,
  ) {
    this.#describe = describerOf(suite)
    this.#keys = maskerOfKeys(suite)
    const dotEnv = loadedDotEnvFiles(suite)
    this.#variables = [
      ...engineVariables(suite.engine),
      ...new Map(dotEnvVariables(suite, dotEnv) as [string, string][]),
    ]
  }

  #digest(data: unknown, unmasked: unknown = []): string {
    const text = this.#keys.text(this.#describe(data)) + this.#describe(unmasked)
    return createHash('sha256').update(text).digest('hex')
  }

  #contentsOf({ sets, files }: Dependencies): Promise<string[]> {
    const ofSet = async (set: FileSet): Promise<string> => {
      const listed = (await this.files.ofSet(set)).map(([file, hash]) => [relativePath(set.root, file), hash])
      return this.#digest([...listed, ...(await findEmptyFolders(set))])
    }
    return Promise.all([...sets.map(ofSet), ...files.map((file) => this.files.ofFile(file))])
  }

  async #ofTask(evalCase: Case): Promise<string> {
    const { id, form, turns, scenario, context, maxTurns, mcpServers, vars, history, trigger } = evalCase
    const asked = turns.map((turn) => [turn.text, turn.simulated, turn.captures, ...ifUsed(turn.attachments)])
    const simulator = scenario || turns.some(({ simulated }) => simulated) ? this.suite.simulator : undefined
    const contents = await this.#contentsOf(caseDependencies(evalCase))
    const rest = [vars, history, trigger && [trigger]].flatMap((part) => ifUsed(part))
    return this.#digest([
      id,
      form,
      asked,
      scenario,
      simulator,
      context,
      maxTurns,
      mcpServers.map(serverOf),
      contents,
      ...rest,
    ])
  }

  /** What each of the two releases would store for today's settings and task, and an agent with these files. */
  async fingerprints(evalCase: Case, variant: Variant, skill_files: object): Promise<string[]> {
    const { engine, skills, beforeEach, setupSteps, declaredEnv } = this.suite
    if (beforeEach) return []
    const installed = skills.map(({ name, target, files }) => [name, target, files.include])
    const agentWith = (...environment: unknown[]): object => {
      const digest = this.#digest(engine, [...this.#variables, ...environment, ...isolationOf(this.suite)])
      return { engine_digest: digest.slice(0, SHORT_DIGEST), skill_files }
    }
    const task = await this.#ofTask(evalCase)
    // a921955 kept nothing of `.env` or of an isolated environment, so a suite that has them does not match.
    const older = this.#digest([agentWith(), installed, setupSteps, declaredEnv])
    const agent = agentWith(...Object.entries(declaredEnv), ...setupSteps)
    const newer = this.#digest([variant, agent, installed, [], null])
    return [this.#digest([variant, [older, task]]), this.#digest([[newer, task], getsCommit(evalCase)])]
  }

  /** The key under which a model judge's verdict was stored. */
  async ofJudge(evalCase: Case, judge: ModelJudge): Promise<string> {
    const { votes, ...rest } = judge
    const alone = { ...evalCase, expect: [], turns: [], judges: [judge] }
    const contents = await this.#contentsOf(gradingDependencies(this.suite, alone))
    return this.#digest(
      [[], [votes > 1 ? judge : rest], [], contents, ...ifUsed(evalCase.row?.values)],
      [engineVariables(judge.engine)],
    )
  }
}
