// A file's bytes as one YAML document, within the limits.
import { readFileSync, statSync } from 'node:fs'
import {
  type Alias,
  isAlias,
  isCollection,
  isMap,
  isPair,
  isScalar,
  LineCounter,
  type ParsedNode,
  parseDocument,
  type Scalar,
  type YAMLError,
} from 'yaml'
import { errorCode, messageOf } from '../../system/errors.js'
import { LIMITS, overLimit } from '../../system/limits.js'
import type { Place } from '../../system/place.js'
import type { Diagnostics } from '../diagnostics.js'

export interface YamlDocument {
  root: ParsedNode
  targets: Map<Alias, ParsedNode>
  placeOf(node: ParsedNode): Place
}

const strictUtf8 = new TextDecoder('utf-8', { fatal: true })
const NOT_UTF8 = 'the file is not UTF-8 text: save it as UTF-8'
const TOO_DEEP = `the YAML is nested over the limit of ${LIMITS.yamlDepth} levels`

const SYNTAX_HELP: Partial<Record<YAMLError['code'], string>> = {
  MULTIPLE_DOCS: 'a second YAML document starts here: a file holds one, so remove the --- or split the file',
  BLOCK_AS_IMPLICIT_KEY: 'not valid YAML: check the indent, and put quotes around text that has ": " in it',
  TAG_RESOLVE_FAILED: 'text that starts with ! needs quotes around it',
  RESOURCE_EXHAUSTION: TOO_DEEP,
}

export function startOfFile(file: string): Place {
  return { file, line: 1, column: 1 }
}

/** A scalar as it was typed: `1.10` and `007` keep their digits. */
export function spelling(scalar: Scalar): string {
  return typeof scalar.value === 'string' ? scalar.value : (scalar.source ?? '')
}

function readText(file: string): string {
  const stats = statSync(file)
  if (!stats.isFile()) throw new Error('this is not a regular file')
  if (stats.size > LIMITS.yamlBytes) throw new Error(overLimit('the file', LIMITS.yamlBytes))
  const text = strictUtf8.decode(readFileSync(file))
  if (text.includes('\0')) throw new Error(NOT_UTF8)
  return text.replace(/\r\n?/g, '\n')
}

/** Resolves aliases and finds duplicate keys in one pass. The parser's own ways take quadratic time. */
function survey(document: YamlDocument, diagnostics: Diagnostics): void {
  const anchors = new Map<string, ParsedNode>()
  const refuse = (node: ParsedNode, message: string): void =>
    diagnostics.error(document.placeOf(node), message)

  function visit(node: ParsedNode | null, depth: number): void {
    if (!node) return
    if (isAlias(node)) {
      const target = anchors.get(node.source)
      if (target) document.targets.set(node, target)
      else
        refuse(
          node,
          `no anchor &${node.source} comes before this alias. Text that starts with * needs quotes`,
        )
      return
    }
    if (node.anchor) anchors.set(node.anchor, node)
    if (!isCollection(node)) return
    if (depth > LIMITS.yamlDepth) {
      refuse(node, TOO_DEEP)
      return
    }
    const keyLines = new Map<string, number>()
    for (const item of node.items) {
      if (!isPair(item)) {
        visit(item, depth + 1)
        continue
      }
      if (isMap(node) && isScalar(item.key)) {
        const key = spelling(item.key)
        if (keyLines.has(key))
          refuse(item.key, `duplicate key "${key}": it is also on line ${keyLines.get(key)}`)
        keyLines.set(key, document.placeOf(item.key).line)
      }
      visit(item.key, depth + 1)
      visit(item.value, depth + 1)
    }
  }
  visit(document.root, 1)
}

export function openYaml(file: string, diagnostics: Diagnostics): YamlDocument | undefined {
  let text: string
  try {
    text = readText(file)
  } catch (error) {
    const undecodable = errorCode(error) === 'ERR_ENCODING_INVALID_ENCODED_DATA'
    return void diagnostics.error(startOfFile(file), undecodable ? NOT_UTF8 : messageOf(error))
  }
  const lineCounter = new LineCounter()
  const placeAt = (offset: number): Place => {
    const { line, col } = lineCounter.linePos(offset)
    return { file, line, column: col }
  }
  const options = {
    lineCounter,
    prettyErrors: false,
    uniqueKeys: false,
    schema: 'core',
    resolveKnownTags: false,
  }
  const { contents, errors, warnings } = parseDocument(text, options)
  const faults = [...errors, ...warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED')]
  for (const { code, message, pos } of faults) {
    diagnostics.error(placeAt(pos[0]), SYNTAX_HELP[code] ?? `not valid YAML: ${message}`)
  }
  if (faults.length > 0) return undefined
  if (!contents || (isScalar(contents) && contents.value === null)) {
    return void diagnostics.error(startOfFile(file), 'the file is empty')
  }
  const document: YamlDocument = {
    root: contents,
    targets: new Map(),
    placeOf: ({ range }) => placeAt(range[0]),
  }
  const before = diagnostics.errors.length
  survey(document, diagnostics)
  return diagnostics.errors.length === before ? document : undefined
}
