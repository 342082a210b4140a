// Which judges a case has, and what each of them is.
import { RULES } from '../../checks/tables.js'
import { defaultTimeLimit, type LoadContext, loadTimeLimit } from '../context.js'
import { requirePath } from '../paths.js'
import type { JudgeYaml } from '../schema/checks.js'
import type { Value } from '../yaml/value.js'
import { loadChecks } from './load.js'
import { type JudgeEngines, loadModelJudge } from './model-judge.js'
import type { Judge, RuleJudge } from './types.js'

export type JudgeHolder = Value<{ judge?: JudgeYaml; judges?: JudgeYaml[] }>

/** The keys that say what a judge checks, each with the one type that reads it. */
const TYPE_OF_KEY = {
  success: 'rule_based',
  failure: 'rule_based',
  script_path: 'script',
  args: 'script',
  criteria: 'agent_judge',
} as const

function checkingKeys(judge: Value<JudgeYaml>): (keyof typeof TYPE_OF_KEY)[] {
  return (Object.keys(TYPE_OF_KEY) as (keyof typeof TYPE_OF_KEY)[]).filter((key) => judge.value[key]?.length)
}

/** Whether every check in the judge is one that its type would run. */
function checkType({ diagnostics }: LoadContext, judge: Value<JudgeYaml>): void {
  const { type } = judge.value
  const metrics = judge.get('metrics')
  // To pass over it could pass a case that its metrics would fail.
  if (metrics)
    diagnostics.error(
      metrics.keyAt,
      `${metrics.field} is a key of skill-up that evalcase does not support: remove it. A check function can return a score, and budget limits tokens, time and cost`,
    )
  for (const key of checkingKeys(judge)) {
    if (TYPE_OF_KEY[key] === type || (!type && !judge.lacks('type'))) continue
    const fault = type ? `would be ignored by a judge of type ${type}: use a judges list, or` : 'needs'
    diagnostics.error(judge.get(key)?.keyAt, `${judge.field}.${key} ${fault} type: ${TYPE_OF_KEY[key]}`)
  }
}

/** `settings` are where a model judge's settings and a timeout come from, the nearest first. */
function loadJudge(
  context: LoadContext,
  engines: JudgeEngines,
  judge: Value<JudgeYaml>,
  settings: Value<JudgeYaml>[],
): Judge | undefined {
  const { id, type } = judge.value
  const base = { id, at: judge.keyAt }
  const reference = settings[0]?.get('reference')
  if (reference && type && type !== 'agent_judge')
    context.diagnostics.error(
      reference.keyAt,
      `${reference.field} would be ignored by a judge of type ${type}: only an agent_judge reads it`,
    )
  const rules = (key: 'success' | 'failure'): RuleJudge['success'] =>
    (judge.get(key)?.items() ?? []).flatMap((rule) => loadChecks(context, RULES, rule, key === 'failure'))
  if (type === 'rule_based') return { ...base, type, success: rules('success'), failure: rules('failure') }

  const timeLimit = settings.map((level) => loadTimeLimit(level.get('timeout_seconds'))).find(Boolean)
  const script = judge.get('script_path')
  if (type === 'script' && script) {
    const limit = timeLimit ?? defaultTimeLimit(30, `${judge.field}.timeout_seconds`)
    return {
      ...base,
      type,
      script: requirePath(context, script, 'file'),
      args: judge.value.args,
      timeLimit: limit,
    }
  }
  if (type === 'agent_judge' && judge.value.criteria?.length) {
    const parts = loadModelJudge(context, engines, judge, settings)
    return parts && { ...base, type, timeLimit, ...parts }
  }
  const needed = type === 'script' ? 'script_path' : 'criteria'
  if (type && !judge.isFaulty(needed))
    context.diagnostics.error(judge.keyAt, `a judge of type ${type} needs ${needed}`)
  return undefined
}

