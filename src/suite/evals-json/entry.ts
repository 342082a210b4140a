// Reads one entry of an evals.json as a case.
import { existsSync } from 'node:fs'
import type { Place } from '../../system/place.js'
import { nearest } from '../../system/spelling.js'
import { oneLine, quote } from '../../system/text.js'
import { markOf } from '../dataset/cells.js'
import { lenient, type Reporter } from '../diagnostics.js'
import { TRIGGER_IDS, type Trigger } from '../types.js'
import { Placed } from '../yaml/build.js'
import { criteriaOf, soundsLikeCheck } from './criteria.js'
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
} from './fields.js'
import { filesOf, type InputFile } from './files.js'
import type { EntryList } from './lists.js'

export interface EvalEntry {
  id: string
  /** The case in our own format, less the files. */
  yaml: { id: string; input: object; expect?: object; judge?: object } & Record<string, unknown>
  files: InputFile[]
  /** It is set if the entry only asks whether a skill is used. */
  trigger?: Trigger
  at: Place
}

export interface EntryContext {
  diagnostics: Reporter
  /** The folders in which an entry's files are looked for. */
  bases: string[]
  /** The criteria that the file gives every entry. */
  shared: Placed<string>[]
  /** Each unknown key is warned of once, and then listed here. */
  warned: Set<string>
  /** The ids of the cases so far. */
  ids: Set<string>
  /** Whether triggers get ids such as `trigger-1`. In an evals.json they are numbered with the other entries. */
  numbersTriggers: boolean
  /** How a rule names the skill under test. */
  main: string | true
  isSkill(name: string): boolean
  /** The name under which this skill is installed, or undefined if it cannot be found. */
  install(name: string): string | undefined
}

const { triggerAnswer, ...ALWAYS_READ } = NAMES
const KNOWN = Object.values(ALWAYS_READ).flat()

/** A near miss of one of these would lose the request or its checks. */
const VITAL = ['prompt', 'expectations', 'assertions', 'expected_output']

/** A fault under one of Anthropic's own keys is an error. Under another name, the value may be a note. */
const isStandard = ({ field }: Data): boolean => /\.(files|expectations|assertions)$/.test(field)

const placed = (data: Data): Placed<string> => new Placed(textOf(data), data.at)

function warnOnce({ diagnostics, warned }: EntryContext, key: string, at: Place, message: string): void {
  if (!warned.has(key)) diagnostics.warn(at, message)
  warned.add(key)
}

/** The criteria that keys of the entry's own hold. The rest of them are reported. */
function readOtherKeys(context: EntryContext, entry: Data, unread: Data[], answer?: Data): Placed<string>[] {
  return fieldsOf(entry).flatMap(([key, value]) => {
    if (key.startsWith('x-') || value === answer) return []
    if (KNOWN.includes(snakeCase(key)) && !unread.includes(value)) return []
    const unknown = `unknown key ${quote(key)} in ${entry.field}`
    const likely = unread.includes(value) ? undefined : nearest(key, VITAL)
    if (likely) context.diagnostics.error(value.keyAt, `${unknown}. Did you mean "${likely}"?`)
    else if (!soundsLikeCheck(key)) warnOnce(context, key, value.keyAt, `${unknown} is ignored`)
    else if (!isBlank(value)) {
      warnOnce(context, key, value.keyAt, `${unknown} is given to the judge as a criterion`)
      return criteriaOf(value, lenient(context.diagnostics), key)
    }
    return []
  })
}

function readTurns({ diagnostics }: EntryContext, turns: Data, criteria: Placed<string>[]): object[] {
  return itemsOf(turns).flatMap((turn, index) => {
    const content = isScalar(turn) ? turn : firstText(turn, ['content', 'user', ...NAMES.prompt])
    if (!content || (firstText(turn, ['role'])?.value ?? 'user') !== 'user') {
      diagnostics.error(turn.at, `${turn.field} must be a message of the user's`)
      return []
    }
    for (const [key, value] of fieldsOf(turn)) {
      if (soundsLikeCheck(key) || NAMES.expected.includes(key))
        criteria.push(...criteriaOf(value, diagnostics, `In turn ${index + 1}, ${key}`))
    }
    return { content: placed(content) }
  })
}

