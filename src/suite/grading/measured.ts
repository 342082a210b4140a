// What a case's checks will measure. It is known at load, so that a case which breaks still counts in the figures.
import { basename } from 'node:path'
import type { LoadedCheck } from '../../checks/matcher.js'
import { labelKey } from '../../model/measure.js'
import { LIMITS } from '../../system/limits.js'
import { quote } from '../../system/text.js'
import type { BrokenCase, Case } from '../case/types.js'
import type { LoadContext } from '../context.js'
import { isBroken } from '../types.js'

function rulesOf({ expect, judges }: Case, lists: ('success' | 'failure')[]): LoadedCheck[] {
  const ofJudges = judges.flatMap((judge) =>
    judge.type === 'rule_based' ? lists.flatMap((list) => judge[list]) : [],
  )
  return [...expect, ...ofJudges]
}

/** A case's first `label` rule is the one that its figures count. */
export function expectedLabel(evalCase: Case): string | undefined {
  const rule = rulesOf(evalCase, ['success']).find(({ name }) => name === 'label')
  return rule && labelKey((rule.args as { is: string }).is)
}

/** Names for the checks that may give scores, which are equal for the cases that share such a check. */
export function scorersOf(evalCase: Case): string[] | undefined {
  const functions = rulesOf(evalCase, ['success', 'failure'])
    .filter(({ name }) => name === 'check')
    .map(({ args }) => args as { path: string; export?: string })
    .map(({ path, export: name = 'default' }) => `${basename(path)} ${name}`)
  const judges = evalCase.judges.flatMap((judge) => {
    if (judge.type === 'rule_based') return []
    return judge.type === 'script'
      ? basename(judge.script.value)
      : judge.criteria.flatMap(({ name, scale }) => (scale && name) ?? [])
  })
  return functions.length + judges.length > 0 ? [...functions, ...judges] : undefined
}

export function refuseTooManyLabels({ diagnostics }: LoadContext, cases: (Case | BrokenCase)[]): void {
  const labels = new Set<string>()
  for (const each of cases) {
    const label = isBroken(each) ? undefined : expectedLabel(each)
    if (label === undefined || labels.add(label).size <= LIMITS.labels) continue
    const message = `the cases expect more than ${LIMITS.labels} different labels, and ${quote(label)} is one too many. For an answer that is not one of a few classes, use output_equals`
    diagnostics.error(each.row?.at ?? each.at, message)
    return
  }
}
