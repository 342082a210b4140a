// A model behind a plain HTTP API. It has no tools and no memory, so each call carries the talk so far.
import { providerVariable } from '../../suite/agent/providers.js'
import type { BuiltInEngineConfig } from '../../suite/agent/types.js'
import { asExecutionError, ExecutionError, startOf } from '../../system/errors.js'
import { type HttpResponse, isSuccess, loadHttpClient, sendHttp, statusError } from '../../system/http.js'
import { isObject, mapValues, nestsDeeperThan, parseJsonOrUndefined } from '../../system/json.js'
import { LIMITS } from '../../system/limits.js'
import { decode } from '../../system/text.js'
import { AuthenticationGuard } from '../authentication.js'
import type { Engine, Session, SessionResult } from '../types.js'
import type { ChatMessage, Protocol } from './protocol.js'
import { skillTexts } from './skill-text.js'

/** The statuses below 500 that the makers' SDKs try again. */
const PASSING_STATUSES = [408, 409, 429]
const OWN_FIELDS = ['model', 'messages', 'stream']

/** Throws unless there is a model, and an address that the key is meant for. */
function endpointOf(
  { name, connection, kwargs, at }: BuiltInEngineConfig,
  protocol: Protocol,
): { url: string; model: string } {
  const { provider = protocol.vendor, model, baseUrl, apiKey } = connection
  const refusal = (why: string): Error => new ExecutionError(`${name} ${why}`, { kind: 'permanent', at })
  const variable = (suffix: string): string => providerVariable(provider, suffix)
  const own = OWN_FIELDS.find((field) => Object.hasOwn(kwargs, field))
  if (own) throw refusal(`sets ${own} itself: remove it from engine.kwargs`)
  if (!model) throw refusal(`needs a model: set engine.model.name or ${variable('MODEL')}`)
  if (!baseUrl && provider !== protocol.vendor)
    throw refusal(
      `needs the address of ${provider}: set ${variable('BASE_URL')}, or model.base_url in an engine block`,
    )
  if (!baseUrl && !apiKey)
    throw refusal(`needs a key in ${variable('API_KEY')}, or a local server in ${variable('BASE_URL')}`)
  const [base = '', query] = (baseUrl ?? protocol.defaultBaseUrl).trim().split('?')
  return { url: protocol.url(base.replace(/\/+$/, '')) + (query ? `?${query}` : ''), model }
}

function apiError(name: string, response: HttpResponse): ExecutionError {
  const { status, headers } = response
  const error = statusError(name, response)
  const milliseconds = Number.parseFloat(String(headers['retry-after-ms']))
  if (milliseconds >= 0) error.retryAfterSeconds = milliseconds / 1000
  if (status < 500 && !PASSING_STATUSES.includes(status)) error.kind = 'permanent'
  return error
}

function resultOf(name: string, protocol: Protocol, { body }: HttpResponse): SessionResult {
  const text = decode(body)
  const answer = nestsDeeperThan(text, LIMITS.resultDepth) ? undefined : parseJsonOrUndefined(text)
  const completion = protocol.read(answer)
  const excerpts = [startOf('response', text)]
  if (!completion || !isObject(answer))
    throw new ExecutionError(`${name} got an answer that is not of its API: check the base URL`, { excerpts })
  const { text: reply, fault, ...usage } = completion
  return {
    exit_code: 0,
    reply,
    // With no transcript, a rule that forbids a tool is an error, as it should be where it cannot fail.
    transcript: [],
    ...usage,
    fault: fault ? new ExecutionError(fault, { excerpts }) : undefined,
    archive: answer,
    excerpts,
  }
}

export function apiEngine(config: BuiltInEngineConfig, protocol: Protocol): Engine {
  const { name, connection, at } = config
  const extraFields = mapValues(config.kwargs, (value) => parseJsonOrUndefined(value) ?? value)
  const logins = new AuthenticationGuard(name)

  function openSession(system: string | undefined): Session {
    const { url, model } = endpointOf(config, protocol)
    const history: ChatMessage[] = []
    return {
      async send({ messages, signal }) {
        logins.check()
        history.push(...messages)
        const response = await sendHttp({
          method: 'POST',
          url,
          headers: protocol.headers(connection.apiKey),
          body: JSON.stringify({ ...protocol.body(model, system, history), ...extraFields }),
          signal,
          maxBytes: LIMITS.resultBytes,
          followRedirects: true,
        })
        logins.note(response.status === 401 || response.status === 403)
        if (!isSuccess(response)) throw asExecutionError(apiError(name, response), { at })
        const result = resultOf(name, protocol, response)
        history.push({ role: 'assistant', content: result.reply ?? '' })
        return result
      },
      close: async () => {},
    }
  }

  return {
    skillDir: '',
    stateful: true,
    seesWorkspace: false,
    async ready() {
      endpointOf(config, protocol)
      logins.check()
      await loadHttpClient()
    },
    async open({ suite, variant, mcpServers: [server], warn }, role = 'agent') {
      if (role !== 'agent') return openSession(undefined)
      if (server) warn({ message: `${name} has no tools, so MCP servers are ignored`, at: server.at })
      return openSession(variant === 'with_skill' ? skillTexts(suite.skills) : undefined)
    },
    close: async () => {},
  }
}
