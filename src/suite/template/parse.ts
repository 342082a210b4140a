// Templates are parsed once, at load, into literal text and variables. Rendering only joins the parts, so inserted
// text is never expanded.
import type { Json } from '../../system/json.js'
import type { Place } from '../../system/place.js'

export interface Reference {
  name: string
  fallback?: string
  /** The message of `${NAME?message}`. */
  whenUnset?: string
}

export interface Template {
  parts: (string | Reference)[]
  field: string
  at: Place
}

export type BodyTemplate =
  | { literal: Json }
  | { text: Template }
  | { list: BodyTemplate[] }
  | { mapping: Record<string, BodyTemplate> }

/** An entry of `http.files`. */
export interface Upload {
  path: Template
  required: boolean
}

const SCALAR_VARIABLES = [
  'workspace',
  'input_file',
  'output_file',
  'prompt',
  'session_id',
  'conversation_id',
  'model',
  'model_provider',
  'model_name',
  'api_key',
  'case_id',
  'variant',
  'max_turns',
  'timeout_seconds',
  'skill_dir',
  'eval_dir',
  'service_port',
] as const

/** Each is JSON structure as a whole value of `request_body`, and has a twin ending in `_json` that never is. */
export const STRUCTURED_VARIABLES = [
  'messages',
  'session_input',
  'kwargs',
  'history',
  'ui_messages',
  'attachments',
  'vars',
] as const

export const VARIABLES: readonly string[] = [
  ...SCALAR_VARIABLES,
  ...STRUCTURED_VARIABLES.flatMap((name) => [name, `${name}_json`]),
]

export const KWARG_PREFIX = 'kwargs.'
export const VAR_PREFIX = 'vars.'
export const STATE_PREFIX = 'state.'

/** The environment variable that has the value of `${variant}`. */
export const VARIANT_VARIABLE = 'SKILL_UP_VARIANT'

function parseReference(body: string): Reference {
  const [, name, operator, rest = ''] =
    /^((?:kwargs|vars|state)\.[^:?]+|[A-Za-z_]\w*)(?:(:-|:?\?)(.*))?$/s.exec(body) ?? []
  if (!name || body.includes('${')) {
    throw new SyntaxError(
      `\${${body}} is not a template. Allowed: \${NAME}, \${NAME:-default}, \${NAME?message}, or $\${ for a literal \${`,
    )
  }
  if (!operator) return { name }
  return operator === ':-' ? { name, fallback: rest } : { name, whenUnset: rest }
}

/** Throws a `SyntaxError` for a `${` that starts no valid reference. */
export function parseTemplate(source: string): Template['parts'] {
  const parts: Template['parts'] = []
  let end = 0
  for (const { 0: whole, 1: body, 2: close, index } of source.matchAll(/\$\$\{|\$\{([^}]*)(\}?)/g)) {
    if (body !== undefined && !close) throw new SyntaxError('a ${ is not closed. Write $${ for a literal ${')
    parts.push(source.slice(end, index), body === undefined ? '${' : parseReference(body))
    end = index + whole.length
  }
  return [...parts, source.slice(end)].filter((part) => part !== '')
}

export function referencesOf({ parts }: Template): Reference[] {
  return parts.filter((part) => typeof part !== 'string')
}

export function templatesIn(body: BodyTemplate): Template[] {
  if ('literal' in body) return []
  return 'text' in body
    ? [body.text]
    : ('list' in body ? body.list : Object.values(body.mapping)).flatMap(templatesIn)
}

export function usesVariable(template: Template, name: string): boolean {
  return referencesOf(template).some((reference) => reference.name === name)
}

/** The template's text with the given variables, or undefined if it needs another. */
export function renderKnown({ parts }: Template, known: Record<string, string> = {}): string | undefined {
  const texts = parts.map((part) => (typeof part === 'string' ? part : known[part.name]))
  return texts.includes(undefined) ? undefined : texts.join('')
}
