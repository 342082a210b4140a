// An attempt whose answers and files come from a recording.
import fs from 'node:fs'
import { join, relative } from 'node:path'
import type { Conversation } from '../../conversation/types.js'
import { readyJudges } from '../../grade/grade.js'
import type { Judgement, Step } from '../../grade/types.js'
import { DIGEST_PREFIX, versionOf } from '../../model/digest.js'
import type { Judge } from '../../suite/grading/types.js'
import { sum } from '../../system/collections.js'
import { startDeadline } from '../../system/deadline.js'
import { ExecutionError, messageOf } from '../../system/errors.js'
import { Evidence } from '../../system/evidence.js'
import { REDACTED } from '../../system/mask.js'
import { removeTree } from '../../system/scratch.js'
import type { Attempt } from '../../workspace/attempt.js'
import { settled } from '../../workspace/changes/watch.js'
import { AGENT_EVIDENCE, AttemptRun, type Findings } from '../attempt.js'
import type { SuiteContext, Trial } from '../context.js'
import type { Fingerprints } from '../fingerprint.js'
import { NOTHING_KEPT } from './cache.js'
import { isUsersCode, looksAtWorkspace, withTodaysPlaces } from './checks.js'
import { Migration } from './migrate.js'
import { playBack } from './playback.js'
import { restoreChanges } from './record.js'
import type { Recorded, StoredAttempt } from './recordings.js'

const NO_RECORDING = 'there is no recording'
const STALE = 'the agent or its input has changed since the recording'
const NEW_CHECK = "a check of the user's own has no recorded result"
const ONLY_WORKSPACE =
  'a script, command or function that is new or edited, or whose result was not kept, was run on a recording. Only the workspace was restored, so if it looks anywhere else, such as at a database, run the case live'

/** Whoever has just added a case or edited one needs no telling why the agent was called. */
export const isObvious = (reason: string): boolean => [NO_RECORDING, STALE, NEW_CHECK].includes(reason)

function hasMaskedFile(folder: string): boolean {
  return (fs.existsSync(folder) ? fs.readdirSync(folder, { withFileTypes: true }) : []).some((entry) => {
    const path = join(folder, entry.name)
    return entry.isDirectory() ? hasMaskedFile(path) : fs.readFileSync(path).includes(REDACTED)
  })
}

const migrations = new WeakMap<Fingerprints, Migration>()

/** Throws the reason when there is none. */
async function freshRecording(
  { recordings, fingerprints, suite }: SuiteContext,
  trial: Trial,
): Promise<Recorded> {
  const { evalCase } = trial
  const recorded = recordings.newest(trial)
  if (!recorded) throw new Error(NO_RECORDING)
  const version = versionOf(recorded.record.fingerprint ?? '')
  if (version === DIGEST_PREFIX) {
    if (await fingerprints.isFresh(recorded.record, evalCase, recorded.manifest)) return recorded
    throw new Error(STALE)
  }
  if (version) throw new Error('a later release of evalcase made the recording')
  const migration = migrations.get(fingerprints) ?? new Migration(suite, fingerprints)
  migrations.set(fingerprints, migration)
  if (!(await migration.isFresh(recorded, evalCase))) throw new Error(STALE)
  const migrate = (stored: StoredAttempt): Promise<StoredAttempt> =>
    migration.withTodaysKeys(stored, evalCase)
  return {
    ...recorded,
    ...(await migrate(recorded)),
    replays: await Promise.all(recorded.replays.map(migrate)),
  }
}

/** Throws the reason when there is none. */
async function usableRecording(context: SuiteContext, trial: Trial) {
  const { fingerprints, redactor, options } = context
  const recorded = await freshRecording(context, trial)
  const { recorded_files: files, turns } = recorded.record
  if (!files) throw new Error('the recorded attempt ended in an error')
  if ('not_kept' in files) throw new Error(files.not_kept)
  if (sum(turns.map((turn) => turn.duration_ms)) > trial.evalCase.timeLimit.seconds * 1000)
    throw new Error("the recorded attempt took longer than today's time limit")
  // Watch mode replays without being asked to, and so only where that cannot differ from a live run.
  for (const [step, key] of options.replay ? [] : await fingerprints.stepKeys(trial.evalCase))
    if (isUsersCode(step) && !recorded.record.judgements?.[key]?.assertions.length) throw new Error(NEW_CHECK)
  const text = JSON.stringify([turns, files])
  if (
    text.includes(REDACTED) ||
    redactor.masker.finds(text) ||
    hasMaskedFile(join(recorded.folder, AGENT_EVIDENCE))
  )
    throw new Error('a secret was masked in the recording')
  return { recorded, files }
}

