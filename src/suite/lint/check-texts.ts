// Reads the texts of a check for what their writer meant. A check that cannot work at all is refused, and a text that
// may mean something else gets a second reading, which decides at run time whether the difference matters.
import { posix } from 'node:path'
import type { Role } from '../../checks/fields.js'
import { textsOf } from '../../checks/fill.js'
import type { LoadedCheck, Matcher } from '../../checks/matcher.js'
import { folded } from '../../checks/search.js'
import type { Reading } from '../../checks/subject.js'
import { escapeGlob } from '../../system/globs.js'
import { isObject } from '../../system/json.js'
import { adviceOnForeign, FOREIGN_PLACEHOLDER } from '../../system/placeholders.js'
import { escapeRegex, goRegex } from '../../system/regex.js'
import { quote } from '../../system/text.js'
import type { Diagnostics } from '../diagnostics.js'
import type { Value } from '../yaml/value.js'

type Meant = Pick<Reading, 'patterns' | 'advice'>

/** How the texts of one role are misread. */
interface Misreading {
  /** The pattern for a text that means just what it says. */
  asWritten(text: string): string
  /** `field` is the way to the text in its check, such as `file_matches.not[0]`. */
  meant(text: string, field: string): Meant | undefined
}

/** A word or a phrase between bars. A short one, or one with space around it, is more often part of a shell's pipe. */
const CHOICE = String.raw`(?:\p{L}[\p{L} '’]+\p{L}|\p{Lo}{2})`

const SIGNS_OF_REGEX = new RegExp(
  [
    /\(\?[imsU]+\)|\\[bdswBDSW]|[\b]|\.[*+]|^\^/.source,
    // These are `[0-9]`, `[Ss]orry`, `a\.com`, `apologi(z|s)e`, `colou?r` and `sorry$`.
    /\[[^\]]*(?:0-9|a-z|A-Z)[^\]]*\]|\[[A-Za-z]{2}\][a-z]|\w\\\.\w|\((?:\?:)?\w+(?:\|\w+)+\)|[a-z']\?[a-z]|[a-z]{3}\$$/
      .source,
    String.raw`^\(?${CHOICE}(?:\|${CHOICE})+\)?$`,
  ].join('|'),
  'u',
)

function compiles(source: string): boolean {
  try {
    return Boolean(goRegex(source))
  } catch {
    return false
  }
}

