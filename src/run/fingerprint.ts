// A digest of what an agent is and of what it is asked, which tells whether a recording still stands for it.
import { createHash } from 'node:crypto'
import { createReadStream, statSync } from 'node:fs'
import { join } from 'node:path'
import { SHORT_DIGEST } from '../results/attempt-record.js'
import type { AgentIdentity } from '../results/run-folder.js'
import type { EngineConfig } from '../suite/agent/types.js'
import type { Case } from '../suite/case/types.js'
import {
  caseDependencies,
  type Dependencies,
  gradingDependencies,
  suiteDependencies,
} from '../suite/depends/dependencies.js'
import type { ModelJudge } from '../suite/grading/types.js'
import type { Suite, Variant } from '../suite/types.js'
import { isCredentialName } from '../system/credentials.js'
import { type FileSet, findFiles } from '../system/globs.js'
import { isObject } from '../system/json.js'
import type { Masker } from '../system/mask.js'
import { relativePath } from '../system/place.js'

/** Where a value is written changes nothing, and neither does which key pays for a call. */
function essentials(key: string, value: unknown): unknown {
  const isPlace =
    isObject(value) &&
    typeof value.file === 'string' &&
    typeof value.line === 'number' &&
    typeof value.column === 'number'
  if (isPlace || key === 'apiKey') return undefined
  return value instanceof Set ? undefined : value
}

/** Any variable that reaches `custom.env` is masked, but one such as the agent's mode is part of what the agent is. */
function settingsOf(engine: EngineConfig): unknown {
  return engine.kind === 'custom'
    ? Object.entries(engine.env).filter(([name]) => !isCredentialName(name))
    : []
}

async function hashFile(file: string): Promise<string> {
  const hash = createHash('sha256').update(statSync(file).mode & 0o100 ? 'x' : '-')
  for await (const chunk of createReadStream(file)) hash.update(chunk)
  return hash.digest('hex')
}

async function hashSet(set: FileSet): Promise<[path: string, hash: string][]> {
  const hashes: [string, string][] = []
  for (const path of await findFiles(set)) hashes.push([path, await hashFile(join(set.root, path))])
  return hashes
}

/** Reads each dependency once for a run of a suite. */
export class Fingerprints {
  readonly #contents = new Map<string, Promise<string>>()
  #agent: Promise<AgentIdentity> | undefined
  #shared: Promise<string> | undefined

  constructor(
    private readonly suite: Suite,
    private readonly masker: Masker,
  ) {}

  /** The project's own path is left out, so that two checkouts of it agree. */
  #describe(data: unknown): string {
    const root = JSON.stringify(this.suite.projectRoot).slice(0, -1)
    return JSON.stringify(data, essentials).replaceAll(`${root}"`, '"\0"').replaceAll(`${root}/`, '"\0/')
  }

  /** Secrets are left out, so that a new key keeps a recording. */
  #digest(data: unknown, unmasked: unknown = []): string {
    return createHash('sha256')
      .update(this.masker.text(this.#describe(data)))
      .update(this.#describe(unmasked))
      .digest('hex')
  }

  #once(key: string, read: () => Promise<string>): Promise<string> {
    const content = this.#contents.get(key) ?? read()
    this.#contents.set(key, content)
    return content
  }

  #contentsOf({ sets, files }: Dependencies): Promise<string[]> {
    const ofSet = (set: FileSet): Promise<string> =>
      this.#once(JSON.stringify(set, essentials), async () => this.#digest(await hashSet(set)))
    return Promise.all([...sets.map(ofSet), ...files.map((file) => this.#once(file, () => hashFile(file)))])
  }

  async #identify(): Promise<AgentIdentity> {
    const { engine, skillRoot } = this.suite
    const files: [string, string][] = []
    for (const set of suiteDependencies(this.suite)) {
      for (const [path, hash] of await hashSet(set))
        files.push([
          this.masker.text(relativePath(skillRoot, join(set.root, path))),
          hash.slice(0, SHORT_DIGEST),
        ])
    }
    return {
      engine_digest: this.#digest(engine, settingsOf(engine)).slice(0, SHORT_DIGEST),
      skill_files: Object.fromEntries(files),
    }
  }

  agent(): Promise<AgentIdentity> {
    this.#agent ??= this.#identify()
    return this.#agent
  }

  async #ofSuite(): Promise<string> {
    const { skills, setupSteps, declaredEnv } = this.suite
    const installed = skills.map(({ name, target, files }) => [name, target, files.include])
    return this.#digest([await this.agent(), installed, setupSteps, declaredEnv])
  }

  async #digestTask(evalCase: Case): Promise<string> {
    const { id, form, turns, scenario, context, maxTurns, mcpServers } = evalCase
    const contents = await this.#contentsOf(caseDependencies(evalCase))
    const asked = turns.map(({ text, simulated, captures }) => [text, simulated, captures])
    const simulator = scenario || turns.some(({ simulated }) => simulated) ? this.suite.simulator : undefined
    return this.#digest([id, form, asked, scenario, simulator, context, maxTurns, mcpServers, contents])
  }

  /** What the case asks of any agent. Gates are left out: a replay applies them again. */
  ofTask(evalCase: Case): Promise<string> {
    return this.#once(`case ${evalCase.id}`, () => this.#digestTask(evalCase))
  }

  async of(evalCase: Case, variant: Variant): Promise<string> {
    this.#shared ??= this.#ofSuite()
    return this.#digest([variant, await Promise.all([this.#shared, this.ofTask(evalCase)])])
  }

  /** What grades the case. Of the case's own file only the checks count. */
  async ofChecks(evalCase: Case): Promise<string> {
    const { sets, files } = gradingDependencies(evalCase)
    const contents = await this.#contentsOf({
      sets,
      files: files.filter((file) => file !== evalCase.at.file),
    })
    const { expect, judges, turns } = evalCase
    const engines = judges.map((judge) => judge.type === 'agent_judge' && settingsOf(judge.engine))
    return this.#digest([expect, judges, turns.map(({ gate }) => gate), contents], engines)
  }

  ofJudge(evalCase: Case, judge: ModelJudge): Promise<string> {
    return this.ofChecks({ ...evalCase, expect: [], turns: [], judges: [judge] })
  }
}
