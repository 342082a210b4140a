// agent_judge: a model decides on each criterion.
import { basename, join } from 'node:path'
import type { Engine } from '../../agent/types.js'
import { text } from '../../checks/fields.js'
import { fillAs } from '../../checks/fill.js'
import { ask } from '../../conversation/ask.js'
import type { MediaKind } from '../../model/message.js'
import { mediaTakenBy } from '../../suite/engine/custom/abilities.js'
import { criteriaOf, type ModelJudge } from '../../suite/grading/types.js'
import { getOrInsert } from '../../system/collections.js'
import { readInside, statInside, writeInside } from '../../system/confine.js'
import { type Deadline, startDeadline, within } from '../../system/deadline.js'
import { asExecutionError, ExecutionError, failureOf, startOf } from '../../system/errors.js'
import { LIMITS } from '../../system/limits.js'
import { decode } from '../../system/text.js'
import type { Attempt } from '../../workspace/attempt.js'
import { folderOfSkill, skillTexts } from '../../workspace/skills.js'
import { fillOf } from '../check-input.js'
import type { Grading, JudgeKind } from '../types.js'
import { type Finding, readAnswer } from './answer.js'
import { blankAnswer } from './answer-shape.js'
import { gatherMaterials, type Material } from './material.js'
import { type JudgePrompt, withCorrection, writePrompt } from './prompt.js'
import { judgementOf } from './verdict.js'
import { COPY_GUIDANCE, inWorkspaceCopy, JUDGE_FOLDER, nameAsData } from './workspace-copy.js'

/** A judge that is ready to be asked. */
interface ReadyJudge {
  judge: ModelJudge
  engine: Engine
  attempt: Attempt
  answerFile?: string
  /** Writes the prompt, with the files of these kinds attached. */
  promptWith(media: MediaKind[]): JudgePrompt
}

function guidanceOf({ skills }: ModelJudge, { seesWorkspace, skillDir }: Engine): string[] {
  const pointers = skills.map(
    (skill) =>
      `Read ${join(folderOfSkill(skill, skillDir), 'SKILL.md')} (the skill ${skill.name}) and judge by it.`,
  )
  const ofSkills = seesWorkspace ? pointers.join('\n') : skillTexts(skills)
  return [...(seesWorkspace ? [COPY_GUIDANCE] : []), ...(ofSkills ? [`## Guidance\n${ofSkills}`] : [])]
}

/** A capture is the agent's own text, so it is kept to one line and cannot pass for another criterion. */
function withCaptures(judge: ModelJudge, grading: Grading): ModelJudge {
  const valueFor = fillOf(grading)
  const fill = (template: string): string =>
    fillAs(text, template, (name) => valueFor(name)?.replace(/\s*[\r\n]\s*/g, ' '))
  const criteria = judge.criteria.map((criterion) => ({ ...criterion, value: fill(criterion.value) }))
  return { ...judge, criteria, reference: judge.reference && fill(judge.reference) }
}

async function prepare(judge: ModelJudge, grading: Grading, signal: AbortSignal): Promise<ReadyJudge> {
  const engine = grading.engines.get(judge.engine)
  const { seesWorkspace: readsFiles } = engine
  const materials = await gatherMaterials(judge, grading, readsFiles)
  const place = readsFiles ? await inWorkspaceCopy(grading.attempt, judge, engine, signal) : grading.attempt
  const attempt = { ...place, mcpServers: [] }
  const pathOf = (name: string): string => join(attempt.workspace, JUDGE_FOLDER, name)
  const saved = new Map<Material, string>()
  function store({ name, content }: Material): string {
    const evidence = grading.evidence.subfolder('material')
    const stored = basename(evidence.add(nameAsData(name), content))
    if (!readsFiles) return join(evidence.folder, stored)
    writeInside(attempt.workspace, pathOf(stored), content)
    return pathOf(stored)
  }
  const save = (piece: Material): string => getOrInsert(saved, piece, () => store(piece))
  if (judge.answersInFile && !readsFiles) {
    const message = `${judge.engine.name} cannot write files, so output.mode: file is ignored and its reply is read`
    attempt.warn({ message, at: judge.at })
  }
  const answerFile = judge.answersInFile && readsFiles ? pathOf('answer/answer.json') : undefined
  const delivery = { save, readsFiles, guidance: guidanceOf(judge, engine), answerFile }
  const promptWith = (media: MediaKind[]): JudgePrompt =>
    writePrompt(judge, materials, { ...delivery, media })
  return { judge, engine, attempt, answerFile, promptWith }
}

