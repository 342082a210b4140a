// The part of the last screen that says what is red, and why.
import type { TestModule } from 'vitest/node'
import { isOwn } from '../../../model/arm.js'
import { causeOf, commonestFirst, errorKey } from '../../../report/causes.js'
import { brief } from '../../../report/conversation.js'
import { isRed } from '../../../results/case-result.js'
import type { SuiteEntry } from '../../../results/repository/types.js'
import { trialsOf } from '../../../results/samples.js'
import { sum } from '../../../system/collections.js'
import { formatPlace, type Place, relativePlace } from '../../../system/place.js'
import { count, nameSome, oneLine } from '../../../system/text.js'
import { placeOfError } from '../../test-error.js'

const MOST_CAUSES = 8
const MOST_NAMED = 5

export interface RedCase {
  name: string
  status: string
  cause: string
  at?: Place
  /** It is 2 for a case that has a baseline. */
  sides: number
  /** Those of all its sides. */
  attempts: number
}

export function redCasesOf(
  { run, skill_name }: SuiteEntry,
  modules: TestModule[],
  isAlone: boolean,
): RedCase[] {
  const failed = modules.flatMap((module) => [...module.children.allTests('failed')])
  const tests = new Map(failed.map((test) => [test.meta().evalcase?.id, test]))
  const rows = run?.results.outcomes ?? []
  const baselines = new Map(rows.flatMap((row) => (isOwn(row) ? [] : [[row.case_id, row] as const])))
  return rows
    .filter((row) => isOwn(row) && isRed(row))
    .map((own) => {
      const test = tests.get(own.case_id)
      const [error] = test?.result().errors ?? []
      const at = error && placeOfError(error)
      const sides = [own, baselines.get(own.case_id) ?? []].flat()
      return {
        name: oneLine(isAlone ? own.case_id : `${skill_name} > ${own.case_id}`),
        status: own.status,
        cause: test?.meta().evalcase?.cause ?? 'the cause is in the stored results',
        at: at && relativePlace(process.cwd(), at),
        sides: sides.length,
        attempts: sides.flatMap(trialsOf).length,
      }
    })
}

function describeGroup(group: [RedCase, ...RedCase[]]): string[] {
  const [{ status, cause, at }] = group
  const names = group.map(({ name }, index) => (index === 0 && at ? `${name} (${formatPlace(at)})` : name))
  return [`${status} in ${count(group.length, 'case')}: ${cause}`, `  ${nameSome(names, MOST_NAMED)}`]
}

/** Each cause is said once, the commonest first. */
export function describeRed(red: RedCase[], isAllowed: boolean): string {
  const groups = commonestFirst(red, ({ status, cause }) => (status === 'ERROR' ? errorKey(cause) : cause))
  const rest = groups.slice(MOST_CAUSES)
  const restCases = count(sum(rest.map(({ length }) => length)), 'more case')
  const verb = red.length > 1 ? 'are' : 'is'
  return [
    `${count(red.length, 'case')} ${verb} red${isAllowed ? ', which the gate allows' : ''}:`,
    ...groups.slice(0, MOST_CAUSES).flatMap(describeGroup),
    ...(rest.length > 0 ? [`… and ${restCases}, with ${count(rest.length, 'other cause')}`] : []),
  ].join('\n  ')
}

/** Suites that could not run for the same cause are named together. */
export function describeRefused(refused: SuiteEntry[]): string {
  const files = (group: SuiteEntry[]): string =>
    nameSome(
      group.map(({ eval_file }) => eval_file),
      MOST_NAMED,
    )
  const causeIn = ({ problem = '' }: SuiteEntry): string => brief(causeOf(problem), 240)
  const groups = commonestFirst(refused, (suite) => errorKey(causeIn(suite)))
  const lines = groups.slice(0, MOST_NAMED).flatMap((group) => [causeIn(group[0]), `  ${files(group)}`])
  const rest = groups.slice(MOST_NAMED).flat()
  if (rest.length > 0) lines.push(`… and for other causes: ${files(rest)}`)
  return [`${count(refused.length, 'suite')} could not run:`, ...lines].join('\n  ')
}
