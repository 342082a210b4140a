// What one entry of http.response finds in a body.
import type { Selector } from '../../../suite/engine/custom/types.js'
import type { Json } from '../../../system/json.js'
import { queryJson } from '../../../system/jsonpath.js'
import type { Body } from './body.js'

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

/** The names of the events in which a path finds something. */
export function namesBehind(body: Body, path: string): string[] {
  const names = [...new Set(body.names?.map((name) => name ?? 'message'))].slice(0, MOST_NAMES)
  return names.length > 1 ? names.filter((event) => select(body, { event, path }).length > 0) : []
}

/** To follow the word "finds". */
export function describeMiss(selector: Selector): string {
  if (typeof selector === 'string') return `nothing at ${selector}`
  return selector.path
    ? `nothing at ${selector.path} of the event ${selector.event}`
    : `no event ${selector.event}`
}

/** Anything but false or empty. */
export function isSet(value: Json): boolean {
  return typeof value === 'object' ? Object.keys(value ?? {}).length > 0 : value !== false && value !== ''
}
