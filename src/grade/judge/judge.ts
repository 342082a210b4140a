// agent_judge: a model decides on each criterion.
import { join } from 'node:path'
import { skillTexts } from '../../agent/api/skill-text.js'
import type { Engine } from '../../agent/types.js'
import type { Assertion } from '../../checks/assertion.js'
import { text } from '../../checks/fields.js'
import { fillAs } from '../../checks/fill.js'
import { ask } from '../../conversation/ask.js'
import type { ModelJudge } from '../../suite/grading/types.js'
import { readInside, statInside, writeInside } from '../../system/confine.js'
import { type Deadline, startDeadline, within } from '../../system/deadline.js'
import { ExecutionError, startOf } from '../../system/errors.js'
import { LIMITS } from '../../system/limits.js'
import { safeName } from '../../system/names.js'
import { decode } from '../../system/text.js'
import type { Attempt } from '../../workspace/attempt.js'
import { fillOf } from '../captures.js'
import { noVerdict } from '../no-verdict.js'
import type { Grading, JudgeKind, Judgement } from '../types.js'
import { blankAnswer, type Finding, readAnswer } from './answer.js'
import { gatherMaterial } from './material.js'
import { withCorrection, writePrompt } from './prompt.js'
import { inWorkspaceCopy, JUDGE_FOLDER } from './workspace-copy.js'

/** A judge that is ready to be asked. */
interface ReadyJudge {
  judge: ModelJudge
  engine: Engine
  attempt: Attempt
  prompt: string
  answerFile?: string
}

function guidanceOf({ skills }: ModelJudge, { seesWorkspace, skillDir }: Engine): string | undefined {
  if (!seesWorkspace) return skillTexts(skills)
  const lines = skills.map(({ name, target }) => {
    const folder = target ?? (skillDir && join(skillDir, safeName(name)))
    return `Read ${join(folder, 'SKILL.md')} (the skill ${name}) and judge by it.`
  })
  return lines.join('\n')
}

/** A capture is the agent's own text, so it is kept to one line and cannot pass for another criterion. */
function withCaptures(judge: ModelJudge, grading: Grading): ModelJudge {
  const fill = fillOf(grading)
  const criteria = judge.criteria.map(({ value, at }) => ({
    value: fillAs(text, value, (name) => fill(name)?.replace(/\s*[\r\n]\s*/g, ' ')),
    at,
  }))
  return { ...judge, criteria }
}

async function prepare(judge: ModelJudge, grading: Grading, signal: AbortSignal): Promise<ReadyJudge> {
  const engine = grading.engines.get(judge.engine)
  const { seesWorkspace } = engine
  const warn = (message: string): void => grading.attempt.warn({ message, at: judge.at })
  const material = await gatherMaterial(judge, grading)
  const place = seesWorkspace
    ? await inWorkspaceCopy(grading.attempt, judge, engine, signal)
    : grading.attempt
  const attempt = { ...place, mcpServers: [] }
  const pathOf = (name: string): string => join(attempt.workspace, JUDGE_FOLDER, safeName(name))
  const save = (name: string, content: Buffer): string => {
    writeInside(attempt.workspace, pathOf(name), content)
    grading.evidence.subfolder('material').write(safeName(name), content)
    return pathOf(name)
  }
  if (judge.answersInFile && !seesWorkspace)
    warn(`${judge.engine.name} cannot write files, so output.mode: file is ignored and its reply is read`)
  const answerFile = judge.answersInFile && seesWorkspace ? pathOf('answer.json') : undefined
  const prompt = writePrompt({
    ...material,
    judge,
    save: seesWorkspace ? save : undefined,
    guidance: guidanceOf(judge, engine),
    answerFile,
    warn,
  })
  return { judge, engine, attempt, prompt, answerFile }
}

async function askOnce(ready: ReadyJudge, grading: Grading, deadline: Deadline): Promise<string> {
  const { judge, attempt, answerFile } = ready
  const { evidence, cancel, spend } = grading
  const name = `call-${grading.nextCall(judge)}`
  if (answerFile) writeInside(attempt.workspace, answerFile, blankAnswer(judge.criteria.length))
  const reply = await ask({ ...ready, role: 'judge', deadline, cancel, evidence, name, spend })
  if (!answerFile) return reply
  const written = statInside(attempt.workspace, answerFile)?.isFile()
    ? decode(readInside(attempt.workspace, answerFile, LIMITS.resultBytes))
    : ''
  evidence.subfolder(name).add('answer.json', written)
  return written
}

async function findingsOf(ready: ReadyJudge, grading: Grading, deadline: Deadline): Promise<Finding[]> {
  const criteria = ready.judge.criteria.length
  const first = readAnswer(await askOnce(ready, grading, deadline), criteria)
  if ('findings' in first) return first.findings
  const answer = await askOnce(
    { ...ready, prompt: withCorrection(ready.prompt, first.faults) },
    grading,
    deadline,
  )
  const second = readAnswer(answer, criteria)
  if ('findings' in second) return second.findings
  throw new ExecutionError(
    `its answer was still unusable after one correction: ${second.faults.join('; ')}`,
    {
      excerpts: [startOf('answer', answer)],
    },
  )
}

function judgementOf({ criteria, passThreshold }: ModelJudge, findings: Finding[]): Judgement {
  const met = findings.filter(({ passed }) => passed).length
  const score = `${met} of ${criteria.length} criteria met, pass_threshold ${passThreshold}`
  const assertions = criteria.map(({ value: criterion, at }, index): Assertion => {
    const { passed, evidence, failures } = findings[index] as Finding
    const why = failures.join('; ').trim() || evidence.join('; ')
    const message = `the judge found this unmet: ${criterion.trim()} (${why}; ${score})`
    return {
      text: criterion,
      passed,
      evidence: [...evidence, ...failures].join('; '),
      failures: passed ? [] : [{ message, at }],
    }
  })
  return { passed: met / criteria.length >= passThreshold, assertions }
}

export const modelJudge: JudgeKind<ModelJudge> = {
  ready: (judge, _suite, engines) => engines.get(judge.engine).ready(),

  assertionTexts: ({ criteria }) => criteria.map(({ value }) => value),

  async run(judge, grading) {
    const deadline = startDeadline(judge.timeLimit ?? grading.evalCase.timeLimit)
    try {
      const ready = await within(deadline, grading.cancel, (signal) =>
        prepare(withCaptures(judge, grading), grading, signal),
      )
      return judgementOf(judge, await findingsOf(ready, grading, deadline))
    } catch (error) {
      throw noVerdict(`the judge ${judge.engine.name}`, error, judge.at)
    }
  },
}
