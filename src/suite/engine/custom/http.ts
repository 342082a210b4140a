// engine.custom.http
import { formatNamed } from '../../../agent/decoders/formats.js'
import { isObject, type Json, type JsonObject } from '../../../system/json.js'
import type { Place } from '../../../system/place.js'
import { quote } from '../../../system/text.js'
import type { LoadContext } from '../../context.js'
import type { HttpYaml } from '../../schema/engine.js'
import { loadBody, loadTemplate, type Scope } from '../../template/load.js'
import { renderKnown, type Template } from '../../template/parse.js'
import { Value } from '../../yaml/value.js'
import { loadEntries } from './command.js'
import type { CustomAgent, HttpTransport } from './types.js'

export function loadUrl(context: LoadContext, source: Value<string>, scope: Scope): Template {
  const template = context.diagnostics.unlessFaulty(() => loadTemplate(context, source, scope, 'url'))
  if (!template) return { parts: [], field: source.field, at: source.at }
  const known = renderKnown(template, { service_port: '1' })
  if (known !== undefined && !(/^https?:\/\//i.test(known) && URL.canParse(known))) {
    context.diagnostics.error(
      source.at,
      `${source.field} must be an http:// or https:// URL, but is ${quote(known)}`,
    )
  }
  return template
}

function unwritten(value: Json, at: Place, field: string): Value<Json> {
  const children = isObject(value) ? Object.entries(value as JsonObject) : []
  return new Value(
    value,
    at,
    field,
    new Map(children.map(([key, item]) => [key, unwritten(item, at, `${field}.${key}`)])),
  )
}

export function loadHttp(
  context: LoadContext,
  http: Value<HttpYaml>,
  scope: Scope,
  { responseFormat }: Pick<CustomAgent, 'responseFormat'>,
): HttpTransport {
  for (const [name, { keyAt }] of http.get('headers')?.entries() ?? []) {
    if (/^[\w!#$%&'*+.^`|~-]+$/.test(name)) continue
    context.diagnostics.error(keyAt, `${quote(name)} is not a header name: use letters, digits and hyphens`)
  }
  const defaultBody = formatNamed(responseFormat)?.requestBody ?? '${session_input}'
  const body = http.get('request_body') ?? unwritten(defaultBody, http.at, `${http.field}.request_body`)
  if (typeof body.value === 'string' && /^\s*\{/.test(body.value)) {
    const message = `${body.field} is text, and is sent as one JSON string. For an object, write a YAML mapping`
    context.diagnostics.warn(body.at, message)
  }
  const response = http.get('response')
  return {
    kind: 'http',
    url: loadUrl(context, http.get('url'), scope),
    headers: loadEntries(context, http.get('headers'), scope, 'private'),
    body: loadBody(context, body, scope),
    files: (http.get('files')?.items() ?? []).map((file) => ({
      path: loadTemplate(context, file.get('path'), scope, 'visible'),
      required: file.value.required ?? true,
    })),
    ...(response && { response: { ...response.value, at: response.keyAt } }),
  }
}
