// Reads a template field: fills in the environment, and keeps credentials out of the fields that others can see.

import { findKeyShapes, isCredentialName, secretsIn } from '../../system/credentials.js'
import { messageOf } from '../../system/errors.js'
import type { Json } from '../../system/json.js'
import { nearest } from '../../system/spelling.js'
import { addSecrets, type LoadContext } from '../context.js'
import { isImposed, isLetIn, templateVariable } from '../isolation/variables.js'
import type { Value } from '../yaml/value.js'
import {
  type BodyTemplate,
  KWARG_PREFIX,
  parseTemplate,
  type Reference,
  renderKnown,
  STATE_PREFIX,
  type Template,
  VAR_PREFIX,
  VARIABLES,
} from './parse.js'

/** The built-in variables that have a value in some field. */
export interface Scope {
  variables: readonly string[]
  kwargs: readonly string[]
  hasKey: boolean
}

/** `visible` is a field that ends up on a command line, where any user of the machine can read it. */
export type Exposure = 'visible' | 'url' | 'private' | 'env'

const HOLDS_CREDENTIALS = ['api_key', 'kwargs', 'kwargs_json', 'session_input', 'session_input_json']
const USE_ENV = 'A command line is visible to other users and to logs: pass it in engine.custom.env'

export const HOW_TO_GIVE_A_KEY =
  'Give one with --api-key, EVALCASE_API_KEY or, if the model has a provider, its variable such as OPENAI_API_KEY'

function isBuiltIn(name: string): boolean {
  return (
    VARIABLES.includes(name) ||
    [KWARG_PREFIX, VAR_PREFIX, STATE_PREFIX].some((prefix) => name.startsWith(prefix))
  )
}

function leakFault({ name }: Reference, exposure: Exposure): string | undefined {
  if (exposure === 'url' && name === 'api_key')
    return 'must not use ${api_key}: URLs are logged. Send it in http.headers'
  if (exposure !== 'visible') return undefined
  const named = !VARIABLES.includes(name) && !name.startsWith(VAR_PREFIX) && isCredentialName(name)
  if (!named && !HOLDS_CREDENTIALS.includes(name)) return undefined
  const instead = name.startsWith('session_input') ? ', or use ${input_file}' : ''
  return `must not use \${${name}}, which can hold a credential. ${USE_ENV}${instead}`
}

function builtInFault(
  { name, fallback, whenUnset }: Reference,
  scope: Scope,
  hasHook?: boolean,
): string | undefined {
  const isState = name.startsWith(STATE_PREFIX)
  if (isState && !hasHook) return `uses \${${name}}, and the suite has no before_each to set it`
  if (name.startsWith(KWARG_PREFIX)) {
    if (fallback !== undefined || scope.kwargs.includes(name.slice(KWARG_PREFIX.length))) return undefined
    const declared = scope.kwargs.join(', ') || 'none'
    return `uses \${${name}}, which engine.custom.kwargs does not declare here (declared: ${declared})`
  }
  if (name === 'api_key' && whenUnset !== undefined && !scope.hasKey) {
    return `needs \${api_key}: ${whenUnset || 'there is none'}. ${HOW_TO_GIVE_A_KEY}`
  }
  if (scope.variables.includes(isState || name.startsWith(VAR_PREFIX) ? 'vars' : name)) return undefined
  const allowed = scope.variables.length ? `, and ${scope.variables.join(', ')}` : ''
  const why = name === 'service_port' ? 'needs engine.custom.service' : 'has no value there'
  return `uses \${${name}}, which ${why}. Allowed: environment variables${allowed}`
}

function unsetFault({ options }: LoadContext, { name, whenUnset }: Reference): string {
  if (isImposed(options) && !isLetIn(options, name))
    return `uses \${${name}}, which --environment ${options.environment} keeps from the suite. To let it in, add --pass-env ${name}`
  if (whenUnset) return `needs \${${name}}: ${whenUnset}`
  const likely = /[a-z]/.test(name) && nearest(name, VARIABLES)
  const help = likely
    ? `Did you mean \${${likely}}?`
    : `Set it, put it in .env, or write \${${name}:-default}`
  return `uses \${${name}}, and that environment variable is not set. ${help}`
}

export function loadTemplate(
  context: LoadContext,
  source: Value<string>,
  scope: Scope,
  exposure: Exposure,
): Template {
  const { field, at } = source
  const refuse = (fault: string | undefined): void => {
    if (fault) context.diagnostics.error(at, `${field} ${fault}`)
  }
  const resolve = (reference: Reference): string | Reference => {
    const { name, fallback } = reference
    const exposed = leakFault(reference, exposure)
    refuse(exposed ?? (isBuiltIn(name) ? builtInFault(reference, scope, context.hasHook) : undefined))
    if (isBuiltIn(name)) return reference
    const value = templateVariable(context, name)
    if (exposure === 'env') addSecrets(context, [value])
    if (!value && fallback === undefined && !exposed) refuse(unsetFault(context, reference))
    return value || fallback || ''
  }

  let written: Template['parts'] = []
  try {
    written = parseTemplate(source.value)
  } catch (error) {
    context.diagnostics.error(at, `${field}: ${messageOf(error)}`)
  }
  const parts = written.map((part) => (typeof part === 'string' ? part : resolve(part)))
  const fallbacks = written.map((part) => (typeof part === 'string' ? '' : (part.fallback ?? '')))
  const literal = parts.map((part) => (typeof part === 'string' ? part : ' ')).join('')
  const shapes = findKeyShapes(
    [literal, ...parts.filter((part) => typeof part === 'string'), ...fallbacks].join(' '),
  )
  addSecrets(context, shapes)
  if (exposure === 'visible' && shapes.length > 0)
    refuse(`holds a value that is shaped like a key. ${USE_ENV}`)
  return { parts, field, at }
}

/** Reads a field that is filled in at load, from the environment and from the `known` variables. */
export function loadFixedText(
  context: LoadContext,
  source: Value<string>,
  exposure: Exposure,
  known: Record<string, string> = {},
): string | undefined {
  const scope = { variables: Object.keys(known), kwargs: [], hasKey: false }
  return renderKnown(loadTemplate(context, source, scope, exposure), known)
}

/** An `env` entry, a header or a value in a request body, whose name may say that it is a credential. */
export function loadNamedTemplate(
  context: LoadContext,
  [name, source]: [string, Value<string>],
  scope: Scope,
  exposure: Exposure,
): Template {
  const template = loadTemplate(context, source, scope, exposure)
  const whole = renderKnown(template)
  const texts = template.parts.map((part) => (typeof part === 'string' ? part.trim() : (part.fallback ?? '')))
  addSecrets(
    context,
    (whole === undefined ? texts : [whole]).flatMap((text) => secretsIn(name, text)),
  )
  return template
}

export function loadBody(context: LoadContext, source: Value<Json>, scope: Scope, name = ''): BodyTemplate {
  const { value } = source
  if (typeof value === 'string')
    return { text: loadNamedTemplate(context, [name, source as Value<string>], scope, 'private') }
  if (typeof value === 'number') addSecrets(context, secretsIn(name, String(value)))
  if (value === null || typeof value !== 'object') return { literal: value }
  const children = (source as Value<Record<string, Json>>).entries()
  if (Array.isArray(value)) return { list: children.map(([, item]) => loadBody(context, item, scope, name)) }
  return {
    mapping: Object.fromEntries(children.map(([key, item]) => [key, loadBody(context, item, scope, key)])),
  }
}
