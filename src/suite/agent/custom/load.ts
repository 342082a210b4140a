// engine.custom
import { dirname } from 'node:path'
import { staysInside } from '../../../checks/fields.js'
import { mapValues } from '../../../system/json.js'
import { quote } from '../../../system/text.js'
import type { LoadContext } from '../../context.js'
import type { CustomYaml, HttpYaml, LocalYaml, ServiceYaml } from '../../schema/engine.js'
import {
  type Exposure,
  HOW_TO_GIVE_A_KEY,
  loadBody,
  loadNamedTemplate,
  loadTemplate,
  type Scope,
} from '../../template/load.js'
import {
  KWARG_PREFIX,
  referencesOf,
  renderKnown,
  SCALAR_VARIABLES,
  type Template,
  usesVariable,
  VARIABLES,
} from '../../template/parse.js'
import { defaultTimeLimit, loadTimeLimit } from '../../time-limit.js'
import { Value } from '../../yaml/value.js'
import type { CustomEngineConfig } from '../types.js'
import type { CommandTemplate, HttpTransport, LocalTransport, Service } from './types.js'

type CustomParts = Omit<CustomEngineConfig, 'name' | 'version' | 'connection' | 'at'>

/** A service starts before any case, so the variables of a call have no value for it. */
const SERVICE_VARIABLES = [
  'model',
  'model_provider',
  'model_name',
  'api_key',
  'skill_dir',
  'eval_dir',
  'service_port',
]
const PATH_VARIABLES = { workspace: '.', input_file: 'input', output_file: 'output' }

/** Headers or `env`. An entry that needs a missing key is left out, so it cannot blank the user's own variable. */
function loadEntries(
  context: LoadContext,
  entries: Value<Record<string, string>> | undefined,
  scope: Scope,
  exposure: Exposure,
): Record<string, Template> {
  const loaded = (entries?.entries() ?? []).flatMap((entry) => {
    const template = loadNamedTemplate(context, entry, scope, exposure)
    const needsKey = template.parts.some(
      (part) => typeof part !== 'string' && part.name === 'api_key' && !part.fallback,
    )
    if (scope.hasKey || !needsKey) return [[entry[0], template] as const]
    const message = `${template.field} is left out: it uses \${api_key} and there is no key. ${HOW_TO_GIVE_A_KEY}`
    context.diagnostics.warn(template.at, message)
    return []
  })
  return Object.fromEntries(loaded)
}

function loadCommand(
  context: LoadContext,
  source: Value<{ command: string; args?: string[] }>,
  scope: Scope,
): CommandTemplate {
  return {
    command: loadTemplate(context, source.get('command'), scope, 'visible'),
    args: (source.get('args')?.items() ?? []).map((arg) => loadTemplate(context, arg, scope, 'visible')),
  }
}

function loadLocal(
  context: LoadContext,
  local: Value<LocalYaml>,
  scope: Scope,
  { env, kwargs }: Pick<CustomParts, 'env' | 'kwargs'>,
): LocalTransport {
  const loadPath = (key: 'cwd' | 'input_file' | 'output_file'): Template | undefined => {
    const source = local.get(key)
    if (!source?.value) return undefined
    const template = loadTemplate(context, source, scope, 'visible')
    const known = renderKnown(template, {
      ...PATH_VARIABLES,
      skill_dir: context.skillRoot,
      eval_dir: dirname(context.evalFile),
    })
    if (known && !staysInside(known)) {
      context.diagnostics.error(
        source.at,
        `${source.field} must stay inside the workspace, but is ${quote(known)}`,
      )
    }
    return template
  }
  const command = loadCommand(context, local, scope)
  const outputFile = loadPath('output_file')
  const carriers = Object.entries(kwargs).flatMap(([key, value]) =>
    usesVariable(value, 'output_file') ? [KWARG_PREFIX + key] : [],
  )
  const namesOutputFile = [...command.args, ...Object.values(env)].some((template) =>
    ['output_file', ...carriers].some((name) => usesVariable(template, name)),
  )
  const paths = { cwd: loadPath('cwd'), inputFile: loadPath('input_file'), outputFile }
  return { kind: 'local', ...command, ...paths, readsOutputFile: Boolean(outputFile) || namesOutputFile }
}

