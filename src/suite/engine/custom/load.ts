// engine.custom

import { dirname } from 'node:path'
import { defaultExport } from '../../../system/jobs.js'
import { mapValues } from '../../../system/json.js'
import { defaultTimeLimit, type LoadContext, loadTimeLimit } from '../../context.js'
import { requirePath } from '../../paths.js'
import type { AcpYaml, CustomYaml, ModuleYaml, ServiceYaml } from '../../schema/engine.js'
import { loadFixedText, loadNamedTemplate, type Scope } from '../../template/load.js'
import { referencesOf, type Template, VARIABLES } from '../../template/parse.js'
import { Value } from '../../yaml/value.js'
import { SHARED_SKILL_DIR } from '../names.js'
import { needsSessionId, sendsTheCase, unfilledPrompt } from './abilities.js'
import { loadCommand, loadEntries } from './command.js'
import { loadHttp, loadUrl } from './http.js'
import { loadLocal } from './local.js'
import type { AcpTransport, CustomAgent, ModuleTransport, Service, Transport } from './types.js'

/** An ACP agent's process starts once for all turns, and is told each of them through the protocol. */
const OF_A_TURN = /^(prompt|messages|history|ui_messages|session_|input_file|output_file)/

function loadAcp(context: LoadContext, acp: Value<AcpYaml>, scope: Scope): AcpTransport {
  const variables = scope.variables.filter((name) => !OF_A_TURN.test(name))
  return {
    kind: 'acp',
    ...loadCommand(context, acp, { ...scope, variables }),
    skillsFolder: acp.value.skills_folder ?? SHARED_SKILL_DIR,
  }
}

/** The file is not imported here, since loading a suite runs none of its code. */
function loadModule(context: LoadContext, module: Value<ModuleYaml>): ModuleTransport {
  const source = module.get('path')
  const known = { skill_dir: context.skillRoot, eval_dir: dirname(context.evalFile) }
  const path = loadFixedText(context, source, 'private', known)
  return {
    kind: 'module',
    path: path ? requirePath(context, new Value(path, source.at, source.field), 'file').value : '',
    export: module.value.export ?? defaultExport(path ?? ''),
    ...(module.value.traces && { traces: true }),
    at: source.at,
  }
}

interface TransportRules {
  /** What its block must have, for the message when there is no block. */
  needs: string
  /** It is called once a turn and reads its own answers, whatever the mode and the format say. */
  ownProtocol: boolean
  load(
    context: LoadContext,
    block: never,
    scope: Scope,
    rest: Pick<CustomAgent, 'env' | 'kwargs' | 'responseFormat'>,
  ): Transport
}

const TRANSPORTS: Record<Transport['kind'], TransportRules> = {
  local: { needs: 'a command', ownProtocol: false, load: loadLocal },
  http: { needs: 'a url', ownProtocol: false, load: loadHttp },
  module: { needs: 'a path', ownProtocol: true, load: loadModule },
  acp: { needs: 'a command', ownProtocol: true, load: loadAcp },
}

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

/** The names of skill-up's variables. The later ones were free, and suites may have kwargs that use them. */
const RESERVED_KWARGS = VARIABLES.filter(
  (name) => !/^(history|ui_messages|attachments|vars|conversation_id)/.test(name),
)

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
  const variables = scope.variables.filter((name) => !/^(kwargs|session_input)/.test(name))
  return mapValues(sources, (source, key) => {
    if (RESERVED_KWARGS.includes(key)) {
      context.diagnostics.error(
        source.keyAt,
        `${source.field}: ${key} is a built-in variable, so a kwarg needs another name`,
      )
    }
    return loadNamedTemplate(context, [key, source], { ...scope, variables, kwargs: [] }, 'visible')
  })
}

function warnOfIgnoredModes({ diagnostics }: LoadContext, custom: Value<CustomYaml>): void {
  const mode = custom.get('conversation_mode')
  for (const ignored of [mode?.value === 'batch' ? mode : undefined, custom.get('response_format')]) {
    if (ignored)
      diagnostics.warn(ignored.at, `${ignored.field} is ignored with transport: ${custom.value.transport}`)
  }
}

function checkModes({ diagnostics }: LoadContext, custom: Value<CustomYaml>, agent: CustomAgent): void {
  const { transport } = agent
  const format = custom.get('response_format')
  if (!format) return
  if (transport.kind === 'http' && transport.response) {
    diagnostics.error(
      format.at,
      'response_format and http.response both say how to read the answer: keep one',
    )
  } else if (format.value === 'text') {
    if (needsSessionId(agent)) {
      const message =
        'conversation_mode: stateful needs response_format: session_result, since text has no session_id'
      diagnostics.error(format.at, `${message}. Or send the whole conversation, as \${history}`)
    }
    if (transport.kind === 'local' && transport.readsOutputFile) {
      const message =
        'with response_format: text the reply is the standard output, and the output file is not read'
      diagnostics.warn(transport.outputFile?.at ?? format.at, message)
    }
  } else if (format.value !== 'session_result' && transport.kind !== 'http') {
    diagnostics.error(format.at, `response_format: ${format.value} needs transport: http`)
  }
}

export function loadCustomEngine(
  context: LoadContext,
  custom: Value<CustomYaml>,
  { hasKey, kwargOverrides }: { hasKey: boolean; kwargOverrides: Record<string, string> },
): CustomAgent | undefined {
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
  const rules = TRANSPORTS[kind]
  const sharesEnv = kind === 'module' || (service && kind === 'http')
  const env = loadEntries(context, custom.get('env'), sharesEnv ? serviceScope : scope, 'env')
  const responseFormat = custom.value.response_format ?? 'session_result'

  const block = custom.get(kind)
  if (!block) {
    const needs = `${custom.field}.${kind} with ${rules.needs}`
    if (!custom.damaged)
      context.diagnostics.error(custom.get('transport').at, `transport: ${kind} needs ${needs}`)
    return undefined
  }
  const agent: CustomAgent = {
    kind: 'custom',
    stateful: rules.ownProtocol || custom.value.conversation_mode === 'stateful',
    transport: rules.load(context, block as never, scope, { env, kwargs, responseFormat }),
    responseFormat,
    timeLimit: loadTimeLimit(custom.get('timeout_seconds')),
    env,
    kwargs,
    service: service && loadService(context, service, serviceScope),
  }
  const body = custom.get('http')?.get('request_body')
  if (body && !custom.damaged && context.diagnostics.errors.length === 0) {
    const unfilled = unfilledPrompt(agent)
    const fault = sendsTheCase(agent)
      ? unfilled && `would send ${unfilled} as it is written`
      : 'has nothing of the case, so every case would send the same'
    const remedy = 'Put ${prompt} where the message belongs, or ${history} for the whole conversation'
    if (fault) context.diagnostics.error(body.keyAt, `${body.field} ${fault}. ${remedy}`)
  }
  if (rules.ownProtocol) warnOfIgnoredModes(context, custom)
  else checkModes(context, custom, agent)
  return agent
}
