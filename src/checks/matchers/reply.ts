import { readFileSync } from 'node:fs'
import { basename } from 'node:path'
import * as v from 'valibot'
import { answeredTurns, finalExitCode } from '../../model/recording.js'
import { decode, quote } from '../../system/text.js'
import {
  checkMapping,
  type Field,
  filledList,
  filledText,
  flag,
  integer,
  needingOneOf,
  needle,
  regex,
  text,
} from '../fields.js'
import { defineMatcher, type Matcher } from '../matcher.js'
import {
  allOf,
  anyOf,
  folded,
  type Haystack,
  isUnderNot,
  noneOf,
  pattern,
  type Search,
  searchLists,
  substring,
} from '../search.js'
import type { Conversed } from '../subject.js'

type Lists = { all?: string[]; any?: string[]; not?: string[] }

const needles = filledList(needle)

export function reply(subject: Conversed): Haystack {
  const { response = '', reasoning_marks } = answeredTurns(subject.recording).at(-1) ?? {}
  return { name: subject.replyName ?? 'the reply', text: response, subject, marks: reasoning_marks }
}

function outputMatcher(search: Search, item: Field<string>): Matcher<Lists> {
  const list = v.optional(filledList(item))
  return defineMatcher<Lists>(
    needingOneOf<Lists>(['all', 'any', 'not'], v.strictObject({ all: list, any: list, not: list })),
    (lists, subject) => searchLists(search, reply(subject), lists, ['all', 'any', 'not']),
    { forbids: isUnderNot },
  )
}

export const outputContains = outputMatcher(substring, needle)
export const outputMatches = outputMatcher(pattern, regex)

export const outputEquals = defineMatcher<string | { text: string; ignore_case?: boolean }>(
  v.union([text, checkMapping({ text, ignore_case: v.optional(flag) })]),
  (given, subject) => {
    const { text: wanted, ignore_case } = typeof given === 'string' ? { text: given } : given
    const { name, text: actual } = reply(subject)
    const comparable = (each: string): string => {
      const plain = (subject.forbidden ? folded(each) : each.normalize()).trim().replace(/\r\n?/g, '\n')
      // By way of capitals, ß equals SS.
      return ignore_case ? plain.toUpperCase().toLowerCase() : plain
    }
    const holds = comparable(actual) === comparable(wanted)
    const seen = holds ? undefined : `it is ${quote(subject.brief(actual.trim()))}`
    const predicate = `be ${quote(wanted.trim())}${ignore_case ? ', in any letter case' : ''}`
    return [{ holds, path: typeof given === 'string' ? [] : ['text'], claim: [name, predicate], seen }]
  },
)

export const mustContain = defineMatcher(needles, (list, subject: Conversed) =>
  allOf(substring, reply(subject), list),
)
export const mustContainAny = defineMatcher(needles, (list, subject: Conversed) =>
  anyOf(substring, reply(subject), list),
)
export const mustNotContain = defineMatcher(
  needles,
  (list, subject: Conversed) => noneOf(substring, reply(subject), list),
  { forbids: true },
)

export const exitCode = defineMatcher(integer, (expected, { recording }) => {
  const actual = finalExitCode(recording)
  return [
    {
      holds: actual === expected,
      path: [],
      claim: ['the exit code', `be ${expected}`],
      seen: `it is ${actual}`,
    },
  ]
})

const linesOf = (text: string): string[] =>
  text
    .normalize()
    .trim()
    .split(/\r\n?|\n/)

function firstDifference(expected: string[], actual: string[]): string | undefined {
  const longer = expected.length > actual.length ? expected : actual
  const index = longer.findIndex((_, line) => expected[line] !== actual[line])
  if (index === -1) return undefined
  const show = (line: string | undefined): string => (line === undefined ? 'nothing' : quote(line))
  return `line ${index + 1} is ${show(actual[index])}, the file has ${show(expected[index])}`
}

/** The loader has made the path absolute. */
export const goldenFile = defineMatcher(
  filledText,
  (file, subject) => {
    const seen = firstDifference(linesOf(decode(readFileSync(file))), linesOf(reply(subject).text))
    return [{ holds: !seen, path: [], claim: ['the reply', `equal ${basename(file)}`], seen }]
  },
  { file: { kind: 'golden' } },
)