function loadUrl(context: LoadContext, source: Value<string>, scope: Scope): Template {
  const errorsBefore = context.diagnostics.errors.length
  const template = loadTemplate(context, source, scope, 'url')
  const known = renderKnown(template, { service_port: '1' })
  const invalid = known !== undefined && !(/^https?:\/\//i.test(known) && URL.canParse(known))
  if (invalid && context.diagnostics.errors.length === errorsBefore) {
    context.diagnostics.error(
      source.at,
      `${source.field} must be an http:// or https:// URL, but is ${quote(known)}`,
    )
  }
  return template
}

function loadHttp(context: LoadContext, http: Value<HttpYaml>, scope: Scope): HttpTransport {
  for (const [name, { keyAt }] of http.get('headers')?.entries() ?? []) {
    if (/^[\w!#$%&'*+.^`|~-]+$/.test(name)) continue
    context.diagnostics.error(keyAt, `${quote(name)} is not a header name: use letters, digits and hyphens`)
  }
  const body =
    http.get('request_body') ?? new Value('${session_input}', http.at, `${http.field}.request_body`)
  if (typeof body.value === 'string' && /^\s*\{/.test(body.value)) {
    const message = `${body.field} is text, and is sent as one JSON string. For an object, write a YAML mapping`
    context.diagnostics.warn(body.at, message)
  }
  return {
    kind: 'http',
    url: loadUrl(context, http.get('url'), scope),
    headers: loadEntries(context, http.get('headers'), scope, 'private'),
    body: loadBody(context, body, scope),
    files: (http.get('files')?.items() ?? []).map((file) => ({
      path: loadTemplate(context, file.get('path'), scope, 'visible'),
      required: file.value.required ?? true,
    })),
  }
}

function loadService(context: LoadContext, service: Value<ServiceYaml>, scope: Scope): Service {
  return {
    ...loadCommand(context, service, scope),
    readyUrl: loadUrl(context, service.get('ready_url'), scope),
    timeLimit:
      loadTimeLimit(service.get('timeout_seconds')) ??
      defaultTimeLimit(60, `${service.field}.timeout_seconds`),
  }
}

function loadKwargs(
  context: LoadContext,
  sources: Record<string, Value<string>>,
  scope: Scope,
): Record<string, Template> {
  const variables = scope.variables.filter(
    (name) => name.startsWith('messages') || SCALAR_VARIABLES.includes(name as never),
  )
  return mapValues(sources, (source, key) => {
    if (VARIABLES.includes(key)) {
      context.diagnostics.error(
        source.keyAt,
        `${source.field}: ${key} is a built-in variable, so a kwarg needs another name`,
      )
    }
    return loadNamedTemplate(context, [key, source], { ...scope, variables, kwargs: [] }, 'visible')
  })
}

function checkModes(
  context: LoadContext,
  custom: Value<CustomYaml>,
  transport: CustomParts['transport'],
): void {
  const format = custom.get('response_format')
  if (format?.value !== 'text') return
  if (custom.value.conversation_mode === 'stateful') {
    const message =
      'conversation_mode: stateful needs response_format: session_result, since text has no session_id'
    context.diagnostics.error(format.at, message)
  }
  if (transport.kind === 'local' && transport.readsOutputFile) {
    const message =
      'with response_format: text the reply is the standard output, and the output file is not read'
    context.diagnostics.warn(transport.outputFile?.at ?? format.at, message)
  }
}

export function loadCustomEngine(
  context: LoadContext,
  custom: Value<CustomYaml>,
  { hasKey, kwargOverrides }: { hasKey: boolean; kwargOverrides: Record<string, string> },
): CustomParts | undefined {
  const kind = custom.value.transport
  const service = custom.get('service')
  const kwargSources = {
    ...Object.fromEntries(custom.get('kwargs')?.entries() ?? []),
    ...mapValues(
      kwargOverrides,
      (value, key) =>
        new Value(
          value.replaceAll('${', () => '$${'),
          custom.at,
          `--engine-kwarg ${key}`,
        ),
    ),
  }
  const variables = VARIABLES.filter((name) => service || name !== 'service_port')
  const scope: Scope = { variables, kwargs: Object.keys(kwargSources), hasKey }
  const kwargs = loadKwargs(context, kwargSources, scope)
  const fixedKwargs = Object.entries(kwargs)
    .filter(([, value]) => referencesOf(value).every(({ name }) => SERVICE_VARIABLES.includes(name)))
    .map(([key]) => key)
  const serviceScope: Scope = { ...scope, variables: SERVICE_VARIABLES, kwargs: fixedKwargs }
  const env = loadEntries(
    context,
    custom.get('env'),
    service && kind === 'http' ? serviceScope : scope,
    'env',
  )

  const local = kind === 'local' ? custom.get('local') : undefined
  const http = kind === 'http' ? custom.get('http') : undefined
  const transport = local
    ? loadLocal(context, local, scope, { env, kwargs })
    : http && loadHttp(context, http, scope)
  if (!transport) {
    const needs = `${custom.field}.${kind} with ${kind === 'local' ? 'a command' : 'a url'}`
    if (!custom.damaged)
      context.diagnostics.error(custom.get('transport').at, `transport: ${kind} needs ${needs}`)
    return undefined
  }
  checkModes(context, custom, transport)
  return {
    kind: 'custom',
    stateful: custom.value.conversation_mode === 'stateful',
    transport,
    responseFormat: custom.value.response_format ?? 'session_result',
    timeLimit: loadTimeLimit(custom.get('timeout_seconds')),
    env,
    kwargs,
    service: service && loadService(context, service, serviceScope),
  }
}
