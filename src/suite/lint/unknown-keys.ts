// Unknown keys at the top of a file: harmless in many real suites, but a typo there would switch a check off.
import type * as v from 'valibot'
import { EXPECTATIONS, GATES, RULES } from '../../checks/tables.js'
import { nearest } from '../../system/spelling.js'
import { quote } from '../../system/text.js'
import type { Diagnostics } from '../diagnostics.js'
import { homesOf, type Shape, wanted } from '../yaml/shape.js'
import type { Extra, Value } from '../yaml/value.js'

const homes = (home: string, keys: string[]): [string, string][] => keys.map((key) => [key, home])

/** The keys of checks and of `input`, which are errors at the top level. */
const HOME_OF_KEY = new Map([
  ...homes("a turn's post_condition", [...Object.keys(GATES), 'on_fail']),
  ...homes('judge.success or judge.failure', Object.keys(RULES)),
  ...homes('expect', Object.keys(EXPECTATIONS)),
  ...homes('a matcher', ['all', 'any', 'not', 'contains_all', 'contains_any', 'not_contains']),
  ...homes('judge', ['success', 'failure', 'script_path', 'criteria', 'pass_threshold']),
  ...homes('input', ['prompt', 'turns']),
  ...homes('a turn of input.turns', ['content', 'respond', 'post_condition', 'capture']),
  ...homes('a case, or cases.defaults', ['expect']),
  ...homes('a case', ['input']),
])

/** Their near misses count too. Those of the plain words would catch harmless keys: `note`, `context`. */
const COMPOUND_KEYS = [...HOME_OF_KEY.keys()].filter((key) => key.includes('_'))

/** Keys that describe a file as often as they are settings at the wrong level. */
const DESCRIPTIVE = ['name', 'version', 'metadata', 'type', 'id', 'label', 'url', 'source']

/** Under an unknown key, these say that it was meant to hold checks. A description may well have an `exit_code`. */
const CHECK_KEYS = new Set(
  [...Object.keys(EXPECTATIONS), ...Object.keys(RULES)].filter((key) => key !== 'exit_code'),
)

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

/** `unchecked` is true for a case that has no check, where an unknown key was probably meant to be one. */
export function checkExtras(
  diagnostics: Diagnostics,
  top: Value,
  schema: v.GenericSchema & { entries: object },
  unchecked = false,
): void {
  const { entries } = schema as Shape
  const known = Object.keys(entries)
  const later = known.filter((key) => entries[key]?.isMeant)
  const original = known.filter((key) => !later.includes(key))
  for (const extra of top.extras) {
    const { value: key, at } = extra
    const unknown = `unknown key ${quote(key)}`
    const typo = typoIn(extra, original)
    const likely = nearest(key, later)
    if (typo) diagnostics.error(at, typo)
    else if (likely === key) {
      const shape = wanted((entries[key] as Shape).wrapped)
      diagnostics.warn(at, `${key} is ignored, since it is not ${shape}. Start a note's key with x-`)
    } else if (unchecked) {
      const help = 'Checks go under expect, judge or judges; a key of your own can start with x-'
      diagnostics.error(
        at,
        `${unknown} in a case that checks nothing. ${help}. Allowed here: ${known.join(', ')}`,
      )
    } else {
      const [home] = DESCRIPTIVE.includes(key) ? [] : homesOf(key, schema as Shape)
      const move = home ? `Move it under ${home.join('.')}, or start` : 'Start'
      const advice = likely ? `Did you mean "${likely}"? If not, start` : move
      diagnostics.warn(at, `${unknown} is ignored. ${advice} it with x- to keep it without this warning`)
    }
  }
}

/** Whether `key` is missing because of an extra that is reported as an error: a typo of it, or one of its own keys. */
export function isMistyped(top: Value, key: string): boolean {
  return top.extras.some(({ value }) => nearest(value, [key]) || HOME_OF_KEY.get(value) === key)
}
