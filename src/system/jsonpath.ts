import { createRequire } from 'node:module'
import type { Json } from './json.js'

const require = createRequire(import.meta.url)

/** Suites write `$.a-b`, which RFC 9535 spells `$["a-b"]`. Bracketed parts are left as they are. */
function quoteNames(path: string): string {
  return path.replace(
    /\[(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^\]"'])*\]|(\.\.?)([^.[\]*\s]+)/g,
    (whole, dots: string | undefined, name: string) =>
      dots ? `${dots === '..' ? dots : ''}[${JSON.stringify(name)}]` : whole,
  )
}

/** Every value that the path selects. Throws when the path is not valid. The library loads on first use. */
export function queryJson(data: Json, path: string): Json[] {
  const { query } = require('jsonpath-rfc9535') as typeof import('jsonpath-rfc9535')
  return query(data, quoteNames(path)) as Json[]
}
