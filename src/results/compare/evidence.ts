// Why a case moved: the checks that changed, and what was edited between the runs.
import type { Assertion } from '../../checks/assertion.js'
import { areComparable } from '../../model/digest.js'
import { type CaseResult, type CaseRow, checksByTrial } from '../case-result.js'
import type { Tally } from '../exact/tails.js'
import type { ResultHeader } from '../store/schema/result.js'
import { readSkillText } from '../store/skill-texts.js'
import type { CheckChange, Difference } from './types.js'

/** Each check's results over the trials, by its place among those of its name and by that name. */
function checksOf({ trials }: CaseResult): Map<string, Assertion[]> {
  return new Map(
    checksByTrial(trials).map(({ text, results }, index, all) => [
      `${all.slice(0, index).filter((each) => each.text === text).length} ${text}`,
      results.filter((result) => result !== undefined),
    ]),
  )
}

function tallyOf(results: Assertion[]): Tally | null {
  return results.length > 0
    ? { passes: results.filter(({ passed }) => passed).length, trials: results.length }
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

export function differencesOf(before: ResultHeader, after: ResultHeader): Difference[] {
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
  // A file that only one run read may have been there for both.
  for (const [path, old] of Object.entries(before.files_read ?? {}))
    all.push({ what: 'skill file', path, before: old, after: after.files_read?.[path] ?? old })
  return all.filter((each) => each.before !== each.after)
}

/** What differs between a run's agent and its baseline's. The result is undefined for a run that does not record both. */
export function differencesAtRef(header: ResultHeader): Difference[] | undefined {
  const { at_ref, skill_files } = header
  return at_ref?.skill_files && skill_files && differencesOf({ ...header, ...at_ref }, header)
}

/** The two versions of one of the agent's files, with '' for a side that lacks it. `folders` are the iterations. */
export function textsOfFile(
  difference: Difference,
  folders: Record<'before' | 'after', string>,
): { before: string; after: string } | undefined {
  const [before, after] = (['before', 'after'] as const).map((side) => {
    const digest = difference[side]
    return digest === null ? '' : readSkillText(folders[side], digest)
  })
  return difference.what === 'skill file' ? differing(before, after) : undefined
}

function differing(before?: string, after?: string): { before: string; after: string } | undefined {
  return before === undefined || after === undefined || before === after ? undefined : { before, after }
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

/** Gives undefined also when the edit is not in the texts, as with a case's fixture. */
export function textsOfCase(
  { what }: Difference,
  rows: Partial<Record<'before' | 'after', CaseRow>>,
): { before: string; after: string } | undefined {
  return differing(describeCase(what, rows.before), describeCase(what, rows.after))
}
