// What an engine is told of a case, as its templates show, and whether that is enough for the case.
import { FORMATS } from '../../../agent/decoders/formats.js'
import { type MediaKind, mediaKindOf } from '../../../model/message.js'
import type { Case } from '../../case/types.js'
import type { Diagnostics } from '../../diagnostics.js'
import { KWARG_PREFIX, referencesOf, type Template, templatesIn, VAR_PREFIX } from '../../template/parse.js'
import { isModelApi } from '../reach.js'
import type { EngineConfig } from '../types.js'
import type { CustomAgent } from './types.js'

function ownTemplates({ transport, env, kwargs }: CustomAgent): Template[] {
  if (transport.kind === 'module') return Object.values(kwargs)
  if (transport.kind !== 'http') return [transport.command, ...transport.args, ...Object.values(env)]
  const { url, headers, body, files } = transport
  return [url, ...Object.values(headers), ...templatesIn(body), ...files.map(({ path }) => path)]
}

/** The templates whose text reaches the agent at each call, with the kwargs that they use. */
function sentTemplates(agent: CustomAgent): Template[] {
  const own = ownTemplates(agent)
  const names = own.flatMap(referencesOf).map(({ name }) => name)
  const kwargs = Object.entries(agent.kwargs).filter(([key]) =>
    ['kwargs', 'kwargs_json', KWARG_PREFIX + key].some((name) => names.includes(name)),
  )
  return [...own, ...kwargs.map(([, template]) => template)]
}

function sends(agent: CustomAgent, ...variables: string[]): boolean {
  return sentTemplates(agent)
    .flatMap(referencesOf)
    .some(({ name }) => variables.includes(name.replace(/_json$/, '')))
}

/** Whether two cases can make different requests. */
export function sendsTheCase(agent: CustomAgent): boolean {
  if (agent.transport.kind !== 'http' || !ignoresWorkspace(agent)) return true
  const names = sentTemplates(agent)
    .flatMap(referencesOf)
    .map(({ name }) => name)
  return names.some((name) =>
    /^(prompt$|case_id$|messages|history|ui_messages|attachments|vars|state)/.test(name),
  )
}

/** The prompt as another tool's template writes it, in a request that has the message in no other way. */
export function unfilledPrompt(agent: CustomAgent): string | undefined {
  if (sends(agent, 'prompt', 'messages', 'history', 'ui_messages', 'session_input')) return undefined
  const texts = sentTemplates(agent).flatMap(({ parts }) => parts.filter((part) => typeof part === 'string'))
  return /\{\{ ?prompt ?\}\}|\{prompt\}|\$prompt\b/.exec(texts.join('\n'))?.[0]
}

/** Whether its turns hang together only by an id that the agent returns. */
export function needsSessionId(agent: CustomAgent): boolean {
  const formatHasNone = agent.responseFormat in FORMATS
  return agent.stateful && !formatHasNone && !sends(agent, 'history', 'ui_messages', 'conversation_id')
}

/** Whether a template tells it where the workspace is. */
export function namesWorkspace(agent: CustomAgent): boolean {
  return sends(agent, 'workspace', 'input_file', 'output_file', 'session_input')
}

export function ignoresWorkspace(agent: CustomAgent): boolean {
  const { transport } = agent
  return transport.kind === 'http' && transport.files.length === 0 && !namesWorkspace(agent)
}

/** Why no checkout could give this agent as it was. The engine's settings alone tell that, so a dry run knows it too. */
export function whyNoPast(engine: EngineConfig): string | undefined {
  if (engine.kind !== 'custom') return undefined
  const { service, transport } = engine
  const urls = [service?.readyUrl, transport.kind === 'http' ? transport.url : undefined].flatMap(
    (url) => url ?? [],
  )
  if (service && urls.some((url) => !referencesOf(url).some(({ name }) => name === 'service_port')))
    return 'both sides of the service would use one port. Write ${service_port} in its addresses'
  if (service || transport.kind !== 'http' || transport.files.length > 0) return undefined
  return 'the agent is an endpoint that evalcase does not start. Add engine.custom.service, or compare stored runs'
}

