// Many real suites have harmless unknown keys at the top of a file, but a typo there would switch a check off.
import type * as v from 'valibot'
import { EXPECTATIONS, GATES, RULES } from '../../checks/tables.js'
import { nearest } from '../../system/spelling.js'
import { quote } from '../../system/text.js'
import type { Diagnostics } from '../diagnostics.js'
import { homesOf, type Shape } from '../yaml/shape.js'
import type { Extra, Value } from '../yaml/value.js'

const homes = (home: string, keys: string[]): [string, string][] => keys.map((key) => [key, home])

/** The keys of checks and of `input`, which are errors at the top level. */
const HOME_OF_KEY = new Map([
  ...homes("a turn's post_condition", [...Object.keys(GATES), 'on_fail']),
  ...homes('judge.success or judge.failure', Object.keys(RULES)),
  ...homes('expect', [...Object.keys(EXPECTATIONS), 'rules']),
  ...homes('a matcher', ['all', 'any', 'not', 'contains_all', 'contains_any', 'not_contains']),
  ...homes('judge', ['success', 'failure', 'script_path', 'criteria', 'pass_threshold']),
  ...homes('input', ['prompt', 'turns']),
  ...homes('a turn of input.turns', ['content', 'respond', 'post_condition', 'capture']),
  ...homes('a case, or cases.defaults', ['expect']),
  ...homes('a case', ['input']),
])

/** A near miss of these is an error too. Short words are left out, since `note` is a near miss of `not`. */
const COMPOUND_KEYS = [...HOME_OF_KEY.keys()].filter((key) => key.includes('_'))

/** At the top of a file these are notes, although each is also a key deeper down or is spelt much like one. */
const DESCRIPTIVE = ['name', 'version', 'metadata', 'type', 'id', 'label', 'url', 'source', 'date']

/** An unknown key with one of these under it was meant to hold checks. `exit_code` and plain words are common in notes. */
const CHECK_KEYS = new Set(
  Object.keys({ ...EXPECTATIONS, ...RULES }).filter((key) => key.includes('_') && key !== 'exit_code'),
)

function typoIn({ value: key, inner }: Extra, known: string[]): string | undefined {
  const unknown = `unknown key ${quote(key)}`
  if (/^\s/.test(key))
    return `${unknown} starts with a space that YAML does not indent with: use plain spaces`
  if (DESCRIPTIVE.includes(key) && inner.length === 0) return undefined
  const home = HOME_OF_KEY.get(key.toLowerCase())
  if (home) return `${unknown} at the top level: it belongs under ${home}`
  const likely = !DESCRIPTIVE.includes(key) && nearest(key, known)
  if (likely) return `${unknown}. Did you mean "${likely}"?`
  const check = nearest(key, COMPOUND_KEYS)
  if (check) return `${unknown}. Did you mean "${check}", under ${HOME_OF_KEY.get(check)}?`
  const held = inner.find((each) => CHECK_KEYS.has(each))
  return (
    held &&
    `${unknown} holds the check ${held}, which would never run: it belongs under ${HOME_OF_KEY.get(held)}`
  )
}

/** Reports the unknown keys that are plainly mistakes. The key that one was meant to be is then not missing. */
export function refuseTypos(diagnostics: Diagnostics, top: Value, schema: v.GenericSchema): void {
  if (top.extras.length === 0) return
  const known = Object.keys((schema as Shape).entries)
  top.extras = top.extras.filter((extra) => {
    const typo = typoIn(extra, known)
    if (!typo) return true
    diagnostics.error(extra.at, typo)
    top.markReported(HOME_OF_KEY.get(extra.value) ?? nearest(extra.value, known) ?? extra.value)
    return false
  })
}

function whyIgnored(key: string, schema: Shape): string {
  const [home] = DESCRIPTIVE.includes(key) ? [] : homesOf(key, schema)
  const advice = home ? `Move it under ${home.join('.')}, or start` : 'Start'
  return `unknown key ${quote(key)} is ignored. ${advice} it with x- to keep it without this warning`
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
    if (unchecked)
      diagnostics.error(
        at,
        `unknown key ${quote(key)} in a case that checks nothing. ${help}. Allowed here: ${known.join(', ')}`,
      )
    else diagnostics.warn(at, whyIgnored(key, schema as Shape))
  }
}
