// Unknown keys at the top of a file: harmless in many real suites, but a typo there would switch a check off.
import { EXPECTATIONS, GATES, RULES } from '../checks/tables.js'
import { quote } from '../system/text.js'
import type { Diagnostics } from './diagnostics.js'
import { nearest } from './spelling.js'
import type { Value } from './yaml/value.js'

const homes = (home: string, keys: string[]): [string, string][] => keys.map((key) => [key, home])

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

/** `unchecked` is true for a case that has no check, where an unknown key was probably meant to be one. */
export function checkExtras(diagnostics: Diagnostics, top: Value, known: string[], unchecked = false): void {
  for (const { value: key, at } of top.extras) {
    const unknown = `unknown key ${quote(key)}`
    const home = HOME_OF_KEY.get(key)
    const likely = nearest(key, known)
    if (home) diagnostics.error(at, `${unknown} at the top level: it belongs under ${home}`)
    else if (likely) diagnostics.error(at, `${unknown}. Did you mean "${likely}"?`)
    else if (unchecked) {
      const help = `Checks go under expect, judge or judges; a key of your own can start with x-`
      diagnostics.error(
        at,
        `${unknown} in a case that checks nothing. ${help}. Allowed here: ${known.join(', ')}`,
      )
    } else diagnostics.warn(at, `${unknown} is ignored. Start it with x- to keep it without this warning`)
  }
}
