// Vite takes a `#` or a `?` in a path for the end of a URL's path, and so finds no file in a folder such as `c#`.
import { readFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { isFile } from './files.js'
import { decode } from './text.js'

export const IN_HASH_FOLDER = /[#?].*[/\\]/

const ENDINGS = ['', '.mjs', '.js', '.mts', '.ts', '.jsx', '.tsx', '.json', '/index.js', '/index.ts']

/** A query follows the file's name. */
export function splitQuery(id: string): [path: string, query: string] {
  const path = id.replace(/\?[^/\\]*$/, '')
  return [path, id.slice(path.length)]
}

/** Gives undefined for a file in no such folder, which Vite finds by itself. */
export function resolveInHashFolder(
  source: string,
  importer: string | undefined,
  root: string,
): string | undefined {
  const [path, query] = splitQuery(source.replace(/^\/@fs\/(?=\w:)|^\/@fs/, ''))
  const places = path.startsWith('.') ? [resolve(dirname(importer ?? ''), path)] : [join(root, path), path]
  const file = places
    .filter((place) => /^([./]|\w:)/.test(path) && IN_HASH_FOLDER.test(place))
    .flatMap((place) => [...ENDINGS.map((ending) => place + ending), place.replace(/js(x?)$/, 'ts$1')])
    .find(isFile)
  return file && file.replaceAll('\\', '/') + query
}

export function readInHashFolder(id: string): string | undefined {
  const [path, query] = splitQuery(id)
  if (!isFile(path)) return undefined
  const text = decode(readFileSync(path))
  if (query === '?raw') return `export default ${JSON.stringify(text)}`
  if (!/\.[mc]?[jt]sx?$/.test(path) || !/import\.meta|__dirname|__filename|require\(/.test(text)) return text
  const meta = JSON.stringify({ url: pathToFileURL(path), filename: path, dirname: dirname(path) })
  // Each is in an `eval`, since assigning to a constant that the module declares would not compile.
  const ofCommonJs = [
    `__dirname = ${JSON.stringify(dirname(path))}`,
    `__filename = ${JSON.stringify(path)}`,
    `require = require('node:module').createRequire(${JSON.stringify(path)})`,
  ].map((assignment) => `try { eval(${JSON.stringify(assignment)}) } catch {}`)
  // It goes on the first line, so that every line keeps its number.
  return `Object.assign(import.meta, ${meta});${ofCommonJs.join('')}${text.replace(/^#!/, '//')}`
}
