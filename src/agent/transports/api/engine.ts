// A model behind a plain HTTP API. It has no tools and no memory, so each call carries the conversation so far.

import { DEFAULT_BASE_URLS, providerVariable } from '../../../suite/engine/connection.js'
import type { BuiltInEngineConfig } from '../../../suite/engine/types.js'
import { asExecutionError, ExecutionError, startOf } from '../../../system/errors.js'
import { loadHttpClient } from '../../../system/http.js'
import { type Decoded, decodeBody } from '../../../system/http-body.js'
import { mapValues, parseJsonOrUndefined, parseShallowJson } from '../../../system/json.js'
import { LIMITS } from '../../../system/limits.js'
import type { Attempt } from '../../../workspace/attempt.js'
import { skillTexts } from '../../../workspace/skills.js'
import { AuthenticationGuard, namesBadKey } from '../../authentication.js'
import { errorText, fieldsOf } from '../../decoders/events.js'
import { whyUnfinished } from '../../decoders/finish.js'
import { fold } from '../../fold.js'
import type { Call, Engine, Session, SessionResult } from '../../types.js'
import { decodeFlaw } from '../payload.js'
import type { Protocol } from './protocols.js'
import { ApiRequests } from './requests.js'

const OWN_FIELDS = ['model', 'messages', 'stream']
const DEFAULT_RETRIES = 2

/** The address and model of each server that has refused a JSON Schema, which is not offered one again. */
const serversWithoutSchemas = new Set<string>()

function mayRefuseSchema({ status, excerpts }: ExecutionError): boolean {
  if (status === 400 || status === 422) return true
  return (
    status !== undefined &&
    excerpts.some(({ text }) => /response_format|output_config|schema|grammar/i.test(text))
  )
}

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
  if (!/^\d+$/.test(kwargs.max_retries ?? '0'))
    throw refusal('needs a whole number in engine.kwargs.max_retries')
  if (!model) throw refusal(`needs a model: set engine.model.name or ${variable('MODEL')}`)
  if (!baseUrl && provider !== protocol.vendor)
    throw refusal(
      `needs the address of ${provider}: set ${variable('BASE_URL')}, or model.base_url in an engine block`,
    )
  if (!baseUrl && !apiKey)
    throw refusal(`needs a key in ${variable('API_KEY')}, or a local server in ${variable('BASE_URL')}`)
  const [base = '', query] = (baseUrl ?? String(DEFAULT_BASE_URLS.get(provider))).trim().split('?')
  return { url: protocol.url(base.replace(/\/+$/, '')) + (query ? `?${query}` : ''), model }
}

function resultOf(
  name: string,
  protocol: Protocol,
  body: Decoded,
  warn: (message: string) => void,
): SessionResult {
  const { text } = body
  const answer = fieldsOf(parseShallowJson(text))
  const events = protocol.decode(answer)
  const excerpts = [startOf('response', text)]
  if (!events) {
    const error = errorText(answer.error)
    const what = error
      ? `answered with an error: ${error}`
      : 'got an answer that is not of its API: check the base URL'
    throw new ExecutionError(`${name} ${what}`, { excerpts })
  }
  const result = fold([...events, ...decodeFlaw(body, 'response')], {
    warn,
    excerpts,
    faultOf({ error, end }) {
      const why = error ?? whyUnfinished(end?.reason, `engine.kwargs.${protocol.lengthField}`)
      return why ? new ExecutionError(why, { excerpts }) : undefined
    },
  })
  return {
    ...result,
    // With no transcript, a rule that forbids a tool is an error, as it should be where it cannot fail.
    transcript: [],
    // A gateway may answer under a name of its own, so the model that was asked sets the price.
    model: undefined,
    requests: result.requests?.map(({ model, ...used }) => used),
    archive: answer,
  }
}

export function apiEngine(config: BuiltInEngineConfig, protocol: Protocol): Engine {
  const { name, connection, at } = config
  const { max_retries = DEFAULT_RETRIES, ...fields } = config.kwargs
  const extraFields = mapValues(fields, (value) => parseJsonOrUndefined(value) ?? value)
  const logins = new AuthenticationGuard(name)
  const requests = new ApiRequests(name, Number(max_retries), logins)

  function openSession({ suite, warn }: Attempt, system: string | undefined): Session {
    const { url, model } = endpointOf(config, protocol)
    const post = ({ history = [], messages, signal, timeoutSeconds }: Call, fields?: object) => {
      const request = {
        method: 'POST' as const,
        url,
        headers: protocol.headers(connection, extraFields),
        body: JSON.stringify({
          ...protocol.body(model, system, [...history, ...messages]),
          ...fields,
          ...extraFields,
        }),
        env: suite.hostEnv,
        signal,
        maxBytes: LIMITS.resultBytes,
        followRedirects: true,
      }
      return requests.send(request, timeoutSeconds)
    }

    /** Only an answer without the schema shows that the schema, and not the prompt, was what the server refused. */
    async function postWithSchema(call: Call) {
      const server = `${url} ${model}`
      if (!call.answerSchema || serversWithoutSchemas.has(server)) return post(call)
      try {
        return await post(call, protocol.schemaFields(call.answerSchema))
      } catch (error) {
        if (!mayRefuseSchema(asExecutionError(error))) throw error
        const response = await post(call)
        serversWithoutSchemas.add(server)
        return response
      }
    }

    return {
      async send(call) {
        const response = await postWithSchema(call).catch((error: unknown) => {
          const cause = asExecutionError(error, { at })
          if (connection.apiKey || !namesBadKey(cause.message)) throw cause
          const variable = providerVariable(connection.provider ?? protocol.vendor, 'API_KEY')
          throw new ExecutionError(`${cause.message}. No key was sent: set ${variable}`, cause)
        })
        const result = resultOf(name, protocol, decodeBody(response), (message) => warn({ message, at }))
        return { ...result, duration_ms: response.duration_ms }
      },
      close: async () => {},
    }
  }

  return {
    skillDir: '',
    stateful: true,
    seesWorkspace: false,
    ignoresWorkspace: true,
    async ready() {
      endpointOf(config, protocol)
      logins.check()
      await loadHttpClient()
    },
    async open(attempt, role = 'agent') {
      if (role !== 'agent') return openSession(attempt, undefined)
      const [server] = attempt.mcpServers
      if (server) attempt.warn({ message: `${name} has no tools, so MCP servers are ignored`, at: server.at })
      return openSession(attempt, skillTexts(attempt.skills))
    },
    close: async () => {},
  }
}
