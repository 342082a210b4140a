import type { Json } from './json.js'
import { library } from './library.js'

/** Suites write `$.a-b`, which RFC 9535 spells `$["a-b"]`. Bracketed parts are left as they are. */
function quoteNames(path: string): string {
  return path.replace(
    /\[(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^\]"'])*\]|(\.\.?)([^.[\]*\s]+)/g,
    (whole, dots: string | undefined, name: string) =>
      dots ? `${dots === '..' ? dots : ''}[${JSON.stringify(name)}]` : whole,
  )
}

const QUOTED = String.raw`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'`
const OPERAND = new RegExp(String.raw`${QUOTED}|[@$](?:\.[\p{L}\p{N}_]+|\[(?:-?\d+|${QUOTED})\])+`, 'gu')

/** The library finds nothing for a filter that compares an item, as in `@.tags[0] == 1`, unless that is in `value()`. */
function withComparedItems(path: string): string {
  if (!path.includes('?')) return path
  return path.replace(OPERAND, (operand, offset: number) => {
    const isCompared =
      /[=<>]\s*$/.test(path.slice(0, offset)) || /^\s*(!=|[=<>])/.test(path.slice(offset + operand.length))
    return isCompared && /^[@$].*\[-?\d+\]/s.test(operand) ? `value(${operand})` : operand
  })
}

/** Every value that the path selects. Throws when the path is not valid. The library loads on first use. */
export function queryJson(data: Json, path: string): Json[] {
  const { query } = library<typeof import('jsonpath-rfc9535')>('jsonpath-rfc9535')
  return query(data, withComparedItems(quoteNames(path))) as Json[]
}