function flagOf({ diagnostics }: EntryContext, flag: Data | undefined): boolean | undefined {
  if (!flag || flag.value === null) return undefined
  return markOf(flag) ?? void lenient(diagnostics).error(flag.at, `${flag.field} must be true or false`)
}

function readFiles({ diagnostics, bases }: EntryContext, files: Data): InputFile[] {
  if (isStandard(files)) return filesOf(files, bases, diagnostics)
  return filesOf(files, bases, lenient(diagnostics)).filter((file) => {
    if ('content' in file || existsSync(file.source)) return true
    return void lenient(diagnostics).error(file.at, `${files.field}: there is no file ${file.path}`)
  })
}

const NO_SKILL = /^(none|null)$/i
const YES_OR_NO = /^(?:(?<no>no|not|non|should[-_ ]not)[-_ ]?)?(?:should[-_ ])?trigger(?:s|ed)?$/i

/** In a list of triggers, a key such as `expected` may say whether the skill is used, or which one is. */
function triggerAnswerOf(context: EntryContext, entry: Data): { data: Data; should?: boolean } | undefined {
  return named(entry, NAMES.triggerAnswer).flatMap((data) => {
    const worded = YES_OR_NO.exec(textOf(data))
    const should = worded ? !worded.groups?.no : isScalar(data) ? markOf(data) : undefined
    const namesSkills = itemsOf(data).every(
      (name) => NO_SKILL.test(textOf(name)) || context.isSkill(textOf(name)),
    )
    return should !== undefined || namesSkills ? { data, should } : []
  })[0]
}

interface SkillRule {
  matcher: 'skill_used' | 'skill_not_used'
  skill: string | true
  at: Place
}