async function askOnce(
  ready: ReadyJudge,
  question: JudgePrompt,
  grading: Grading,
  deadline: Deadline,
): Promise<string> {
  const { judge, engine, attempt, answerFile } = ready
  const { evidence, cancel, spend } = grading
  const name = `call-${grading.nextCall(judge)}`
  if (answerFile) writeInside(attempt.workspace, answerFile, blankAnswer(judge.criteria))
  const reply = await ask({
    ...question,
    attempt,
    engine,
    role: 'judge',
    deadline,
    cancel,
    evidence,
    name,
    spend,
  })
  if (!answerFile) return reply
  const written = statInside(attempt.workspace, answerFile)?.isFile()
    ? decode(readInside(attempt.workspace, answerFile, LIMITS.resultBytes))
    : ''
  evidence.subfolder(name).add('answer.json', written)
  return written
}

/** Asks for one vote, and for one correction if the answer cannot be used. */
async function vote(
  ready: ReadyJudge,
  question: JudgePrompt,
  grading: Grading,
  deadline: Deadline,
): Promise<Finding[]> {
  const read = (answer: string) => readAnswer(answer, ready.judge.criteria, question.unseen.length > 0)
  const first = read(await askOnce(ready, question, grading, deadline))
  if ('findings' in first) return first.findings
  const corrected = { ...question, prompt: withCorrection(question.prompt, first.faults) }
  const answer = await askOnce(ready, corrected, grading, deadline)
  const second = read(answer)
  if ('findings' in second) return second.findings
  const message = `its answer was still unusable after one correction: ${second.faults.join('; ')}`
  throw new ExecutionError(message, { excerpts: [startOf('answer', answer)] })
}

/** A model without vision, or a file that it cannot open, makes its server refuse the whole request. */
function mayRefuseMedia({ status, excerpts }: ExecutionError): boolean {
  if (status === undefined) return false
  return (
    [400, 413, 415, 422].includes(status) ||
    excerpts.some((each) => /image|multimodal|vision/i.test(each.text))
  )
}

/** The kinds of file to attach. Each list is tried when the server has refused the one before it. */
function mediaToTry({ engine }: ModelJudge): MediaKind[][] {
  return mediaTakenBy(engine) ? [['image', 'pdf'], ['image'], []] : [[]]
}

export const modelJudge: JudgeKind<ModelJudge> = {
  ready: (judge, _suite, engines) => engines.get(judge.engine).ready(),

  assertionTexts: ({ criteria }) => criteria.map(({ value }) => value),

  async run(judge, grading) {
    const newDeadline = (): Deadline => startDeadline(judge.timeLimit ?? grading.evalCase.timeLimit)
    try {
      const ready = await within(newDeadline(), grading.cancel, (signal) =>
        prepare(withCaptures(judge, grading), grading, signal),
      )
      const choices = mediaToTry(judge)
      let question = ready.promptWith(choices.shift() ?? [])
      const votes: Finding[][] = []
      while (votes.length < judge.votes) {
        try {
          votes.push(await vote(ready, question, grading, newDeadline()))
        } catch (error) {
          const sent = question.attachments.length
          if (sent === 0 || !mayRefuseMedia(asExecutionError(error))) throw error
          while (question.attachments.length === sent) question = ready.promptWith(choices.shift() ?? [])
        }
      }
      const { judges } = grading.evalCase
      const earlier = criteriaOf(
        judges.slice(
          0,
          judges.findIndex(({ id }) => id === judge.id),
        ),
      ).length
      return judgementOf(judge, votes, question.unseen, earlier)
    } catch (error) {
      throw failureOf(`the judge ${judge.engine.name} gave no verdict`, error, judge.at)
    }
  },
}
