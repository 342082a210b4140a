// Checks that are legal and can hardly fail, which is rarely what their writer meant.
import { posix } from 'node:path'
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

const SUSPICIONS: [check: RegExp, suspicion: Suspicion][] = [
  [/^output_matches$/, ofPattern],
  [/^files_/, ofPath],
  [/^tool_/, ofTool],
  [/^(must|output|turn)_/, ofNeedle],
]

function textsOf(args: Value): { text: Value<string>; negated: boolean }[] {
  if (Array.isArray(args.value)) {
    return (args as Value<string[]>).items().map((text) => ({ text, negated: false }))
  }
  return (args as Value<Record<string, unknown>>).entries().flatMap(([key, child]) => {
    if (key === 'name') return [{ text: child as Value<string>, negated: false }]
    if (!Array.isArray(child.value)) return []
    return textsOf(child).map(({ text }) => ({ text, negated: key === 'not' }))
  })
}

/** A failure rule that asks for a text and for its absence. */
function contradiction(name: string, args: Value): string | undefined {
  if (!name.startsWith('output_')) return undefined
  const { all = [], any, not = [] } = args.value as Partial<Record<'all' | 'any' | 'not', string[]>>
  const isRuledOut = (text: string): boolean =>
    not.some((absent) => (name === 'output_contains' ? text.includes(absent) : text === absent))
  const clash = all.find(isRuledOut) ?? (any?.every(isRuledOut) ? any[0] : undefined)
  return clash && `can never fire: it asks for ${quote(clash)}, which its own not rules out`
}

/** `forbidden` is true under `failure`. */
export function warnIfWeak(diagnostics: Diagnostics, name: string, args: Value, forbidden: boolean): void {
  const suspect = SUSPICIONS.find(([check]) => check.test(name))?.[1]
  if (!suspect) return
  const passesWhenFound = name.includes('_not_') === forbidden
  for (const { text, negated } of textsOf(args)) {
    const doubt = suspect(text.value, passesWhenFound !== negated)
    if (doubt) diagnostics.warn(text.at, `${text.field} ${doubt} (found ${quote(text.value)})`)
  }
  const never = forbidden && contradiction(name, args)
  if (never) diagnostics.warn(args.keyAt, `${args.field} ${never}`)
}
