// What an engine is told of a case, as its templates show, and whether that is enough for the case.
import type { Case } from '../../case/types.js'
import type { Diagnostics } from '../../diagnostics.js'
import { KWARG_PREFIX, referencesOf, type Template, templatesIn, VAR_PREFIX } from '../../template/parse.js'
import { builtIn } from '../names.js'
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

/** Whether its turns hang together only by an id that the agent returns. */
export function needsSessionId(agent: CustomAgent): boolean {
  const formatHasNone = agent.responseFormat === 'openai_chat' || agent.responseFormat === 'ai_sdk'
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

function takesHistory(engine: EngineConfig): boolean {
  // A CLI and an ACP agent keep their own talk.
  if (engine.kind !== 'custom') return builtIn(engine.kind).cli === undefined
  if (engine.transport.kind === 'acp') return false
  if (engine.transport.kind === 'module' || sends(engine, 'history', 'ui_messages')) return true
  if (engine.stateful) return false
  const readsInputFile =
    engine.transport.kind === 'local' && (sends(engine, 'input_file') || !sends(engine, 'prompt'))
  return readsInputFile || sends(engine, 'messages', 'session_input')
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
  if (engine.kind !== 'custom') return
  const second = evalCase.turns[1]
  if (second && !engine.stateful && sends(engine, 'prompt') && !takesHistory(engine)) {
    const message =
      'the agent gets no message: in batch mode ${prompt} is empty for a case with several turns'
    diagnostics.warn(second.at, `${message}. Set conversation_mode: stateful, or send \${messages}`)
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
