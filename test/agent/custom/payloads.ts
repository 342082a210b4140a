import { readPayload } from '../../../src/agent/transports/payload.js'

export const json = (value) => (typeof value === 'string' ? value : JSON.stringify(value))
export const whole = (value) => ({ text: json(value), headers: { 'content-type': 'application/json' } })
export const raw = (text, type = 'text/event-stream') => ({
  text,
  headers: { 'content-type': type, 'transfer-encoding': 'chunked' },
})
export const sse = (...events) => raw(events.map((event) => `data: ${json(event)}\n\n`).join(''))
export const ndjson = (...events) =>
  raw(events.map((event) => `${json(event)}\n`).join(''), 'application/x-ndjson')

/** `format` is a response_format, or the paths of http.response. */
export function read(format, body, history = []) {
  const warnings = []
  const response = typeof format === 'object' ? format : undefined
  const result = readPayload(
    { transport: { kind: 'http', response }, responseFormat: response ? 'session_result' : format },
    { source: 'response', processExitCode: 0, ...body },
    { history, messages: [{ role: 'user', content: 'hi' }] },
    ({ message }) => warnings.push(message),
  )
  const calls = result.transcript.flatMap(({ tool_call }) =>
    tool_call ? [[tool_call.name, tool_call.arguments]] : [],
  )
  const statuses = result.transcript.flatMap(({ tool_result }) => tool_result?.status ?? [])
  return { ...result, fault: result.fault?.message, calls, statuses, warnings }
}
