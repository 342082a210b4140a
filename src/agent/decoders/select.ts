// What one entry of http.response finds in a body.
import { isObject, type Json, type JsonObject, mapValues } from '../../system/json.js'
import { queryJson } from '../../system/jsonpath.js'
import type { Body } from './body.js'
import { isSet } from './events.js'

/** A JSONPath, which may be only for the events of one name. */
export type Selector = string | { event: string; path?: string }

/** Each name takes a pass over the stream. */
const MOST_NAMES = 20

function inEach(values: Json[], path: string): Json[] {
  // One query over all events parses the path once. A filter that names the root needs a query for each.
  return path.includes('$', 1)
    ? values.flatMap((value) => queryJson(value, path))
    : queryJson(values, `$[*]${path.slice(1)}`)
}

/** Nulls are left out. A filter at the start that fits nothing inside the events picks among the events themselves. */
export function select({ values, names = [] }: Body, selector: Selector | undefined): Json[] {
  if (!selector) return []
  const { event, path = '$' } = typeof selector === 'string' ? { event: undefined, path: selector } : selector
  const events = event ? values.filter((_, index) => (names[index] ?? 'message') === event) : values
  const inside = inEach(events, path)
  const found = inside.length === 0 && /^\$\[\s*\?/.test(path) ? queryJson(events, path) : inside
  return found.filter((value) => value !== null)
}

/** Whether a path such as `$.docs[*].text` finds nothing because `$.docs` is empty, and not because it is misspelt. */
export function leadsIntoEmptyList(body: Body, selector: Selector): boolean {
  const path = (typeof selector === 'string' ? selector : selector.path) ?? '$'
  const list = /^(.*[^.])(?:\[\*\]|\.\*)[^*?]*$/.exec(path)?.[1]
  const found = list ? select(body, typeof selector === 'string' ? list : { ...selector, path: list }) : []
  return found.length > 0 && found.every((value) => Array.isArray(value) && value.length === 0)
}

/** Gives the names of the events in which a path finds something that is not empty. */
export function namesBehind(body: Body, path: string): string[] {
  const names = [...new Set(body.names?.map((name) => name ?? 'message'))].slice(0, MOST_NAMES)
  return names.length > 1 ? names.filter((event) => select(body, { event, path }).some(isSet)) : []
}

/** The text follows the word "finds". */
export function describeMiss(selector: Selector): string {
  if (typeof selector === 'string') return `nothing at ${selector}`
  return selector.path
    ? `nothing at ${selector.path} of the event ${selector.event}`
    : `no event ${selector.event}`
}

/** Gives the body with `change` applied to each list in it. Paths by index still fit if it keeps their lengths. */
export function withLists(body: Body, change: (list: Json[]) => Json[]): Body {
  function visit(value: Json): Json {
    if (Array.isArray(value)) return change(value).map(visit)
    return isObject(value) ? mapValues(value as JsonObject, visit) : value
  }
  return { ...body, values: body.values.map(visit) }
}
