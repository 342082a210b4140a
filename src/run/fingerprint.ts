// A case's key: the digests of its agent, its task and its checks, which tell whether a stored attempt is out of date.
import { createHash, randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import type { Step } from '../grade/types.js'
import { BASELINE, type Variant } from '../model/arm.js'
import { areComparable, DIGEST_PREFIX } from '../model/digest.js'
import { ATTEMPT_FILE, type AttemptRecord, SHORT_DIGEST } from '../results/store/attempt-record.js'
import type { AgentIdentity, Manifest } from '../results/store/run-folder.js'
import type { Case } from '../suite/case/types.js'
import {
  agentModuleOf,
  caseDefinition,
  caseDependencies,
  type Dependencies,
  dotEnvFiles,
  helperDependencies,
} from '../suite/depends/dependencies.js'
import { FileDigests, MOST_GUESSED_FILES, wasWrittenSince } from '../suite/depends/file-digests.js'
import { isSource } from '../suite/depends/named-files.js'
import { type Part, Parts } from '../suite/depends/parts.js'
import type { Suite } from '../suite/types.js'
import { getOrInsert } from '../system/collections.js'
import { isWithin } from '../system/confine.js'
import { type FileSet, findEmptyFolders } from '../system/globs.js'
import type { Masker } from '../system/mask.js'
import { relativePath } from '../system/place.js'
import { rememberedSteps } from './replay/checks.js'

/** The key as an attempt stores it. `fingerprint` covers the agent and the task together. */
export type CaseKey = Record<'fingerprint' | 'task_fingerprint' | 'checks_fingerprint', string>

export type Change = 'none' | 'edited' | 'unknown'

const LONGEST_STORING_MS = 60_000

const digestOf = (...data: unknown[]): string =>
  DIGEST_PREFIX + createHash('sha256').update(JSON.stringify(data)).digest('hex')

/** For a model judge, a workspace that is a repository gets a commit before the agent starts. */
export function getsCommit({ judges, context: { git, fixture } }: Case): boolean {
  return (
    judges.some(({ type }) => type === 'agent_judge') &&
    (git !== undefined || (fixture !== undefined && existsSync(join(fixture.value, '.git'))))
  )
}

/** One run of a suite has one, so that each file is read once. */
export class Fingerprints {
  readonly #files = new FileDigests()
  readonly #known = new Map<string, Promise<unknown>>()
  readonly #parts: Parts
  /** A folder with too many files to read. While there is one, no two runs have the same fingerprint. */
  unreadFolder: string | undefined

  /** `baseline` tells one agent at a git ref from another. */
  constructor(
    private readonly suite: Suite,
    private readonly masker: Masker,
    private readonly baseline: unknown = [],
  ) {
    this.#parts = new Parts(suite)
  }

  #once<T>(name: string, make: () => Promise<T>): Promise<T> {
    return getOrInsert(this.#known, name, make) as Promise<T>
  }

  async #digestSet(set: FileSet): Promise<string> {
    const files = (await this.#files.ofSet(set)).map(([file, hash]) => [relativePath(set.root, file), hash])
    return digestOf(files, await findEmptyFolders(set))
  }

  #contentsOf({ sets, files }: Dependencies): Promise<string[]> {
    const ofSets = sets.map((set) => this.#once(JSON.stringify(set), () => this.#digestSet(set)))
    return Promise.all([...ofSets, ...files.map((file) => this.#files.ofFile(file))])
  }

  async #digestPart(part: Part): Promise<string> {
    return digestOf(part.settings, await this.#contentsOf(part))
  }

  /** The agent's files, less those of a folder that is too large to read. */
  #agentFiles(): Promise<Dependencies> {
    return this.#once('agent files', async () => {
      const sets: FileSet[] = []
      for (const set of this.#parts.agent.sets) {
        if (set.guessed && (await this.#files.list(set)).length > MOST_GUESSED_FILES)
          this.unreadFolder = set.root
        else sets.push(set)
      }
      return { sets, files: this.#parts.agent.files }
    })
  }

  /** The agent's part of the key, file by file, so that a comparison can name what differs. */
  agent(): Promise<AgentIdentity> {
    return this.#once('agent', async () => {
      const files = [...(await this.#files.of(await this.#agentFiles()))].map(([file, hash]) => [
        this.masker.text(relativePath(this.suite.skillRoot, file)),
        hash.slice(0, SHORT_DIGEST),
      ])
      return {
        engine_digest: digestOf(this.#parts.agent.settings).slice(0, SHORT_DIGEST),
        skill_files: Object.fromEntries(files),
      }
    })
  }

  /** It is for the end of the run, and gives the files that a function read, and that its key does not have. */
  async filesRead(runStart: number): Promise<Manifest['files_read']> {
    const { skill_files } = await this.agent()
    const digests: Record<string, string> = {}
    for (const file of this.suite.imports?.filesRead.files ?? []) {
      const path = this.masker.text(relativePath(this.suite.skillRoot, file))
      if (Object.hasOwn(skill_files, path)) continue
      digests[path] = wasWrittenSince(file, runStart) ? 'edited during the run' : await this.#digestRead(file)
    }
    return Object.keys(digests).length > 0 ? digests : undefined
  }

  /**
   * It is for the end of the run, and gives the files in the skill root that a function only writes, and that are
   * still there.
   */
  filesWritten(): Manifest['files_written'] {
    const { imports, skillRoot } = this.suite
    const files = imports?.filesRead.outputs.filter((file) => isWithin(skillRoot, file) && existsSync(file))
    return files?.length ? files.map((file) => this.masker.text(relativePath(skillRoot, file))) : undefined
  }

  async #digestRead(file: string): Promise<string> {
    return (await this.#files.ofRead(file).catch(() => 'unreadable')).slice(0, SHORT_DIGEST)
  }

  /** Whether the files that an earlier run's function read are as they were. They count for this run too from now on. */
  #readsAreSame({ run_id, files_read = {} }: Manifest): Promise<boolean> {
    return this.#once(`read in ${run_id}`, async () => {
      const answers = Object.entries(files_read).map(async ([path, digest]) => {
        const file = resolve(this.suite.skillRoot, path)
        this.suite.imports?.filesRead.note(file)
        return digest === (await this.#digestRead(file))
      })
      return (await Promise.all(answers)).every(Boolean)
    })
  }

  async #digestVariant(variant: Variant): Promise<string> {
    const installed = this.suite.skills.map(({ name, target, files }) => [name, target, files.include])
    const baseline = variant === BASELINE ? this.baseline : []
    return digestOf(variant, await this.agent(), installed, baseline, this.unreadFolder && randomUUID())
  }

  keyOf(evalCase: Case, variant: Variant): Promise<CaseKey> {
    return this.#once(`key ${variant} ${evalCase.id}`, async () => {
      const agent = await this.#once(variant, () => this.#digestVariant(variant))
      const task = await this.#digestPart(this.#parts.task(evalCase))
      return {
        fingerprint: digestOf(agent, task, getsCommit(evalCase)),
        task_fingerprint: task,
        checks_fingerprint: await this.#digestPart(this.#parts.checks(evalCase)),
      }
    })
  }

  /** The keys of the checks and judges whose results are recorded. Each changes only when that one is edited. */
  stepKeys(evalCase: Case): Promise<Map<Step, string>> {
    return this.#once(`steps ${evalCase.id}`, async () => {
      const keys = new Map<Step, string>()
      const earlier: string[] = []
      const forbidden = new Set<Step>(
        evalCase.judges.flatMap((judge) => ('failure' in judge ? judge.failure : [])),
      )
      for (const step of rememberedSteps(evalCase)) {
        const alone =
          'type' in step ? { expect: [], judges: [step] } : { expect: [step] as Case['expect'], judges: [] }
        const digest = await this.#digestPart(this.#parts.checks({ ...evalCase, turns: [], ...alone }))
        // A command that is written twice may not give the same result twice.
        keys.set(
          step,
          digestOf(digest, forbidden.has(step), earlier.filter((each) => each === digest).length),
        )
        earlier.push(digest)
      }
      return keys
    })
  }

  /** It is for the end of the run, and gives the files of the agent, the task or a check's data that were written while it went on. */
  async writtenDuringRun(evalCase: Case): Promise<string[]> {
    const ofAgent = await this.#once('written', async () => {
      // Vite keeps what it read when it traced the imports, which was before they were digested.
      const tracedAt = this.suite.imports?.tracedAt ?? Number.POSITIVE_INFINITY
      const early = this.#parts.agent.files.filter((file) => wasWrittenSince(file, tracedAt))
      const written = await this.#files.written(await this.#agentFiles())
      const outputs = new Set(this.suite.imports?.filesRead.outputs)
      return [...new Set([...early, ...written.filter((file) => !outputs.has(file))])]
    })
    if (ofAgent.length > 0) return ofAgent
    // Such data of a check is the world that it looks at, and a replay would take the change for an edit to the check.
    const ofChecks = await this.#files.written(helperDependencies(this.suite, evalCase))
    return [
      ...(await this.#files.written(caseDependencies(evalCase))),
      ...ofChecks.filter((file) => !isSource(file)),
    ]
  }

  /** Whether a file of the agent, of the task or of `others` has been written since `time`. */
  async #wasWrittenSince(time: number, evalCase: Case, ...others: Dependencies[]): Promise<boolean> {
    const holdsWritten = async (dependencies: Dependencies): Promise<boolean> =>
      [...(await this.#files.of(dependencies)).keys()].some((file) => wasWrittenSince(file, time))
    const ofAgent = this.#once(`since ${time}`, async () => holdsWritten(await this.#agentFiles()))
    const answers = [ofAgent, ...[caseDependencies(evalCase), ...others].map(holdsWritten)]
    return (await Promise.all(answers)).includes(true)
  }

  /** Whether the agent is still the same as in the run that made the record, and would be asked the same. */
  async isFresh(record: AttemptRecord, evalCase: Case, run: Manifest): Promise<boolean> {
    if (record.fingerprint !== (await this.keyOf(evalCase, record.variant)).fingerprint) return false
    if (run.engine_digest) return this.#readsAreSame(run)
    // That run was killed before it could note what was read, or look for edits made while it went on.
    return !agentModuleOf(this.suite) && !(await this.#wasWrittenSince(Date.parse(run.start_time), evalCase))
  }

  /** Whether the agent, the task or the checks have been edited since the attempt that is stored in `folder`. */
  async changeSince(record: AttemptRecord, evalCase: Case, run: Manifest, folder: string): Promise<Change> {
    if (!record.fingerprint) return 'none'
    const key = await this.keyOf(evalCase, record.variant)
    if (areComparable(record.fingerprint, key.fingerprint)) {
      if (record.checks_fingerprint !== key.checks_fingerprint || !(await this.#readsAreSame(run)))
        return 'edited'
      return record.fingerprint === key.fingerprint ? 'none' : this.unreadFolder ? 'unknown' : 'edited'
    }
    // Another version of evalcase made the stored key, so only the times of the files can tell.
    const start = Date.parse(record.start_time)
    const { file, engine } = this.suite
    const files = [file, engine.at.file, ...caseDefinition(evalCase), ...dotEnvFiles(this.suite)]
    if (!(await this.#wasWrittenSince(start, evalCase, this.#parts.checks(evalCase), { sets: [], files })))
      return 'none'
    // They say nothing where the results themselves were copied later, as into a new checkout.
    return wasWrittenSince(join(folder, ATTEMPT_FILE), start + record.wall_ms + LONGEST_STORING_MS)
      ? 'unknown'
      : 'edited'
  }
}
