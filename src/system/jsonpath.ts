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

/** Every value that the path selects. Throws when the path is not valid. The library loads on first use. */
export function queryJson(data: Json, path: string): Json[] {
  const { query } = library<typeof import('jsonpath-rfc9535')>('jsonpath-rfc9535')
  return query(data, quoteNames(path)) as Json[]
}
