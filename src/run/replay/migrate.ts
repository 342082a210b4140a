// Reads a recording that has the first version of the key as if it had today's.
import { statSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import type { Assertion } from '../../checks/assertion.js'
import type { LoadedCheck } from '../../checks/matcher.js'
import { type RuleName, ruleText } from '../../checks/tables.js'
import type { Judgement, Step } from '../../grade/types.js'
import { BASELINE } from '../../model/arm.js'
import { type AttemptRecord, SHORT_DIGEST } from '../../results/store/attempt-record.js'
import type { Manifest } from '../../results/store/run-folder.js'
import type { Case } from '../../suite/case/types.js'
import { namedByAgent } from '../../suite/depends/affected.js'
import {
  agentModuleOf,
  caseDefinition,
  dotEnvFiles,
  gradingDependencies,
  loadedDotEnvFiles,
} from '../../suite/depends/dependencies.js'
import { FileDigests, wasWrittenSince } from '../../suite/depends/file-digests.js'
import type { ModelJudge } from '../../suite/grading/types.js'
import type { Suite } from '../../suite/types.js'
import { isSecretFile } from '../../system/credentials.js'
import { displayPath } from '../../system/place.js'
import type { Fingerprints } from '../fingerprint.js'
import { isUsersCode, NO_VERDICT } from './checks.js'
import { FirstKey } from './first-key.js'
import type { Recorded, StoredAttempt } from './recordings.js'

const EARLIER = 'an earlier release made the recording'
const FORMER_THRESHOLD = 0.7
/** Those releases only warned when a judge could not be shown all of the evidence. */
const UNSEEN = /^the judge (saw only|cannot read files)/

/** What the attempt stored for a user's check, which those releases did not keep by a key. */
function assertionsOf(step: Step, { assertions, judge_results = [] }: AttemptRecord): Assertion[] {
  if ('type' in step)
    return step.id
      ? (judge_results.find(({ id }) => id === step.id)?.assertions ?? [])
      : assertions.filter(({ text }) => !text.startsWith('expect.'))
  const rule = ruleText(step as LoadedCheck<RuleName>)
  const texts = step.isRule ? [`expect.rules: ${rule}`] : [rule, `failure: ${rule}`]
  return [...assertions, ...judge_results.flatMap((member) => member.assertions)].filter(({ text }) =>
    texts.includes(text),
  )
}

export class Migration {
  readonly #files = new FileDigests()
  readonly #key: FirstKey
  readonly #agents = new Map<Manifest, Promise<boolean>>()

  constructor(
    private readonly suite: Suite,
    private readonly fingerprints: Fingerprints,
  ) {
    this.#key = new FirstKey(suite, this.#files)
  }

  /** For files that the stored key does not cover, only their times can tell. */
  #requireOlder(files: string[], time: string): void {
    const newer = files.find((file) => wasWrittenSince(file, Date.parse(time)))
    if (newer)
      throw new Error(
        `${EARLIER} and kept no digest of ${displayPath(this.suite.projectRoot, newer)}, which has been written or copied since`,
      )
  }

  /** Those releases did not note what a function read, so all that its code names may be its own. */
  async #namedFiles(): Promise<string[]> {
    const lists = namedByAgent(this.suite).map((root) =>
      statSync(root).isDirectory()
        ? this.#files.list({ root, include: ['**'], exclude: [], guessed: true })
        : [root],
    )
    return (await Promise.all(lists)).flat().filter((file) => !isSecretFile(file))
  }

  async #hasSameFiles({ skill_files: stored, start_time }: Manifest): Promise<boolean> {
    const { suite } = this
    const fileAt = (path: string): string => resolve(suite.skillRoot, path)
    const today = (await this.fingerprints.agent()).skill_files ?? {}
    for (const [path, digest] of Object.entries(stored ?? {})) {
      // An agent that was given a golden file is not today's agent, but one that lay beside a file of secrets is.
      const now = isSecretFile(path) ? await this.#files.ofFile(fileAt(path)) : today[path]
      if (now?.slice(0, SHORT_DIGEST) !== digest) return false
      if (suite.skills.some(({ helpersOfChecks }) => helpersOfChecks?.includes(fileAt(path)))) return false
    }
    // A run that was killed stored no files, and may have missed an edit to any of them.
    const uncovered = Object.keys(today).filter((path) => !stored?.[path])
    if (stored && uncovered.length > 0 && !agentModuleOf(suite)) return false
    const covered = new Set(Object.keys(stored ?? {}).map(fileAt))
    const read = [...uncovered.map(fileAt), ...(await this.#namedFiles())].filter(
      (file) => !covered.has(file),
    )
    // A folder's time shows that a file was removed. The roots also hold results and packages.
    const folders = read
      .map(dirname)
      .filter((folder) => ![suite.skillRoot, suite.projectRoot].includes(folder))
    const dotEnv = dotEnvFiles(suite).filter((file) => !loadedDotEnvFiles(suite).includes(file))
    this.#requireOlder([...read, ...folders, ...dotEnv], start_time)
    return true
  }

  async isFresh({ record, manifest }: Recorded, evalCase: Case): Promise<boolean> {
    const files = manifest.skill_files ?? (await this.fingerprints.agent()).skill_files ?? {}
    if (record.variant === BASELINE && this.suite.against) return false
    const fresh = await this.#key.fingerprints(evalCase, record.variant, files)
    if (!fresh.includes(record.fingerprint ?? '')) return false
    if (!this.#agents.has(manifest)) this.#agents.set(manifest, this.#hasSameFiles(manifest))
    return Boolean(await this.#agents.get(manifest))
  }

  /** Its verdict stands if it saw all that today's judge would, and today's threshold gives the same answer. */
  async #verdictOf(judge: ModelJudge, evalCase: Case, record: AttemptRecord): Promise<Judgement | undefined> {
    if (evalCase.history.length > 0 || record.warnings.some(({ message }) => UNSEEN.test(message)))
      return undefined
    for (const passThreshold of [judge.passThreshold, FORMER_THRESHOLD]) {
      const stored = record.judgements?.[await this.#key.ofJudge(evalCase, { ...judge, passThreshold })]
      if (!stored) continue
      const met = stored.assertions.filter(({ passed }) => passed).length
      return stored.passed === met / stored.assertions.length >= judge.passThreshold ? stored : undefined
    }
    return undefined
  }

  /** A check that passed is run again, since today's rules for it are stricter. One that did not must not turn green. */
  #resultOf(step: Step, evalCase: Case, record: AttemptRecord): Judgement | undefined {
    const assertions = assertionsOf(step, record)
    const failed = assertions.some(({ failures }) => failures.length > 0)
    if (!failed && (assertions.length > 0 || record.status !== 'ERROR')) return undefined
    const { files } = gradingDependencies(this.suite, evalCase)
    this.#requireOlder([this.suite.file, ...caseDefinition(evalCase), ...files], record.start_time)
    return failed ? { passed: false, assertions } : NO_VERDICT
  }

  /** Puts the results that still stand under today's keys. Throws the reason when it cannot tell which do. */
  async withTodaysKeys({ folder, record }: StoredAttempt, evalCase: Case): Promise<StoredAttempt> {
    const judgements = { ...record.judgements }
    for (const [step, key] of await this.fingerprints.stepKeys(evalCase)) {
      const kept = isUsersCode(step)
        ? !record.replayed && this.#resultOf(step, evalCase, record)
        : await this.#verdictOf(step as ModelJudge, evalCase, record)
      if (kept) judgements[key] = kept
    }
    return { folder, record: { ...record, judgements } }
  }
}