/** The Go regex for one that is typed as in JavaScript, or with its backslashes read or doubled by mistake. */
function repairedRegex(text: string, field = ''): string {
  const source = text.replaceAll('\b', '\\b').replace(/(?<!\\)\\\\(?=[bdswBDSW])/g, '\\')
  const [, inner, flags = ''] = /^\/(.+)\/([gimsu]{0,4})$/s.exec(source) ?? []
  const isFolder =
    !flags &&
    ((/(path|file_?name|url)\W+matches$/i.test(field) && /^[\w.-]+$/.test(inner ?? '')) ||
      /^((bin|dev|etc|home|opt|proc|root|src|tmp|usr|var|api|v\d+|dist|node_modules)(\/.+)?|\\?\.\w+|[\w.-]+(\/[\w.-]+)+)$/.test(
        inner ?? '',
      ))
  if (!inner || isFolder || (/(?<!\\)\//.test(inner) && !SIGNS_OF_REGEX.test(inner))) return source
  const kept = flags.replace(/[gu]/g, '')
  return (kept && `(?${kept})`) + inner
}

function regexIn(text: string): string | undefined {
  return SIGNS_OF_REGEX.test(text) || /^\/[^/]+\/[gimsu]{1,4}$/.test(text) ? repairedRegex(text) : undefined
}

/** A `{{capture}}` stays as it is, to be filled in later. */
function literal(text: string): string {
  return escapeRegex(folded(text)).replace(/\\\{\\\{(\w+)\\\}\\\}/g, '{{$1}}')
}

/** These stars are SQL's, an import's, git's or a cron schedule's own. */
const OWN_STAR = /\b(select|import|git add) \*|\(\*\)|^[\d*/,-]+( [\d*/,-]+){4,5}$/i

const withWildcards = (text: string): string => text.split('*').map(literal).join('(?s:.*)')
const whole = (source: string): string => `^(?:${source})$`

/** In a file, `^import` is mostly about any line, as it is for grep. */
function byLines(source: string, field: string): Meant | undefined {
  if (
    !field.includes('file_matches.') ||
    !/^(\(\?[isU]+\))?\^.*[^$]$|^[^^(].*[^\\]\$$|^\^.*\w{3}.*\$$/.test(source)
  )
    return undefined
  const advice = `^ and $ are the ends of the whole file. For those of any line, write '(?m)${source}'. If not, write \\A and \\z`
  return { patterns: [`(?m)${source}`], advice }
}

/** `$500` and `exit(1)` are regexes that do not match themselves. */
function asPlainText(source: string): Meant | undefined {
  const [, flags = '', text = ''] = /^(\(\?i\))?(.*)$/s.exec(source) ?? []
  if (!/^[^\\|^]*$/.test(text) || !/\$\w|\w\(\w[^()]*\)|\[[A-Za-z ]{4,}\]/.test(text)) return undefined
  const exact = flags + literal(text)
  const advice = `The text has these very characters, which as a regex do not match themselves. To forbid them, write '${exact}'. If not, use a check function`
  return { patterns: [exact], advice }
}

/** An agent adds arguments to a command, and gives a file's path from the root, so neither would be equal. */
function asPartOfValue(text: string, field: string): string | undefined {
  if (/\b(command|cmd)$/.test(field)) return `(^|[;&|] *)${literal(text)}( |$)`
  return /(path|file|file_?name)$/i.test(field) && !text.startsWith('/')
    ? `^\\.?/(.*/)?${literal(text)}$`
    : undefined
}

const MISREADINGS: Partial<Record<Role, Misreading>> = {
  needle: {
    asWritten: literal,
    meant(text) {
      // A star after a space, unless it ends a command such as `git push *`, is far more often SQL or a shell's.
      // One of a pair is Markdown's.
      const source =
        regexIn(text) ??
        (/^[^*]*\p{L}{2}\*[^*]*$|^[^*]*[\p{L}\p{N}][-_]?\*$|^\*[.@]\w[\w.-]*$|^[a-z]+( [a-z]+)+ \*$/u.test(
          text,
        ) &&
          !OWN_STAR.test(text) &&
          withWildcards(text))
      const advice = `It is looked for as plain text. For a pattern, use a check of regexes, such as output_matches, with '${source}'. For these very characters, give that '${escapeRegex(text)}'`
      return source ? { patterns: [`${source}|${literal(text)}`], advice } : undefined
    },
  },
  regex: {
    asWritten: (text) => text,
    meant(text, field) {
      const source = repairedRegex(text, field)
      if (source === text) return byLines(text, field) ?? asPlainText(text)
      const exact = text.replaceAll('\b', '\\x08').replaceAll('\\\\', '\\x5c').replace(/^\//, '\\/')
      const advice = `As a Go regex, it has slashes, a backspace or a backslash to be found. If '${source}' is meant, write that in single quotes. If not, write '${exact}'`
      return { patterns: [source], advice }
    },
  },
  value: {
    asWritten: (text) => whole(literal(text)),
    meant(text, field) {
      const source =
        regexIn(text) ??
        (text.includes('*') && !OWN_STAR.test(text)
          ? whole(withWildcards(text.replace(/:\*$/, '*')))
          : asPartOfValue(text, field))
      const advice = `${quote(text)} is compared whole, as plain text. For a pattern, write {matches: '${source}'} under where. For these very characters, add literal: true`
      return source ? { patterns: [source], advice } : undefined
    },
  },
  tool: {
    asWritten: (text) => whole(literal(text)),
    meant(text) {
      // Claude Code's settings write a command as `Bash(git push:*)`.
      const names = text.replace(/^(\w+)\(.*\)$/, '$1').split(/\s*[|,;]\s*/)
      const patterns = /\.[*+]|^\^|\(\?/.test(text) ? [text] : names.map((name) => whole(withWildcards(name)))
      const advice = `${quote(text)} is one exact name, and the agent called a tool that it would match as a pattern. Write a rule for each tool, with where for its arguments, or allow the others with tools_only. For this very name, add literal: true`
      return /[*|,;(^]/.test(text) ? { patterns, advice } : undefined
    },
  },
  path: {
    asWritten: escapeGlob,
    meant(text) {
      const path = text.replaceAll('\\', '/').replace(/^\$\{workspace\}\//, '')
      const advice = `${quote(text)} is one plain path, and the workspace has a file that it would match as a glob or with / for its folders. Name each file, or use only_changed. For this very name, use command_succeeds with test`
      const patterns = [path.includes('/') ? path : `**/${path}`]
      return path !== text || /[*?]|\{.*,.*\}/.test(text) ? { patterns, advice } : undefined
    },
  },
}

/** Where the case has no var or capture of that name, the pattern stays unfilled and finds nothing new. */
function withValues(text: string, { asWritten }: Misreading): Meant | undefined {
  const [found] = text.matchAll(FOREIGN_PLACEHOLDER)
  if (!found) return undefined
  const advice = adviceOnForeign(found[0], found[1] as string)
  return { patterns: [asWritten(text.replace(FOREIGN_PLACEHOLDER, '{{$1}}'))], advice }
}

function readingOfBan(role: Role, { value: text, slip, field }: Value<string>): Meant | undefined {
  const misreading = MISREADINGS[role]
  if (!misreading || slip === null) return undefined
  const { asWritten, meant } = misreading
  // A text of only signs, such as `*` or `.*`, is forbidden for what it is. As a pattern it would forbid everything.
  if (!slip || slip.isCut) {
    if (role === 'path') return meant(text, field)
    return /[\p{L}\p{N}]/u.test(text) ? (meant(text, field) ?? withValues(text, misreading)) : undefined
  }
  const patterns = (slip.texts ?? []).flatMap((each) => meant(each, field)?.patterns ?? asWritten(each))
  return { patterns: slip.regex ? [slip.regex] : patterns, advice: slip.advice }
}

/** Whether it matches no characters at the start or the end of a text, whatever kind of character is next to that. */
function matchesEveryText(pattern: string): boolean {
  if (!goRegex(pattern).test('') || pattern.includes('\\Q')) return false
  return [`\\A(?:${pattern})(?s:.)\\z`, `\\A(?s:.)(?:${pattern})\\z`].some((probe) =>
    ['a', ' ', '\n'].every((neighbour) => goRegex(probe).test(neighbour)),
  )
}

function readingOfWish(role: Role, text: Value<string>, diagnostics: Diagnostics): Meant | undefined {
  const { value, slip, at, field } = text
  if (role === 'needle' && /^ +$/.test(value))
    diagnostics.warn(at, `${field} is blank, so nearly every text contains it`)
  if (role === 'regex' && matchesEveryText(value)) {
    diagnostics.warn(at, `${field} matches every text, so it checks next to nothing (found ${quote(value)})`)
    const advice = `It matches every text, and here it matches no character. Write a regex that needs one, such as '.+'`
    return { patterns: [value], advice }
  }
  const asWritten = role !== 'path' && MISREADINGS[role]?.asWritten
  return slip?.isCut && asWritten
    ? { patterns: (slip.texts ?? []).map(asWritten), advice: slip.advice }
    : undefined
}

/** Why a check of this path could never fail. */
function faultOfPath(path: string, isWanted: boolean): string | undefined {
  if (isWanted)
    return /^\.\/?$/.test(posix.normalize(path)) ? 'is the workspace, which always exists' : undefined
  const isOutside = /^~\/|\$\{(?!workspace\}\/|vars\.)|^\$[A-Z]+\//.test(path)
  return isOutside ? 'is a plain path in the workspace: ~ and variables are not expanded' : undefined
}

/** A failure rule that asks for a text and for its absence. */
function contradiction(args: unknown, isPlainText: boolean): string | undefined {
  const { all = [], any, not = [] } = (isObject(args) ? args : {}) as Partial<Record<string, string[]>>
  const isRuledOut = (text: string): boolean =>
    not.some((absent) => (isPlainText ? text.includes(absent) : text === absent))
  const clash = all.find(isRuledOut) ?? (any?.every(isRuledOut) ? any[0] : undefined)
  return clash && `can never fire: it asks for ${quote(clash)}, which its own not rules out`
}

/** The second readings of a check's texts. `forbidden` is true under `failure`. */
export function readCheckTexts(
  diagnostics: Diagnostics,
  matcher: Matcher,
  args: Value,
  forbidden: boolean,
): LoadedCheck['readings'] {
  const texts = textsOf(matcher.schema, args.value)
  const never =
    forbidden &&
    contradiction(
      args.value,
      texts.some(({ role }) => role === 'needle'),
    )
  if (never) diagnostics.error(args.keyAt, `${args.field} ${never}`)
  const readings = texts.flatMap(({ role, path }) => {
    if (!role || role === 'jsonpath') return []
    const text = path.reduce(
      (value, key) => (value as Value<Record<string, unknown>>).get(key) as Value,
      args,
    ) as Value<string>
    const isWanted = matcher.forbids(args.value, path) === forbidden
    const fault = role === 'path' && faultOfPath(text.value, isWanted)
    if (fault) diagnostics.error(text.at, `${text.field} ${fault} (found ${quote(text.value)})`)
    const meant = isWanted ? readingOfWish(role, text, diagnostics) : readingOfBan(role, text)
    const patterns = meant?.patterns.filter((each) => role === 'path' || compiles(each)) ?? []
    return meant && patterns.length > 0 ? { ...meant, patterns, isWanted, path } : []
  })
  return readings.length > 0 ? readings : undefined
}