/** A model judge that names no model takes the settings of the suite's own judge, which is `shared`. */
function loadList(
  context: LoadContext,
  engines: JudgeEngines,
  list: Value<JudgeYaml[]>,
  shared?: Value<JudgeYaml>,
): Judge[] {
  const { diagnostics } = context
  if (list.value.length === 0 && !list.damaged)
    diagnostics.error(list.keyAt, 'judges is an empty list: give it a judge, or remove it')
  const ids = new Set<string | undefined>()
  return list.items().flatMap((member) => {
    const { id } = member.value
    if (member.lacks('id'))
      diagnostics.error(member.at, `${member.field} needs id: text that names it in reports`)
    if (id && ids.has(id)) diagnostics.error(member.get('id')?.at, `two judges have the id "${id}"`)
    if (member.lacks('type'))
      diagnostics.error(member.at, `${member.field} needs type: rule_based or script or agent_judge`)
    else checkType(context, member)
    ids.add(id)
    const { type, weight, with_skill_only: withSkillOnly } = member.value
    const borrows = shared && type === 'agent_judge' && member.lacks('model', 'engine')
    const judge = loadJudge(context, engines, member, borrows ? [member, shared] : [member])
    return judge ? { ...judge, weight, withSkillOnly } : []
  })
}

/** The suite's judges, which a case has unless it replaces them. */
export interface SuiteJudges {
  source?: Value<JudgeYaml>
  judges: Judge[]
  /** The suite's judge is a model judge with settings but no criteria, which only a case can complete. */
  incomplete: boolean
}

function ownList(
  context: LoadContext,
  engines: JudgeEngines,
  holder: JudgeHolder,
  shared?: Value<JudgeYaml>,
): Judge[] | undefined {
  const list = holder.get('judges')
  for (const key of [holder.get('judge')?.get('weight'), holder.get('judge')?.get('with_skill_only')])
    if (key) context.diagnostics.error(key.keyAt, `${key.field} is only for a member of a judges list`)
  if (list && holder.get('judge')) context.diagnostics.error(list.keyAt, 'use judge or judges, not both')
  return list && loadList(context, engines, list, shared)
}

export function loadSuiteJudges(
  context: LoadContext,
  engines: JudgeEngines,
  suite: JudgeHolder,
): SuiteJudges {
  const source = suite.get('judge')
  const list = ownList(context, engines, suite)
  if (list || !source) return { judges: list ?? [], incomplete: false }
  checkType(context, source)
  const { type } = source.value
  const incomplete = Boolean(type) && type !== 'rule_based' && checkingKeys(source).length === 0
  const judge = incomplete ? undefined : loadJudge(context, engines, source, [source])
  return { source, judges: judge ? [{ ...judge, id: undefined }] : [], incomplete }
}

export function loadCaseJudges(
  context: LoadContext,
  engines: JudgeEngines,
  holder: JudgeHolder,
  suite: SuiteJudges,
): Judge[] {
  const list = ownList(context, engines, holder, suite.source)
  if (list) return list
  const own = holder.get('judge')
  if (own) checkType(context, own)
  else if (!suite.incomplete || !holder.lacks('judge', 'judges')) return suite.judges
  if (own?.isFaulty('type')) return []
  // A judge that only changes settings keeps the suite's checks, since dropping them would pass unchecked.
  const source = own?.value.type || (own && checkingKeys(own).length > 0) ? own : suite.source
  const reference = own?.get('reference')
  if (reference && (source ?? own)?.lacks('type', 'criteria'))
    context.diagnostics.error(
      reference.keyAt,
      `${reference.field} would be ignored: only a judge with type: agent_judge and criteria reads it. Give one in this judge, or in the suite's judge`,
    )
  if (!source) return suite.judges
  const judge = loadJudge(
    context,
    engines,
    source,
    [own, suite.source].filter((level) => level !== undefined),
  )
  return judge ? [{ ...judge, id: undefined }] : []
}
