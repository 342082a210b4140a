// Reads what an entry says of which skill is used.
import type { Place } from '../../system/place.js'
import { quote } from '../../system/text.js'
import { markOf } from '../dataset/cells.js'
import { type EntryContext, warnOnce } from './context.js'
import {
  type Data,
  fieldsOf,
  firstText,
  isBlank,
  isScalar,
  itemsOf,
  NAMES,
  named,
  snakeCase,
  textOf,
  triggerWordOf,
} from './fields.js'

const NO_SKILL = /^(none|null)$/i

function yesOrNo(data: Data): boolean | undefined {
  return isScalar(data) ? (triggerWordOf(textOf(data), true) ?? markOf(data)) : undefined
}

const FLAG =
  /^(skill_)?(should|must|expect(s|ed)?)_(?<not>not_)?(to_)?((trigger|fire|activat|invo[kc])[a-z]*(_skill)?|(use|load)_skill)$/

/** Keys such as `should_trigger`, `skill_should_fire` and `should_not_use_skill`. A list under one names skills. */
export function flagsOf(entry: Data): { data: Data; isNegated: boolean }[] {
  return fieldsOf(entry).flatMap(([key, data]) => {
    const match = FLAG.exec(snakeCase(key))
    return match && !Array.isArray(data.value) ? { data, isNegated: Boolean(match.groups?.not) } : []
  })
}

function readFlag({ diagnostics }: EntryContext, entry: Data): { data: Data; should: boolean } | undefined {
  return flagsOf(entry).flatMap(({ data, isNegated }) => {
    const said = yesOrNo(data)
    if (said === undefined && data.value !== null)
      diagnostics.error(data.at, `${data.field} must be true or false`)
    return said === undefined ? [] : { data, should: said !== isNegated }
  })[0]
}

/** In a list of triggers, a key such as `expected` may say whether the skill is used, or which one is. */
export function triggerAnswerOf(
  context: EntryContext,
  entry: Data,
  isAboutTriggers: boolean,
): { data: Data; should?: boolean } | undefined {
  const isSkill = (name: Data): boolean =>
    NO_SKILL.test(textOf(name)) || context.nameOf(textOf(name)) !== undefined
  const answers = named(entry, isAboutTriggers ? NAMES.triggerAnswer : ['trigger']).flatMap((data) => {
    const should = yesOrNo(data)
    return should !== undefined || (isAboutTriggers && itemsOf(data).every(isSkill)) ? { data, should } : []
  })
  const kinds = named(entry, isAboutTriggers ? NAMES.kind : []).flatMap((data) => {
    const should = triggerWordOf(textOf(data))
    return should === undefined ? [] : { data, should }
  })
  return answers[0] ?? kinds[0]
}

interface SkillRule {
  matcher: 'skill_used' | 'skill_not_used'
  skill: string | true
  at: Place
}

/** Beside a no, a name is the skill that should take the request, unless the file is about no skill of its own. */
function avoidedSkills(context: EntryContext, main: string | true, names: Data[]): (string | true)[] {
  const skills = names.filter((name) => context.nameOf(textOf(name)) !== undefined)
  if (main === true && skills.length > 0) return skills.flatMap((name) => context.install(textOf(name)) ?? [])
  const other = skills.find((name) => context.nameOf(textOf(name)) !== main)
  if (other) {
    const message = `${other.field}: the check is that ${main} is not used, and not that another skill is`
    warnOnce(context, 'another skill', other.at, message)
  }
  return [main]
}

function readWanted(
  context: EntryContext,
  entry: Data,
  byList: boolean | undefined,
  answer: ReturnType<typeof triggerAnswerOf>,
): SkillRule[] {
  const flag = readFlag(context, entry)
  const expected = named(entry, NAMES.skill)[0] ?? (answer?.should === undefined ? answer?.data : undefined)
  const subject = firstText(entry, NAMES.subject)
  const main =
    (subject && context.nameOf(textOf(subject)) && context.install(textOf(subject))) || context.main
  const wanted = flag?.should ?? answer?.should ?? byList
  const at = (flag?.data ?? expected ?? answer?.data ?? entry).at
  if (wanted === undefined && !expected) return []
  const names = expected ? itemsOf(expected).filter((name) => !isBlank(name)) : []
  if (wanted === false)
    return avoidedSkills(context, main, names).map((skill) => ({ matcher: 'skill_not_used', skill, at }))
  if (names.length === 0) return [{ matcher: wanted ? 'skill_used' : 'skill_not_used', skill: main, at }]
  return names.map((name) => {
    const installed = NO_SKILL.test(textOf(name)) ? null : context.install(textOf(name))
    if (installed === undefined) {
      const message = `${name.field}: no skill ${quote(textOf(name))} was found, so the check is that this one is not used`
      warnOnce(context, `skill ${textOf(name)}`, name.at, message)
    }
    return { matcher: installed ? 'skill_used' : 'skill_not_used', skill: installed ?? main, at: name.at }
  })
}

/** A skill that must not be used is installed, or the check could not fail. */
function readForbidden(context: EntryContext, entry: Data): SkillRule[] {
  const lists = named(entry, NAMES.wrongSkill).filter(
    (each) => !flagsOf(entry).some(({ data }) => data === each),
  )
  return lists.flatMap(itemsOf).flatMap((name) => {
    const skill = context.install(textOf(name))
    if (skill) return { matcher: 'skill_not_used' as const, skill, at: name.at }
    warnOnce(
      context,
      `wrong skill ${textOf(name)}`,
      name.at,
      `${name.field}: no skill ${quote(textOf(name))} was found. It is ignored`,
    )
    return []
  })
}

/** `byList` is what the name of the entry's list says, and `answer` is from `triggerAnswerOf`. */
export function readSkillRules(
  context: EntryContext,
  entry: Data,
  byList: boolean | undefined,
  answer: ReturnType<typeof triggerAnswerOf>,
): SkillRule[] {
  return [...readWanted(context, entry, byList, answer), ...readForbidden(context, entry)]
}