function readsInputFile(agent: CustomAgent): boolean {
  return agent.transport.kind === 'local' && (sends(agent, 'input_file') || !sends(agent, 'prompt'))
}

/** The kinds of file that go to a model as parts of a message, for an engine that sends them so. */
export function mediaTakenBy(engine: EngineConfig): MediaKind[] | undefined {
  if (engine.kind === 'anthropic_messages') return ['text', 'image', 'pdf']
  const sendsParts =
    engine.kind === 'custom'
      ? engine.transport.kind === 'http' && sends(engine, 'history', 'ui_messages')
      : engine.kind === 'openai_chat'
  return sendsParts ? ['text', 'image', 'pdf', 'audio'] : undefined
}

/** Says why the engine would drop a file of this type, if it would. */
function whyDropped(engine: EngineConfig, mediaType: string): string | undefined {
  const kinds = mediaTakenBy(engine)
  const takesAny =
    engine.kind === 'custom' && (sends(engine, 'attachments') || (kinds && sends(engine, 'ui_messages')))
  if (takesAny) return undefined
  if (kinds)
    return kinds.some((kind) => kind === mediaKindOf(mediaType))
      ? undefined
      : `takes only ${kinds.join(', ')} files, and this is ${mediaType}`
  if (engine.kind !== 'custom') return undefined
  if (engine.transport.kind === 'http')
    return 'is sent no files. Put ${history}, ${ui_messages} or ${attachments} into its request_body'
  return engine.transport.kind !== 'local' || readsInputFile(engine) || sends(engine, 'session_input')
    ? undefined
    : 'is not told of files. Pass it ${attachments} or ${input_file}'
}

function takesHistory(engine: EngineConfig): boolean {
  // A CLI and an ACP agent keep their own conversation.
  if (engine.kind !== 'custom') return isModelApi(engine)
  if (engine.transport.kind === 'acp') return false
  if (engine.transport.kind === 'module' || sends(engine, 'history', 'ui_messages')) return true
  if (engine.stateful) return false
  return readsInputFile(engine) || sends(engine, 'messages', 'session_input')
}

/** Refuses a case of which the engine would drop a part, or which lacks a value that the engine sends. */
export function checkEngineTakes(
  diagnostics: Diagnostics,
  engine: EngineConfig,
  evalCase: Case,
  historyAt = evalCase.at,
): void {
  if (evalCase.history.length > 0 && !takesHistory(engine)) {
    const remedy =
      engine.kind === 'custom' && engine.transport.kind !== 'acp'
        ? 'Send it as ${history}, or use input.turns'
        : 'Use input.turns'
    diagnostics.error(
      historyAt,
      `input.history cannot be given to ${engine.name}, which takes no earlier messages. ${remedy}`,
    )
  }
  if (evalCase.trigger && isModelApi(engine))
    diagnostics.error(
      evalCase.at,
      `a trigger asks whether the agent picks the skill, and ${engine.name} always gets it as its system prompt. Run the case on a coding CLI, or leave it out with --exclude-case-name`,
    )
  for (const { name, media_type, at } of evalCase.turns.flatMap(({ attachments = [] }) => attachments)) {
    const why = whyDropped(engine, media_type)
    if (why) diagnostics.error(at, `${name} cannot be given to ${engine.name}, which ${why}`)
  }
  if (engine.kind !== 'custom') return
  const second = evalCase.turns[1]
  if (second && !engine.stateful && sends(engine, 'prompt') && !takesHistory(engine)) {
    const message =
      'the agent gets no message: in batch mode ${prompt} is empty for a case with several turns'
    diagnostics.error(second.at, `${message}. Set conversation_mode: stateful, or send \${messages}`)
  }
  for (const template of sentTemplates(engine)) {
    for (const { name, fallback } of referencesOf(template)) {
      const isMissing =
        name.startsWith(VAR_PREFIX) && !Object.hasOwn(evalCase.vars, name.slice(VAR_PREFIX.length))
      if (!isMissing || fallback !== undefined) continue
      const message = `the case has no ${name}, which ${template.field} uses. Add it, or write \${${name}:-default} there`
      diagnostics.error(evalCase.at, message)
    }
  }
}
