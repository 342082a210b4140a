// What the terminal leaves out of a large run, so that a cause is said once. Other reporters and the results have all.
import type { RunnerTask } from 'vitest'
import { causeOf, commonestFirst, errorKey } from '../../../report/causes.js'
import { ERROR_NAMES } from '../../../report/failure.js'
import { sum } from '../../../system/collections.js'
import { formatProblem, type Problem } from '../../../system/place.js'
import { count, launcher } from '../../../system/text.js'
import { isOurError } from '../../test-error.js'
import type { Brevity } from '../internals.js'
import type { EvalModule } from '../module/eval-module.js'
import { NOTES } from '../run/annotations.js'

/** With more suites and cases than this, a run is large. */
const MOST_LISTED = 40
/** So few failures are all printed, however long they are. */
const FEW_FAILURES = 5
const LINES_FOR_FAILURES = 130
/** The test's name, the code frame, the notes and the rule that Vitest prints around a message. */
const LINES_AROUND_A_MESSAGE = 16
const MOST_WARNINGS = 10

const errorsOf = ({ result }: RunnerTask) => result?.errors ?? []

function heightOf(task: RunnerTask): number {
  return sum(errorsOf(task).map(({ message }) => message.split('\n').length + LINES_AROUND_A_MESSAGE))
}

function causeKey(task: RunnerTask): string {
  const [error] = errorsOf(task)
  const cause = task.meta.evalcase?.cause ?? causeOf(String(error?.message))
  return error?.name === ERROR_NAMES.ERROR ? errorKey(cause) : cause
}

/** All failures if they are few or fit. Otherwise one for each cause, and in a large run only as many as fit. */
function failuresToPrint(failed: RunnerTask[], isLarge: boolean): RunnerTask[] {
  if (failed.length <= FEW_FAILURES || sum(failed.map(heightOf)) <= LINES_FOR_FAILURES) return failed
  const examples = commonestFirst(failed, causeKey).map(([first]) => first)
  let lines = 0
  return examples.filter((task, index) => {
    lines += heightOf(task)
    return !isLarge || index === 0 || lines <= LINES_FOR_FAILURES
  })
}

function describeLeftOut(tasks: RunnerTask[]): string | undefined {
  if (tasks.length === 0) return undefined
  const [noun, where] =
    tasks[0]?.type === 'test'
      ? ['more red case', 'The last lines give the causes, and say where to read each case']
      : ['more suite', `${launcher()}evalcase validate and --reporter verbose print each one's error`]
  return `evalcase: ${count(tasks.length, noun)} ${tasks.length > 1 ? 'are' : 'is'} not shown here. ${where}.`
}

export function brevityFor(modules: EvalModule[]): Brevity {
  const ids = new Set(modules.map(({ id }) => id))
  const isLarge = modules.length + sum(modules.map(({ cases }) => cases.length)) > MOST_LISTED
  return {
    isListed: ({ module }) => !(isLarge && ids.has(module.moduleId)),
    annotationsOf: (test) =>
      test.annotations().filter(({ type }) => !test.meta().evalcase || Object.values(NOTES).includes(type)),
    leaveOut(failed) {
      const ours = failed.filter((task) => errorsOf(task).length > 0 && errorsOf(task).every(isOurError))
      const printed = new Set(failuresToPrint(ours, isLarge))
      const tasks = ours.filter((task) => !printed.has(task))
      return { tasks: new Set(tasks), note: describeLeftOut(tasks) }
    },
  }
}

/** Where there are many, a warning that repeats is said once. `where` tells the reader how to see the others. */
export function warningLines(warnings: { root: string; warning: Problem }[], where: string): string[] {
  const messages = new Map(
    warnings.map(({ root, warning }) => [`warning: ${formatProblem(root, warning)}`, warning.message]),
  )
  if (messages.size <= MOST_WARNINGS) return [...messages.keys()]
  const shown = commonestFirst([...messages], ([, message]) => message).slice(0, MOST_WARNINGS)
  const lines = shown.map(
    ([[line], ...same]) => `${line}${same.length > 0 ? ` (and in ${count(same.length, 'more place')})` : ''}`,
  )
  return [...lines, `that makes ${count(messages.size, 'warning')}, and ${where}`]
}
