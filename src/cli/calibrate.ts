import { setMaxListeners } from 'node:events'
import { existsSync, mkdirSync, mkdtempSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { Assertion } from '../checks/assertion.js'
import type { Usage } from '../model/recording.js'
import { parseOptions } from '../options/parse.js'
import { describeAgreement, describeIdleTest, type JudgedReply } from '../report/calibration.js'
import { describeUsage, percent } from '../report/wording.js'
import { agreementOf } from '../results/agreement.js'
import { createOutputFolder } from '../results/store/run-folder.js'
import { Calibrator, IDLE_REPLY, type SampleResult } from '../run/calibrate.js'
import { isJudgedByFunction } from '../run/functions.js'
import { outputLocation } from '../run/plan.js'
import { Redactor } from '../run/redact.js'
import { Run } from '../run/run.js'
import type { LoadRequest } from '../suite/context.js'
import { Diagnostics } from '../suite/diagnostics.js'
import { criteriaOf, decides, modelJudgesOf } from '../suite/grading/types.js'
import { type Label, readLabels, type SuiteCase } from '../suite/labels.js'
import type { Catalog, Selection } from '../suite/select/catalog.js'
import { isBroken, type Suite } from '../suite/types.js'
import { getOrInsert, groupBy } from '../system/collections.js'
import { messageOf, UsageError } from '../system/errors.js'
import { displayPath, formatPlace, relativePlace } from '../system/place.js'
import { Semaphore } from '../system/semaphore.js'
import { count, printable } from '../system/text.js'
import type * as Worker from '../vitest/worker/index.js'
import { type Arguments, type Command, pickOptions } from './command.js'
import { configForUsersCode } from './run.js'
import { errorsOf, printProblems, selectSuites } from './suites.js'

const PROGRESS_MS = 2000

/** A label, or a case that is to get the reply that does nothing. */
type Question = SuiteCase & Partial<Label>

const callsFunction = ({ evalCase }: Question): boolean => isJudgedByFunction(evalCase)

interface Answers {
  replies: JudgedReply[]
  usage: Usage
  /** Why some questions were not asked. */
  stopped?: string
}

function refuseProblems(suite: Selection['suite'], problems: Diagnostics['errors'], what: string): void {
  printProblems(suite, 'error', problems)
  if (problems.length > 0) throw new UsageError(`${what} has ${count(problems.length, 'problem')}`)
}

async function questionsFor(
  catalog: Catalog,
  selections: Selection[],
  labelFile: string | undefined,
): Promise<Question[]> {
  const selected = new Set(selections.flatMap((selection) => catalog.casesOf(selection)))
  for (const { suite } of selections) {
    // A trigger has no judge, and the engine that was named for the judge may not be able to run it.
    const cases = suite.cases.filter(({ trigger }) => !trigger)
    refuseProblems(suite, errorsOf({ suite: { ...suite, cases } }), `the suite ${suite.name}`)
  }
  // The cells of a matrix share their cases and their judges.
  const suites = selections
    .map(({ suite }) => suite as Suite)
    .filter((suite, index, all) => all.findIndex(({ file }) => file === suite.file) === index)
  const all = suites.flatMap((suite) =>
    suite.cases.flatMap((evalCase) => (isBroken(evalCase) ? [] : { suite, evalCase })),
  )
  if (labelFile === undefined) {
    const judged = all.filter(
      ({ evalCase }) => selected.has(evalCase) && !evalCase.skip && criteriaOf(evalCase.judges).some(decides),
    )
    if (judged.length === 0) throw new UsageError('no selected case has a model judge that gives a verdict')
    return judged
  }
  if (!existsSync(labelFile)) throw new UsageError(`there is no file ${labelFile}`)
  const diagnostics = new Diagnostics()
  const labels = await readLabels(resolve(labelFile), all, diagnostics)
  refuseProblems(suites[0] as Suite, diagnostics.errors, labelFile)
  const ofSelected = labels.filter(({ evalCase }) => selected.has(evalCase))
  if (ofSelected.length === 0) throw new UsageError(`${labelFile} has no label for a selected case`)
  return ofSelected
}

function replyOf(question: Question, result: SampleResult, folder: string): JudgedReply {
  const { suite, evalCase, reply = IDLE_REPLY, criterion, passed: label, at } = question
  const about = {
    suite: suite.name,
    case_id: evalCase.id,
    at: formatPlace(
      relativePlace(suite.projectRoot, at ?? modelJudgesOf(evalCase.judges)[0]?.at ?? evalCase.at),
    ),
    reply: new Redactor(suite).text(reply),
    label,
    folder: displayPath(suite.projectRoot, folder),
  }
  if ('error' in result) return { ...about, criteria: [], error: result.error.message }
  const all = result.judgements.flatMap(({ assertions }) => assertions)
  const own = criterion && (all[criteriaOf(evalCase.judges).indexOf(criterion)] as Assertion)
  return {
    ...about,
    passed: own ? own.passed : result.judgements.every(({ passed }) => passed),
    criteria: (own ? [own] : all).map(({ text, passed, evidence }) => ({ text, passed, evidence })),
  }
}

/** Labels of one reply, such as one for each criterion, share one call. */
async function askJudges(
  questions: Question[],
  request: LoadRequest,
  { showsProgress, config }: { showsProgress: boolean; config: string | undefined },
): Promise<Answers> {
  // The code that calls functions is in the worker's bundle, and would be in this one too if it were imported by name.
  const bundle = pathToFileURL(createRequire(import.meta.url).resolve('#worker')).href
  const { LocalFunctions }: typeof Worker = await import(bundle)
  const output = outputLocation(request)
  createOutputFolder(output)
  mkdirSync(join(output.folder, '.calibrations'), { recursive: true })
  const root = mkdtempSync(join(output.folder, '.calibrations', `${new Date().toISOString().slice(0, 10)}-`))
  const run = new Run(request.options)
  const cancel = new AbortController()
  setMaxListeners(0, cancel.signal)
  const interrupt = (): void => cancel.abort(new Error('it was interrupted'))
  process.once('SIGINT', interrupt).once('SIGTERM', interrupt)
  const calls = new Map<string, { folder: string; result: Promise<SampleResult> }>()
  let [done, shown] = [0, 0]

  async function answer(question: Question, calibrator: Calibrator): Promise<JudgedReply> {
    const { suite, evalCase, reply, transcript, retrieved } = question
    const key = JSON.stringify([suite.file, evalCase.id, reply, transcript, retrieved])
    const folder = join(root, String(calls.size + 1))
    const labelled = reply === undefined ? undefined : { reply, transcript, retrieved }
    const call = getOrInsert(calls, key, () => ({
      folder,
      result: calibrator.judge({ evalCase, labelled, folder }),
    }))
    const result = await call.result
    done++
    return replyOf(question, result, call.folder)
  }

  async function answerSuite(suite: Suite, own: Question[]): Promise<PromiseSettledResult<JudgedReply>[]> {
    const functions = new LocalFunctions(config)
    const calibrator = new Calibrator(suite, request, run, cancel.signal, functions.inWorker)
    const settled = await Promise.allSettled(own.map((question) => answer(question, calibrator)))
    await Promise.all([calibrator.close(), functions.close()])
    return settled
  }

  const progress = setInterval(() => {
    if (!showsProgress || done === shown) return
    shown = done
    console.error(`judged ${done} of ${questions.length} (so far ${describeUsage(run.budget.spent)})`)
  }, PROGRESS_MS)
  // Functions get their suite's variables in this process, which can hold only one suite's at a time.
  const inTurn = new Semaphore(1)
  const bySuite = [...groupBy(questions, ({ suite }) => suite)].map(([suite, own]) =>
    own.some(callsFunction) ? inTurn.run(() => answerSuite(suite, own)) : answerSuite(suite, own),
  )
  const settled = (await Promise.all(bySuite)).flat()
  clearInterval(progress)
  await run.close()
  process.off('SIGINT', interrupt).off('SIGTERM', interrupt)
  const replies = settled.flatMap((each) => (each.status === 'fulfilled' ? each.value : []))
  const refusal = settled.find((each) => each.status === 'rejected')
  const stopped =
    refusal && `Stopped after ${replies.length} of ${questions.length}: ${messageOf(refusal.reason)}`
  return { replies, usage: run.budget.spent, stopped }
}

interface Conclusion {
  passed: boolean
  figures: object
  paragraphs: string[]
}

function concludeLabelled(
  judged: JudgedReply[],
  errors: JudgedReply[],
  least: number | undefined,
): Conclusion {
  const found = agreementOf(
    judged.map(({ label, passed }) => ({ label: Boolean(label), verdict: Boolean(passed) })),
  )
  const disagreements = judged
    .filter(({ label, passed }) => label !== passed)
    .sort((a, b) => Number(a.label) - Number(b.label))
  const paragraphs = describeAgreement(found, disagreements, errors)
  const isEnough = Number(found.agreement) >= (least ?? 0)
  const passed = found.n > 0 && (least === undefined || (isEnough && errors.length === 0))
  const why =
    errors.length > 0
      ? 'it needs a verdict for every label'
      : `the agreement is ${percent(Number(found.agreement))}`
  if (least !== undefined)
    paragraphs.push(`${passed ? '✓' : '✗'} --min-agreement ${least} is ${passed ? '' : 'not '}met: ${why}.`)
  return { passed, figures: { ...found, disagreements }, paragraphs }
}

function concludeIdle(judged: JudgedReply[], errors: JudgedReply[]): Conclusion {
  const passing = judged.filter(({ passed }) => passed)
  return {
    passed: passing.length + errors.length === 0,
    figures: { n: judged.length, false_passes: passing.length, disagreements: passing },
    paragraphs: describeIdleTest(judged.length, IDLE_REPLY, passing, errors),
  }
}

async function run(args: Arguments): Promise<void> {
  const { labels, minAgreement, format = 'text', ...values } = args.values
  if (format !== 'text' && format !== 'json')
    throw new UsageError(`--format must be text or json, but is ${format}`)
  const least = parseOptions({ minPassRate: minAgreement }, () => '--min-agreement').minPassRate
  if (least !== undefined && labels === undefined) throw new UsageError('--min-agreement needs --labels')
  const { catalog, selections } = await selectSuites({ ...args, values })
  const questions = await questionsFor(catalog, selections, labels as string | undefined)
  const callsFunctions = questions.some(callsFunction)
  const { replies, usage, stopped } = await askJudges(questions, catalog.request, {
    showsProgress: format === 'text' || process.stderr.isTTY,
    config: callsFunctions ? await configForUsersCode({ ...args, values }) : undefined,
  })
  const [judged, errors] = [replies.filter(({ error }) => !error), replies.filter(({ error }) => error)]
  const conclusion =
    labels === undefined ? concludeIdle(judged, errors) : concludeLabelled(judged, errors, least)
  const passed = conclusion.passed && !stopped
  const spent = describeUsage(usage)
  const text = [...conclusion.paragraphs, spent && `The judge used ${spent}.`, stopped]
    .filter(Boolean)
    .join('\n\n')
  const json = { passed, ...conclusion.figures, errors: errors.length, unjudged: errors, usage, stopped }
  console.log(format === 'json' ? JSON.stringify(json, null, 2) : printable(text))
  if (!passed) process.exitCode = 1
  // A function may have left a connection open.
  if (callsFunctions) process.stdout.write('', () => process.exit())
}

export const calibrate: Command = {
  usage: '[paths] [options]',
  summary:
    'Test model judges against your labels, or against a reply that does nothing. No agent is started.',
  options: {
    labels: {
      kind: 'text',
      value: 'FILE',
      help: 'a dataset of case_id, reply and passed, and optionally criterion',
    },
    minAgreement: {
      kind: 'amount',
      value: 'RATE',
      help: 'exit 1 when the judge agrees with a smaller share of the labels',
    },
    format: { kind: 'text', value: 'NAME', help: 'print text or json' },
    ...pickOptions(
      'judgeEngineConfig',
      'passThreshold',
      'parallelism',
      'concurrency',
      'maxTotalTokens',
      'maxCost',
      'include',
      'exclude',
      'includeCaseName',
      'excludeCaseName',
      'auto',
      'engine',
      'provider',
      'model',
      'engineKwarg',
      'apiKey',
      'environment',
      'passEnv',
      'outputDir',
    ),
  },
  run,
}