/** A reply may name a file by its absolute path, which a script then opens. */
function relocate(conversation: Conversation, from: string, attempt: Attempt): Conversation {
  const inJson = (path: string): string => JSON.stringify(path).slice(1, -1)
  const parts = from ? JSON.stringify(conversation.turns).split(inJson(from)) : []
  return parts.length > 1
    ? { ...conversation, turns: JSON.parse(parts.join(inJson(attempt.workspace))) }
    : conversation
}

function copyEvidence(from: string, to: string, path: string): void {
  if (fs.existsSync(join(from, path))) fs.cpSync(join(from, path), join(to, path), { recursive: true })
}

class Replay extends AttemptRun {
  /** The attempts that graded this recording before, with the live one first. */
  #earlier: StoredAttempt[] = []
  /** The user's checks that were not run, since they keep their results. */
  readonly #notRun: (() => Promise<unknown>)[] = []

  #copyJudgeEvidence(judge: Judge, from: StoredAttempt): void {
    const { folder } = this.trial
    const evidence = this.outputs.subfolder('judge')
    copyEvidence(
      from.folder,
      folder,
      relative(folder, (judge.id ? evidence.subfolder(judge.id) : evidence).folder),
    )
  }

  protected override async consult(step: Step, ask: () => Promise<Judgement>, key = ''): Promise<Judgement> {
    const { suite, engines } = this.context
    const earlier = this.#earlier.find(({ record }) => record.judgements?.[key])
    const judgement = earlier?.record.judgements?.[key]
    if (isUsersCode(step) && earlier !== this.#earlier[0])
      this.findings.warnings.push({ message: ONLY_WORKSPACE })
    if (!earlier || !judgement) {
      // This check may need the files that an earlier one makes, such as a build's.
      for (const run of looksAtWorkspace(step) ? this.#notRun.splice(0) : []) await run().catch(() => {})
      if ('type' in step) await readyJudges({ ...this.trial.evalCase, judges: [step] }, suite, engines)
      return ask()
    }
    if (isUsersCode(step)) this.#notRun.push(ask)
    else this.#copyJudgeEvidence(step as Judge, earlier)
    if (judgement.assertions.length > 0) return withTodaysPlaces(step, judgement, suite.projectRoot)
    const message = `the check gave no verdict on this recording, and is unchanged, so a replay does not run it again: ${earlier.record.error?.message}`
    throw new ExecutionError(message, { kind: 'permanent', at: step.at })
  }

  protected async run(): Promise<void> {
    const { context, trial, findings } = this
    const { evalCase, cancel } = trial
    const { recorded, files } = await usableRecording(context, trial)
    const { engines } = context
    const engine = engines.get(context.suite.engine)
    this.#earlier = [recorded, ...recorded.replays]
    await this.inWorkspace(async (attempt) => {
      const deadline = startDeadline(evalCase.timeLimit)
      const evidence = new Evidence(attempt.privateFolder(), attempt.masker)
      const setup = {
        attempt,
        evalCase,
        engine,
        engines,
        deadline,
        cancel,
        evidence,
        outputs: this.outputs,
        onTurn: () => {},
      }
      const conversation = await playBack(setup, recorded.record.turns)
      const watch = await this.prepare(attempt, engine, deadline)
      const kept = context.cache.load(trial, files.digest)
      if (!kept) throw new Error("the recording's files are no longer in the cache")
      if (kept !== NOTHING_KEPT) restoreChanges(attempt.workspace, kept, files.workspace)
      for (const path of kept.own) attempt.ownPaths.add(join(attempt.workspace, path))

      // The recording has proved good. What breaks from here on would break in a live attempt too.
      findings.replayOf = recorded.path
      this.recordedAt = new Date(recorded.record.start_time)
      await this.noteKey()
      copyEvidence(recorded.folder, trial.folder, AGENT_EVIDENCE)
      conversation.artifacts = recorded.record.artifacts.filter((path) =>
        path.startsWith(`${AGENT_EVIDENCE}/`),
      )
      for (const turn of conversation.turns) this.announce(turn)
      await this.archive(attempt, conversation, kept.files)
      await this.judge(
        attempt,
        relocate(conversation, files.workspace, attempt),
        await settled(watch.describe(kept.files)),
      )
    })
  }
}

/** The findings, or else why the trial must run live. */
export async function replayAttempt(context: SuiteContext, trial: Trial): Promise<Findings | string> {
  const findings = await new Replay(context, trial).settle()
  if (findings.replayOf) return findings
  if (findings.keptWorkspace) await removeTree(findings.keptWorkspace)
  return messageOf(findings.error)
}
