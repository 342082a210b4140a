// An attempt whose answers and files come from a recording.
import fs from 'node:fs'
import { join, relative } from 'node:path'
import type { Conversation } from '../../conversation/types.js'
import { readyJudges } from '../../grade/grade.js'
import type { Judgement } from '../../grade/types.js'
import { DIGEST_PREFIX } from '../../model/digest.js'
import type { Judge, ModelJudge } from '../../suite/grading/types.js'
import { startDeadline } from '../../system/deadline.js'
import { messageOf } from '../../system/errors.js'
import { Evidence } from '../../system/evidence.js'
import { REDACTED } from '../../system/mask.js'
import { removeTree } from '../../system/scratch.js'
import type { Attempt } from '../../workspace/attempt.js'
import { settled } from '../../workspace/changes/watch.js'
import { AGENT_EVIDENCE, AttemptRun, type Findings } from '../attempt.js'
import type { SuiteContext, Trial } from '../context.js'
import { NOTHING_KEPT } from './cache.js'
import { playBack } from './playback.js'
import { restoreChanges } from './record.js'
import type { StoredAttempt } from './recordings.js'

const NO_RECORDING = 'there is no recording'
const STALE = 'the agent or its input has changed since the recording'

/** Whoever has just added a case or edited its prompt needs no telling why the agent was called. */
export const isObvious = (reason: string): boolean => reason === NO_RECORDING || reason === STALE

function hasMaskedFile(folder: string): boolean {
  return (fs.existsSync(folder) ? fs.readdirSync(folder, { withFileTypes: true }) : []).some((entry) => {
    const path = join(folder, entry.name)
    return entry.isDirectory() ? hasMaskedFile(path) : fs.readFileSync(path).includes(REDACTED)
  })
}

/** Throws the reason when there is none. */
async function usableRecording({ recordings, fingerprints, redactor }: SuiteContext, trial: Trial) {
  const recorded = recordings.newest(trial)
  if (!recorded) throw new Error(NO_RECORDING)
  const { recorded_files: files, turns } = recorded.record
  if (!recorded.record.fingerprint?.startsWith(DIGEST_PREFIX))
    throw new Error('another version of evalcase made the recording')
  if (!(await fingerprints.isFresh(recorded.record, trial.evalCase, recorded.uncheckedSince)))
    throw new Error(STALE)
  if (!files) throw new Error('the recorded attempt ended in an error')
  if ('not_kept' in files) throw new Error(files.not_kept)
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

/** The criteria may have moved to other lines since they were judged. */
function withPlacesOf(judge: ModelJudge, { passed, assertions }: Judgement): Judgement {
  return {
    passed,
    assertions: assertions.map((assertion, index) => {
      const { at } = judge.criteria[index] ?? judge
      return { ...assertion, failures: assertion.failures.map((failure) => ({ ...failure, at })) }
    }),
  }
}

function copyEvidence(from: string, to: string, path: string): void {
  if (fs.existsSync(join(from, path))) fs.cpSync(join(from, path), join(to, path), { recursive: true })
}

class Replay extends AttemptRun {
  /** The attempts that graded this recording before. */
  #earlier: StoredAttempt[] = []

  /** A model judge that has seen this recording is not paid for the same question twice. */
  protected override async consult(judge: Judge, ask: () => Promise<Judgement>): Promise<Judgement> {
    const { suite, engines, fingerprints } = this.context
    const { evalCase, folder } = this.trial
    if (judge.type === 'agent_judge') {
      const key = await fingerprints.ofJudge(evalCase, judge)
      for (const earlier of this.#earlier) {
        const judgement = earlier.record.judgements?.[key]
        if (!judgement) continue
        const evidence = this.outputs.subfolder('judge')
        copyEvidence(
          earlier.folder,
          folder,
          relative(folder, (judge.id ? evidence.subfolder(judge.id) : evidence).folder),
        )
        return withPlacesOf(judge, judgement)
      }
    }
    await readyJudges({ ...evalCase, judges: [judge] }, suite, engines)
    return ask()
  }

  protected async run(): Promise<void> {
    const { context, trial, findings } = this
    const { evalCase, cancel } = trial
    const { recorded, files } = await usableRecording(context, trial)
    const { engines } = context
    const engine = engines.get(context.suite.engine)
    this.#earlier = [...recorded.replays, recorded]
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
      await this.archive(attempt, conversation)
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