function readSkillRules(
  context: EntryContext,
  entry: Data,
  byList: boolean | undefined,
  answer: ReturnType<typeof triggerAnswerOf>,
): SkillRule[] {
  const [should] = named(entry, NAMES.shouldTrigger)
  const [shouldNot] = named(entry, NAMES.shouldNotTrigger)
  const expected = named(entry, NAMES.skill)[0] ?? (answer?.should === undefined ? answer?.data : undefined)
  const subject = firstText(entry, NAMES.subject)
  const main =
    (subject && context.isSkill(textOf(subject)) && context.install(textOf(subject))) || context.main
  const avoided = flagOf(context, shouldNot)
  const wanted = flagOf(context, should) ?? (avoided === undefined ? (answer?.should ?? byList) : !avoided)
  const at = (should ?? shouldNot ?? expected ?? answer?.data ?? entry).at
  if (wanted === undefined && !expected) return []
  const names = expected && wanted !== false ? itemsOf(expected).filter((name) => !isBlank(name)) : []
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

/** Two entries of the main list with one `id` are an error. Elsewhere the number tells them apart. */
function caseIdOf({ ids }: EntryContext, { prefix, isExtra }: EntryList, number: number, id?: Data): string {
  const plain = `${prefix}-${id ? textOf(id) : number}`
  const mayRepeat = isExtra || !id?.field.endsWith('.id')
  const caseId = ids.has(plain) && mayRepeat ? `${plain}-${number}` : plain
  ids.add(caseId)
  return caseId
}

/** Triggers are named as those of an eval.yaml are, by their kind and their number among that kind. */
function triggerIdOf(context: EntryContext, list: EntryList, trigger: Trigger, id?: Data): string {
  const prefix = TRIGGER_IDS[trigger]
  const number = [...context.ids].filter((each) => each.startsWith(`${prefix}-`)).length + 1
  return caseIdOf(context, { ...list, prefix, isExtra: true }, number, id)
}

/** `number` stands in for a missing id. The result is undefined if an error was reported. */
export function readEntry(
  context: EntryContext,
  entry: Data,
  list: EntryList,
  number: number,
): EvalEntry | undefined {
  const { diagnostics } = context
  // The request may be an object of its own, as in `input: {prompt, files}`.
  const request = firstText(entry, NAMES.prompt)
    ? entry
    : (named(entry, ['input', 'inputs']).find((each) => firstText(each, NAMES.prompt)) ?? entry)
  const holders = [...new Set([entry, request])]
  const prompt = isScalar(entry) ? entry : firstText(request, NAMES.prompt)
  const turns = prompt
    ? undefined
    : named(entry, [...NAMES.turns, ...NAMES.prompt]).find(
        (each) => Array.isArray(each.value) && !isBlank(each),
      )
  const unread = named(entry, [...NAMES.prompt, ...NAMES.turns]).filter(
    (each) => ![prompt, turns, request].includes(each) && !isBlank(each),
  )
  const answer = list.isAboutTriggers ? triggerAnswerOf(context, entry) : undefined
  const others = holders.flatMap((holder) => readOtherKeys(context, holder, unread, answer?.data))
  if (!prompt && !turns)
    return void diagnostics.error(entry.at, `${entry.field} needs prompt: the text of the user's request`)

  const criteria = named(entry, NAMES.criteria).flatMap((each) =>
    criteriaOf(each, isStandard(each) ? diagnostics : lenient(diagnostics)),
  )
  const expected = named(entry, NAMES.expected).filter((each) => !isBlank(each) && each !== answer?.data)
  const description = expected.find(isScalar)
  for (const each of expected) {
    if (each !== description) criteria.push(...criteriaOf(each, lenient(diagnostics), 'Expected'))
  }
  if (description && criteria.length === 0)
    criteria.push(new Placed(`The result fits this description: ${textOf(description)}`, description.at))
  for (const script of named(entry, NAMES.script).flatMap(itemsOf)) {
    if (!isBlank(script)) criteria.push(new Placed(`The agent runs the script ${textOf(script)}`, script.at))
  }
  criteria.push(...others, ...context.shared)
  const input = turns ? { turns: readTurns(context, turns, criteria) } : { prompt: prompt && placed(prompt) }
  const rules = readSkillRules(context, entry, list.shouldTrigger, answer)
  const onlyRule = prompt && criteria.length === 0 ? rules[0] : undefined
  const trigger = onlyRule && (onlyRule.matcher === 'skill_used' ? 'should' : 'should_not')
  const tags = named(entry, NAMES.tags)
    .flatMap(itemsOf)
    .filter((tag) => isScalar(tag) && !isBlank(tag))
  const [id, title, note] = [NAMES.id, NAMES.title, NAMES.description].map((names) => firstText(entry, names))
  const isNumbered = trigger && context.numbersTriggers
  const caseId = isNumbered ? triggerIdOf(context, list, trigger, id) : caseIdOf(context, list, number, id)
  return {
    id: caseId,
    yaml: {
      id: caseId,
      title: title ? textOf(title) : isNumbered && prompt ? oneLine(textOf(prompt)) : undefined,
      description:
        [note, description].flatMap((each) => (each ? textOf(each) : [])).join('\n\n') || undefined,
      tags: tags[0] && tags.map(textOf),
      input,
      expect: rules[0] && {
        rules: rules.map(({ matcher, skill, at }) => new Placed({ [matcher]: skill }, at)),
      },
      collect_changes: trigger ? undefined : true,
      judge: criteria[0] && { type: 'agent_judge', criteria },
    },
    files: holders
      .flatMap((holder) => named(holder, NAMES.files))
      .flatMap((files) => readFiles(context, files)),
    trigger,
    at: entry.at,
  }
}
