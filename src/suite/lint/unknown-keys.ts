// Unknown keys at the top of a file: harmless in many real suites, but a typo there would switch a check off.
import type * as v from 'valibot'
import { GATES } from '../../checks/tables.js'
import { nearest } from '../../system/spelling.js'
import { quote } from '../../system/text.js'
import type { Diagnostics } from '../diagnostics.js'
import { homesOf, type Shape, wanted } from '../yaml/shape.js'
import type { Extra, Value } from '../yaml/value.js'

const homes = (home: string, keys: string[]): [string, string][] => keys.map((key) => [key, home])

const FIRST_EXPECTATIONS = [
  'must_contain',
  'must_contain_any',
  'must_not_contain',
  'exit_code',
  'files_exist',
  'files_not_exist',
  'golden_file',
  'file_contains',
]
const FIRST_RULES = [
  'output_contains',
  'output_matches',
  'exit_code',
  'files_exist',
  'files_not_exist',
  'tool_called',
  'tool_not_called',
  'turn_response_contains',
  'turn_response_not_contains',
  'tool_called_in_turn',
  'tool_not_called_in_turn',
]

/**
 * The keys of checks and of `input`, which are errors at the top level. Checks that came after the first release are
 * not among them, since a suite may already keep notes under `budget` or `rules`. Those get a warning.
 */
const HOME_OF_KEY = new Map([
  ...homes("a turn's post_condition", [...Object.keys(GATES), 'on_fail']),
  ...homes('judge.success or judge.failure', FIRST_RULES),
  ...homes('expect', FIRST_EXPECTATIONS),
  ...homes('a matcher', ['all', 'any', 'not', 'contains_all', 'contains_any', 'not_contains']),
  ...homes('judge', ['success', 'failure', 'script_path', 'criteria', 'pass_threshold']),
  ...homes('input', ['prompt', 'turns']),
  ...homes('a turn of input.turns', ['content', 'respond', 'post_condition', 'capture']),
  ...homes('a case, or cases.defaults', ['expect']),
  ...homes('a case', ['input']),
])

/** A near miss of these is an error too. Short words are left out, since `note` is a near miss of `not`. */
const COMPOUND_KEYS = [...HOME_OF_KEY.keys()].filter((key) => key.includes('_'))

/** These also exist deeper down, but at the top they are usually notes, so no move is suggested. */
const DESCRIPTIVE = ['name', 'version', 'metadata', 'type', 'id', 'label', 'url', 'source']

/** An unknown key with one of these under it was meant to hold checks. `exit_code` is too common in notes. */
const CHECK_KEYS = new Set([...FIRST_EXPECTATIONS, ...FIRST_RULES].filter((key) => key !== 'exit_code'))

function typoIn({ value: key, inner }: Extra, known: string[]): string | undefined {
  const unknown = `unknown key ${quote(key)}`
  if (/^\s/.test(key))
    return `${unknown} starts with a space that YAML does not indent with: use plain spaces`
  const home = HOME_OF_KEY.get(key.toLowerCase())
  if (home) return `${unknown} at the top level: it belongs under ${home}`
  const likely = nearest(key, known)
  if (likely) return `${unknown}. Did you mean "${likely}"?`
  const check = nearest(key, COMPOUND_KEYS)
  if (check) return `${unknown}. Did you mean "${check}", under ${HOME_OF_KEY.get(check)}?`
  const held = inner.find((each) => CHECK_KEYS.has(each))
  return (
    held &&
    `${unknown} holds the check ${held}, which would never run: it belongs under ${HOME_OF_KEY.get(held)}`
  )
}

function keysOf(schema: v.GenericSchema): { original: string[]; later: string[] } {
  const { entries } = schema as Shape
  const keys = Object.keys(entries)
  return {
    original: keys.filter((key) => !entries[key]?.isMeant),
    later: keys.filter((key) => entries[key]?.isMeant),
  }
}

/** Reports the unknown keys that are plainly mistakes. The key that one was meant to be is then not missing. */
export function refuseTypos(diagnostics: Diagnostics, top: Value, schema: v.GenericSchema): void {
  if (top.extras.length === 0) return
  const { original } = keysOf(schema)
  top.extras = top.extras.filter((extra) => {
    const typo = typoIn(extra, original)
    if (!typo) return true
    diagnostics.error(extra.at, typo)
    top.markReported(HOME_OF_KEY.get(extra.value) ?? nearest(extra.value, original) ?? extra.value)
    return false
  })
}

function whyIgnored(key: string, schema: Shape): string {
  const likely = nearest(key, keysOf(schema).later)
  const keep = 'it with x- to keep it without this warning'
  if (likely === key)
    return `${key} is ignored, since it is not ${wanted((schema.entries[key] as Shape).wrapped)}. Start ${keep}`
  const [home] = DESCRIPTIVE.includes(key) ? [] : homesOf(key, schema)
  const ignored = `unknown key ${quote(key)} is ignored`
  if (likely) return `${ignored}. Did you mean "${likely}"? If not, start ${keep}`
  return `${ignored}. ${home ? `Move it under ${home.join('.')}, or start` : 'Start'} ${keep}`
}

/** The keys that `refuseTypos` left. In a case that has no check (`unchecked`), one was probably meant as a check. */
export function reportExtras(
  diagnostics: Diagnostics,
  top: Value,
  schema: v.GenericSchema,
  unchecked = false,
): void {
  const known = Object.keys((schema as Shape).entries)
  const help = 'Checks go under expect, judge or judges; a key of your own can start with x-'
  for (const { value: key, at } of top.extras) {
    if (unchecked && !known.includes(key))
      diagnostics.error(
        at,
        `unknown key ${quote(key)} in a case that checks nothing. ${help}. Allowed here: ${known.join(', ')}`,
      )
    else diagnostics.warn(at, whyIgnored(key, schema as Shape))
  }
}
