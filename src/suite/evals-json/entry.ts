// Reads one entry of an evals.json as a case.
import { existsSync } from 'node:fs'
import type { Place, Problem } from '../../system/place.js'
import { nearest } from '../../system/spelling.js'
import { oneLine, quote } from '../../system/text.js'
import { Diagnostics, lenient, type Reporter } from '../diagnostics.js'
import { TRIGGER_IDS, type Trigger } from '../types.js'
import { Placed } from '../yaml/build.js'
import { type EntryContext, warnOnce } from './context.js'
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
import { flagsOf, readSkillRules, triggerAnswerOf } from './triggers.js'

export interface EvalEntry {
  id: string
  /** The case in our own format, less the files. */
  yaml: { id: string; input: object; expect?: object; judge?: object } & Record<string, unknown>
  files: InputFile[]
  /** It is set if the entry only asks whether a skill is used. */
  trigger?: Trigger
  at: Place
  /** What keeps this entry from running. The others still run. */
  errors: Problem[]
  /** The entry has no check, and has a key that may have been meant as one. */
  unread?: Problem
}

const { triggerAnswer, kind, ...ALWAYS_READ } = NAMES
const KNOWN = [...Object.values(ALWAYS_READ).flat(), 'skills']

/** A near miss of one of these would lose the request or its checks. */
const VITAL = ['prompt', 'expectations', 'assertions', 'expected_output']

/** A fault under one of Anthropic's own keys is an error. Under another name, the value may be a note. */
const isStandard = ({ field }: Data): boolean => /\.(files|expectations|assertions)$/.test(field)

const placed = (data: Data): Placed<string> => new Placed(textOf(data), data.at)

/** The criteria that keys of the entry's own hold. The rest of them are reported. */
function readOtherKeys(context: EntryContext, entry: Data, unread: Data[], answer?: Data): Placed<string>[] {
  const flags = flagsOf(entry).map(({ data }) => data)
  return fieldsOf(entry).flatMap(([key, value]) => {
    if (key.startsWith('x-') || value === answer || flags.includes(value)) return []
    if (KNOWN.includes(snakeCase(key)) && !unread.includes(value)) return []
    const unknown = `unknown key ${quote(key)} in ${entry.field || 'the entry'}`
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

function readFiles({ diagnostics, bases }: EntryContext, files: Data): InputFile[] {
  if (isStandard(files)) return filesOf(files, bases, diagnostics)
  return filesOf(files, bases, lenient(diagnostics)).filter((file) => {
    if ('content' in file || existsSync(file.source)) return true
    return void lenient(diagnostics).error(file.at, `${files.field}: there is no file ${file.path}`)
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

const NO_CHECKS = (
  ['id', 'title', 'prompt', 'turns', 'files', 'tags', 'description', 'subject'] as const
).flatMap((kind) => NAMES[kind])

function whyUnchecked(entry: Data, holders: Data[], list: EntryList): Problem | undefined {
  const [key, value] =
    holders
      .flatMap(fieldsOf)
      .find(
        ([key, value]) => !key.startsWith('x-') && !NO_CHECKS.includes(snakeCase(key)) && !isBlank(value),
      ) ?? []
  const help = 'Write its checks under expectations or should_trigger. If the key is a note, start it with x-'
  if (value) return { at: value.keyAt, message: `${key} is not read, so this entry checks nothing. ${help}` }
  const message = `${entry.field} does not say whether the skill should be used. Add should_trigger to it`
  return list.isAboutTriggers ? { at: entry.at, message } : undefined
}

/** `number` stands in for a missing id. Beside the main list, an entry with no request may be a note, and gives no case. */
export function readEntry(
  outer: EntryContext,
  entry: Data,
  list: EntryList,
  number: number,
): EvalEntry | undefined {
  const own = new Diagnostics()
  const diagnostics: Reporter = {
    error: (at, message) => own.error(at, message),
    warn: (at, message) => outer.diagnostics.warn(at, message),
  }
  const context = { ...outer, diagnostics }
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
  const answer = triggerAnswerOf(context, entry, list.isAboutTriggers)
  const others = holders.flatMap((holder) => readOtherKeys(context, holder, unread, answer?.data))
  if (!prompt && !turns) {
    const message = `${entry.field || 'the entry'} needs prompt: the text of the user's request`
    if (list.isExtra) return void lenient(diagnostics).error(entry.at, message)
    diagnostics.error(entry.at, message)
  }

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
  for (const name of named(entry, ['skills']).flatMap(itemsOf)) {
    if (context.nameOf(textOf(name))) context.install(textOf(name))
    else
      warnOnce(
        context,
        `skills ${textOf(name)}`,
        name.at,
        `${name.field}: no skill ${quote(textOf(name))} was found`,
      )
  }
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
    errors: own.errors,
    unread: criteria[0] || rules[0] ? undefined : whyUnchecked(entry, holders, list),
  }
}
