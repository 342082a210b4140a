// Checks that are legal and can hardly fail, which is rarely what their writer meant.
import { posix } from 'node:path'
import type { Role } from '../../checks/fields.js'
import { textsOf } from '../../checks/fill.js'
import { REASONING_MARKS } from '../../checks/reasoning-marks.js'
import { type CheckName, MATCHERS } from '../../checks/tables.js'
import { goRegex } from '../../system/regex.js'
import { quote } from '../../system/text.js'
import type { Diagnostics } from '../diagnostics.js'
import type { Value } from '../yaml/value.js'

/** What is suspect about one argument. It passes by being `found`, or else by not being found. */
type Suspicion = (text: string, found: boolean) => string | undefined

/** Whether it matches no characters at the start or the end of a text, whatever kind of character is next to that. */
function matchesEveryText(pattern: string): boolean {
  if (!goRegex(pattern).test('') || pattern.includes('\\Q')) return false
  return [`\\A(?:${pattern})(?s:.)\\z`, `\\A(?s:.)(?:${pattern})\\z`].some((probe) =>
    ['a', ' ', '\n'].every((neighbour) => goRegex(probe).test(neighbour)),
  )
}

const ofNeedle: Suspicion = (text, found) => {
  if (found) return /^ +$/.test(text) ? 'is blank, so nearly every text contains it' : undefined
  if (/^\(\?[imsU]+\)/.test(text)) return 'is looked for as plain text. For a regex, use output_matches'
  return undefined
}

const ofReply: Suspicion = (text, found) =>
  !found && REASONING_MARKS.flat().includes(text)
    ? 'is not found where it marks the reasoning before a reply, since checks never see that'
    : ofNeedle(text, found)

const ofPattern: Suspicion = (text, found) => {
  if (found) return matchesEveryText(text) ? 'matches every text, so it checks nothing' : undefined
  if (text.includes('\b'))
    return "has a backspace, which is what \\b means in double quotes. Use 'single quotes'"
  if (/^\/.+\/[gim]{1,3}$/.test(text)) return 'looks for the slashes too. Write /word/i as (?i)word'
  return undefined
}

const ofPath: Suspicion = (text, found) => {
  if (found)
    return /^\.\/?$/.test(posix.normalize(text)) ? 'is the workspace, which always exists' : undefined
  if (text.includes('*')) return 'is one path and not a glob, so no other name matches it'
  if (text.includes('\\')) return 'has a backslash, which is part of the name. Write paths with /'
  if (/^~\/|\$\{/.test(text)) return 'is a plain path in the workspace: ~ and ${...} are not expanded'
  return undefined
}

const ofTool: Suspicion = (text, found) =>
  !found && /[*|,]/.test(text) ? 'is one exact name, so no other tool matches it' : undefined

/** An argument of a tool call, or a value under `where`. */
const ofValue: Suspicion = (text, found) =>
  !found && /\*|^\^|^\(\?i\)/.test(text)
    ? 'is compared whole and as it is written, not as a pattern. For a pattern, use matches under where'
    : undefined

const ofCommand: Suspicion = (text, found) =>
  found && /(\|\||;)\s*(true|:)\s*$/.test(text)
    ? 'ends in a command that always succeeds, so it checks nothing'
    : undefined

/** What gets into a text as people type or paste it. Where the text must be found, its failure shows it. */
function ofTyping({ value: text, at }: Value<string>, list: Value | undefined): string | undefined {
  if (/\S\n+$/.test(text))
    return 'ends with a line break, so it is not found in the middle of a line. Write |- or >- in place of | or >'
  const standsForList =
    list !== undefined &&
    at.line > list.keyAt.line &&
    at.line === list.at.line &&
    at.column === list.at.column
  if (standsForList && /^(-[^-]|[•·・●▪◦–—－+]|\d+[.)] )/.test(text))
    return 'has its bullet as part of the text. Start each item with "- ": a hyphen and a plain space'
  if (/^[•●▪◦]\s/.test(text)) return 'has a bullet as part of the text'
  const unseen = /[\u00a0\u00ad\u2000-\u200b\u202f\u2060\u3000\ufeff]/.exec(text)?.[0]
  if (unseen && text.length > 1) {
    const code = unseen.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')
    return `has the invisible character U+${code}, which no plain space matches. Type it again`
  }
  return undefined
}

const SUSPICIONS: Partial<Record<Role, Suspicion>> = {
  needle: ofReply,
  regex: ofPattern,
  value: ofValue,
  path: ofPath,
  tool: ofTool,
  shell: ofCommand,
}

/** A failure rule that asks for a text and for its absence. */
function contradiction(name: string, args: Value): string | undefined {
  if (!/^output_contains$|_matches$/.test(name)) return undefined
  const { all = [], any, not = [] } = args.value as Partial<Record<'all' | 'any' | 'not', string[]>>
  const isRuledOut = (text: string): boolean =>
    not.some((absent) => (name === 'output_contains' ? text.includes(absent) : text === absent))
  const clash = all.find(isRuledOut) ?? (any?.every(isRuledOut) ? any[0] : undefined)
  return clash && `can never fire: it asks for ${quote(clash)}, which its own not rules out`
}

/** `forbidden` is true under `failure`. */
export function warnIfWeak(diagnostics: Diagnostics, name: CheckName, args: Value, forbidden: boolean): void {
  const matcher = MATCHERS[name]
  const valueAt = (path: string[]): Value =>
    path.reduce((value, key) => (value as Value<Record<string, unknown>>).get(key) as Value, args)
  for (const { role, path } of textsOf(matcher.schema, args.value)) {
    const suspect = role && SUSPICIONS[role]
    if (!suspect) continue
    const [text, holder] = [valueAt(path) as Value<string>, valueAt(path.slice(0, -1))]
    const found = matcher.forbids(args.value, path) === forbidden
    const list = Array.isArray(holder.value) ? holder : undefined
    const doubt = suspect(text.value, found) ?? (!found && role !== 'shell' && ofTyping(text, list))
    if (doubt) diagnostics.warn(text.at, `${text.field} ${doubt} (found ${quote(text.value)})`)
  }
  const never = forbidden && contradiction(name, args)
  if (never) diagnostics.warn(args.keyAt, `${args.field} ${never}`)
}
