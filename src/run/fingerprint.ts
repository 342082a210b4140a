// A digest of what an agent is and of what it is asked, which tells whether a recording still stands for it.

import { createHash, randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { BASELINE, type Variant } from '../model/arm.js'
import { type AttemptRecord, SHORT_DIGEST } from '../results/store/attempt-record.js'
import type { AgentIdentity } from '../results/store/run-folder.js'
import type { Case } from '../suite/case/types.js'
import {
  agentDependencies,
  caseDependencies,
  type Dependencies,
  gradingDependencies,
  skillDependencies,
} from '../suite/depends/dependencies.js'
import { describerOf } from '../suite/depends/describe.js'
import { FileDigests, wasWrittenSince } from '../suite/depends/file-digests.js'
import { MOST_GUESSED_FILES } from '../suite/depends/list.js'
import { engineSettings, maskerOfKeys, suiteSettings } from '../suite/depends/settings.js'
import type { ModelJudge } from '../suite/grading/types.js'
import type { Skill } from '../suite/skills/types.js'
import type { Suite } from '../suite/types.js'
import { type FileSet, findEmptyFolders } from '../system/globs.js'
import type { Masker } from '../system/mask.js'
import { relativePath } from '../system/place.js'

/** A part that a case does not use adds nothing, so that its digest still compares with those of older runs. */
const ifUsed = (part: object = []): object[] => (Object.keys(part).length > 0 ? [part] : [])

interface Recorded {
  record: AttemptRecord
  unwatchedSince?: number
}

/** For one run of a suite. */
export class Fingerprints {
  readonly #files = new FileDigests()
  readonly #digests = new Map<string, Promise<string>>()
  readonly #describe: (data: unknown) => string
  readonly #keys: Masker
  readonly #ofAgent: Dependencies
  #agent: Promise<AgentIdentity> | undefined
  #agentWritten: Promise<string[]> | undefined
  /** A folder with too many files to read. While there is one, no two runs have the same fingerprint. */
  unreadFolder: string | undefined

  /** `baselineSkills` are those of `--against`. */
  constructor(
    private readonly suite: Suite,
    private readonly masker: Masker,
    private readonly baselineSkills: Skill[] = [],
  ) {
    this.#describe = describerOf(suite)
    this.#keys = maskerOfKeys(suite)
    this.#ofAgent = agentDependencies(suite)
  }

  /** Keys are left out of `data`, so that a new key keeps a recording. */
  #digest(data: unknown, unmasked: unknown = []): string {
    return createHash('sha256')
      .update(this.#keys.text(this.#describe(data)))
      .update(this.#describe(unmasked))
      .digest('hex')
  }

  #once(key: string, make: () => Promise<string>): Promise<string> {
    const digest = this.#digests.get(key) ?? make()
    this.#digests.set(key, digest)
    return digest
  }

  async #digestSet(set: FileSet): Promise<string> {
    const files = (await this.#files.ofSet(set)).map(([file, hash]) => [relativePath(set.root, file), hash])
    return this.#digest([...files, ...(await findEmptyFolders(set))])
  }

  #contentsOf({ sets, files }: Dependencies): Promise<string[]> {
    return Promise.all([
      ...sets.map((set) => this.#once(JSON.stringify(set), () => this.#digestSet(set))),
      ...files.map((file) => this.#files.ofFile(file)),
    ])
  }

  async #identify(): Promise<AgentIdentity> {
    const { engine, skillRoot } = this.suite
    const sets: FileSet[] = []
    for (const set of this.#ofAgent.sets) {
      if (set.guessed && (await this.#files.list(set)).length > MOST_GUESSED_FILES)
        this.unreadFolder = set.root
      else sets.push(set)
    }
    const files = [...(await this.#files.of({ ...this.#ofAgent, sets }))].map(([file, hash]) => [
      this.masker.text(relativePath(skillRoot, file)),
      hash.slice(0, SHORT_DIGEST),
    ])
    return {
      engine_digest: this.#digest(engine, suiteSettings(this.suite)).slice(0, SHORT_DIGEST),
      skill_files: Object.fromEntries(files),
    }
  }

  agent(): Promise<AgentIdentity> {
    this.#agent ??= this.#identify()
    return this.#agent
  }

  async #digestVariant(variant: Variant): Promise<string> {
    const installed = this.suite.skills.map(({ name, target, files }) => [name, target, files.include])
    const baseline = variant === BASELINE ? this.baselineSkills : []
    const contents = await this.#contentsOf(skillDependencies(baseline))
    const agent = await this.agent()
    return this.#digest([variant, agent, installed, contents, this.unreadFolder && randomUUID()])
  }

  async #digestTask(evalCase: Case): Promise<string> {
    const { id, form, turns, scenario, context, maxTurns, mcpServers, vars, history, trigger } = evalCase
    const contents = await this.#contentsOf(caseDependencies(evalCase))
    const asked = turns.map(({ text, simulated, captures }) => [text, simulated, captures])
    const simulator = scenario || turns.some(({ simulated }) => simulated) ? this.suite.simulator : undefined
    // A trigger case may be stopped early, so its recording cannot stand for another kind of case.
    const rest = [vars, history, trigger && [trigger]].flatMap((part) => ifUsed(part))
    return this.#digest([
      id,
      form,
      asked,
      scenario,
      simulator,
      context,
      maxTurns,
      mcpServers,
      contents,
      ...rest,
    ])
  }

  /** What the case asks of any agent. Gates are left out: a replay applies them again. */
  ofTask(evalCase: Case): Promise<string> {
    return this.#once(`case ${evalCase.id}`, () => this.#digestTask(evalCase))
  }

  async of(evalCase: Case, variant: Variant): Promise<string> {
    const shared = this.#once(variant, () => this.#digestVariant(variant))
    // For a model judge, a workspace that is a repository gets a commit before the agent starts.
    const { git, fixture } = evalCase.context
    const isRepository =
      git !== undefined || (fixture !== undefined && existsSync(join(fixture.value, '.git')))
    const mayCommit = isRepository && evalCase.judges.some(({ type }) => type === 'agent_judge')
    return this.#digest([await Promise.all([shared, this.ofTask(evalCase)]), mayCommit])
  }

  /** What grades the case. */
  async ofChecks(evalCase: Case): Promise<string> {
    const contents = await this.#contentsOf(gradingDependencies(this.suite, evalCase))
    const { expect, judges, turns, row } = evalCase
    const engines = judges.map((judge) => judge.type === 'agent_judge' && engineSettings(judge.engine))
    const gates = turns.map(({ gate }) => gate)
    return this.#digest([expect, judges, gates, contents, ...ifUsed(row?.values)], engines)
  }

  ofJudge(evalCase: Case, judge: ModelJudge): Promise<string> {
    return this.ofChecks({ ...evalCase, expect: [], turns: [], judges: [judge] })
  }

  async #writtenOfAgent(): Promise<string[]> {
    // Vite keeps what it read when it traced the imports, which was before they were digested.
    const tracedAt = this.suite.imports?.tracedAt ?? Number.POSITIVE_INFINITY
    const early = this.#ofAgent.files.filter((file) => wasWrittenSince(file, tracedAt))
    const sets = this.#ofAgent.sets.filter(({ root, guessed }) => !guessed || root !== this.unreadFolder)
    return [...new Set([...early, ...(await this.#files.written({ ...this.#ofAgent, sets }))])]
  }

  /** At the end of the run: the files behind the case's fingerprint that were written while it went on. */
  async writtenDuringRun(evalCase: Case): Promise<string[]> {
    this.#agentWritten ??= this.#writtenOfAgent()
    const ofAgent = await this.#agentWritten
    return ofAgent.length > 0 ? ofAgent : this.#files.written(caseDependencies(evalCase))
  }

  async #writtenSince(dependencies: Dependencies, time: number): Promise<string> {
    return [...(await this.#files.of(dependencies)).keys()].find((file) => wasWrittenSince(file, time)) ?? ''
  }

  /** Whether the agent would be given today what it was given then, and is still the same agent. */
  async isFresh({ record, unwatchedSince: since }: Recorded, evalCase: Case): Promise<boolean> {
    if (record.fingerprint !== (await this.of(evalCase, record.variant))) return false
    if (since === undefined) return true
    const ofAgent = await this.#once(`since ${since}`, () => this.#writtenSince(this.#ofAgent, since))
    return !ofAgent && !(await this.#writtenSince(caseDependencies(evalCase), since))
  }
}
