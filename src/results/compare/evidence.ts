// Why a case moved: the checks that changed, and what was edited between the runs.
import { dirname } from 'node:path'
import type { Assertion } from '../../checks/assertion.js'
import { areComparable } from '../../model/digest.js'
import type { CaseResult, CaseRow } from '../case-result.js'
import type { Tally } from '../exact/tails.js'
import { isGraded } from '../store/attempt-record.js'
import type { ResultFile } from '../store/result-file.js'
import { readSkillText } from '../store/skill-texts.js'
import type { CheckChange, Difference } from './types.js'

/** Each check's results over the trials. Several checks can have one text, so the key also has its place among those. */
function checksOf({ trials }: CaseResult): Map<string, Assertion[]> {
  const checks = new Map<string, Assertion[]>()
  for (const { assertions } of trials.filter(isGraded)) {
    const seen = new Map<string, number>()
    for (const assertion of assertions) {
      const place = seen.get(assertion.text) ?? 0
      seen.set(assertion.text, place + 1)
      const key = `${place} ${assertion.text}`
      checks.set(key, [...(checks.get(key) ?? []), assertion])
    }
  }
  return checks
}

function tallyOf(results: Assertion[]): Tally | null {
  const evaluated = results.filter(({ skipped }) => !skipped)
  return evaluated.length > 0
    ? { passes: evaluated.filter(({ passed }) => passed).length, trials: evaluated.length }
    : null
}

function messagesOf(results: Assertion[]): string[] {
  return [...new Set(results.flatMap(({ failures }) => failures.map(({ message }) => message)))].sort()
}

/** A check that one side did not evaluate is listed when it fails on the other. */
export function checkChanges(before: CaseResult, after: CaseResult): CheckChange[] {
  const [old, fresh] = [checksOf(before), checksOf(after)]
  const rate = (tally: Tally | null): number => (tally ? tally.passes / tally.trials : 1)
  return [...new Set([...fresh.keys(), ...old.keys()])]
    .map((key): CheckChange => {
      const [from, to] = [old.get(key) ?? [], fresh.get(key) ?? []]
      const failures = { before: messagesOf(from), after: messagesOf(to) }
      return { text: String((to[0] ?? from[0])?.text), before: tallyOf(from), after: tallyOf(to), failures }
    })
    .filter(
      ({ before, after, failures }) =>
        rate(before) !== rate(after) || String(failures.before) !== String(failures.after),
    )
}

export function differencesOf({ header: before }: ResultFile, { header: after }: ResultFile): Difference[] {
  const isAlike = areComparable(before.engine_digest ?? '', after.engine_digest ?? '')
  const recorded = (what: Difference['what'], key: 'eval_file' | 'engine_digest'): Difference[] => {
    const [old, fresh] = [before[key], after[key]]
    return old && fresh ? [{ what, before: old, after: fresh }] : []
  }
  const all: Difference[] = [
    { what: 'suite', before: before.skill_name, after: after.skill_name },
    ...recorded('eval file', 'eval_file'),
    { what: 'engine', before: before.engine_name, after: after.engine_name },
    { what: 'model', before: before.model_name, after: after.model_name },
    ...recorded(isAlike ? 'engine settings' : 'version of evalcase', 'engine_digest'),
  ]
  if (before.skill_files && after.skill_files) {
    const [old, fresh] = [
      new Map(Object.entries(before.skill_files)),
      new Map(Object.entries(after.skill_files)),
    ]
    // Two versions of evalcase may count different files as the agent's.
    const paths = isAlike
      ? [...old.keys(), ...fresh.keys()]
      : [...old.keys()].filter((path) => fresh.has(path))
    for (const path of [...new Set(paths)].sort())
      all.push({ what: 'skill file', path, before: old.get(path) ?? null, after: fresh.get(path) ?? null })
  }
  return all.filter((each) => each.before !== each.after)
}

export function editsOf([before, after]: [CaseRow, CaseRow]): Difference[] {
  const edit = (what: Difference['what'], key: 'task_digest' | 'checks_digest'): Difference[] => {
    const [old, fresh] = [before[key], after[key]]
    if (!old || !fresh) return []
    const isEdited = areComparable(old, fresh)
      ? old !== fresh
      : key === 'task_digest' && before.prompt !== after.prompt
    return isEdited ? [{ what, case_id: after.case_id, before: old, after: fresh }] : []
  }
  return [...edit('task of case', 'task_digest'), ...edit('checks of case', 'checks_digest')]
}

function describeCase(what: Difference['what'], row: CaseRow | undefined): string | undefined {
  if (what === 'task of case')
    return row?.turn_results?.map(({ content }) => content).join('\n\n') ?? row?.prompt
  if (what !== 'checks of case') return undefined
  return row?.grading?.assertion_results.map(({ text, evidence }) => `${text}: ${evidence}`).join('\n')
}

/** Undefined also when the edit is not in the texts, as with a case's fixture. */
export function textsOf(
  difference: Difference,
  runs: Record<'before' | 'after', ResultFile>,
  rows: Partial<Record<'before' | 'after', CaseRow>>,
): { before: string; after: string } | undefined {
  const [before, after] = (['before', 'after'] as const).map((side) => {
    const digest = difference[side]
    if (difference.what !== 'skill file') return describeCase(difference.what, rows[side])
    return digest === null ? '' : readSkillText(dirname(runs[side].file), digest)
  })
  return before === undefined || after === undefined || before === after ? undefined : { before, after }
}
