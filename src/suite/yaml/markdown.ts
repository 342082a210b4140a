// Reads a Markdown file as its YAML front matter and its text.
import { LineCounter } from 'yaml'
import type { Located } from '../../system/place.js'
import type { Diagnostics } from '../diagnostics.js'
import { documentOf } from './build.js'
import { parseDocument, readText, startOfFile, withoutCodeFence, type YamlDocument } from './document.js'
import { parseYaml } from './parse.js'

export interface Markdown {
  /** It is an empty mapping if the file has no front matter. */
  document: YamlDocument
  hasFrontMatter: boolean
  body: Located<string>
}

const OPENING = /^\s*---[^\S\n]*\n/
const FRONT_MATTER = /^(\s*)---[^\S\n]*(\n(?:.*\n)*?)---[^\S\n]*(?:\n|$)/

const isYaml = (text: string): boolean => parseYaml(text, new LineCounter()).faults.length === 0

/** People write `description: Use when: ...` in front matter, and Claude Code reads such a line as text. */
function withLooseValuesQuoted(yaml: string): string {
  if (isYaml(yaml)) return yaml
  return yaml.replace(/^([\w-]+: +)([^'"\s].*)$(?!\n[ \t\]}])/gm, (line, key: string, value: string) =>
    isYaml(line) && !value.startsWith('*') ? line : key + JSON.stringify(value.trim()),
  )
}

export function openMarkdown(file: string, diagnostics: Diagnostics): Markdown | undefined {
  const written = readText(file, diagnostics)
  if (written === undefined) return undefined
  // A prompt may be nothing but a block of code, so a fence is dropped only from around front matter.
  const text = OPENING.test(withoutCodeFence(written)) ? withoutCodeFence(written) : written
  const [front = '', above = '', yaml = ''] = FRONT_MATTER.exec(text) ?? []
  if (!front && OPENING.test(text))
    return void diagnostics.error(startOfFile(file), 'the front matter has no closing --- line')
  const hasKeys = /^\s*[^\s#]/m.test(yaml)
  const document = hasKeys
    ? parseDocument(file, above + withLooseValuesQuoted(yaml), diagnostics)
    : documentOf({}, startOfFile(file))
  const body = text.slice(front.length).trimStart()
  const line = text.slice(0, text.length - body.length).split('\n').length
  return (
    document && {
      document,
      hasFrontMatter: hasKeys,
      body: { value: body.trimEnd(), at: { file, line, column: 1 } },
    }
  )
}
