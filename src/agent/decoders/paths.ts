// An endpoint's own JSON, read by the paths of `http.response`.
import type { Event } from '../../model/event.js'
import { uniqueBy } from '../../system/collections.js'
import { asText, isObject, type Json } from '../../system/json.js'
import { shorten } from '../../system/text.js'
import { type Body, describeKeys } from './body.js'
import { countIn, details, errors, fieldsOf, isSet } from './events.js'
import { decodeMappedCalls } from './mapped-calls.js'
import { type Asked, isReasoning } from './messages.js'
import { declaredFault, joinArguments, protocolEnd, withoutReplacedPieces } from './protocols.js'
import { describeMiss, leadsIntoEmptyList, namesBehind, type Selector, select, withLists } from './select.js'

/** JSONPaths into an endpoint's own answer, or into each event of its stream. */
export interface Paths {
  reply: Selector
  session_id?: string | { header: string }
  tool_calls?: Selector
  retrieved?: Selector
  input_tokens?: string
  output_tokens?: string
  error?: string
  done?: Selector
}

/** Gives the body without what a path for text would find and is no part of the reply: reasoning, and pieces that came again. */
function spokenPart(whole: Body, reply: Selector): Body {
  if (!/"(thought|partial)"|reasoning|thinking/i.test(whole.text)) return whole
  if (select(whole, reply).some((piece) => typeof piece !== 'string')) return whole
  const blankReasoning = (list: Json[]): Json[] =>
    list.map((part) => (isObject(part) && isReasoning(part) ? null : part))
  const body = withLists(whole, blankReasoning)
  if (!body.streamed) return body
  const textOf = (index: number): string =>
    select(
      { ...body, values: body.values.slice(index, index + 1), names: body.names?.slice(index, index + 1) },
      reply,
    ).join('')
  return { ...body, values: withoutReplacedPieces(blankReasoning(body.values), textOf) }
}

const givesCookies = ({ session_id }: Paths): boolean =>
  typeof session_id === 'object' && session_id.header.toLowerCase() === 'set-cookie'

function sessionIdOf(body: Body, paths: Paths): string | undefined {
  const { session_id } = paths
  if (typeof session_id !== 'object') return select(body, session_id).map(asText).findLast(Boolean)
  const values = [body.headers?.[session_id.header.toLowerCase()] ?? []].flat()
  return givesCookies(paths)
    ? values.map((cookie) => cookie.split(';')[0]).join('; ') || undefined
    : values.at(-1)
}

/** An endpoint that was not written for evalcase may give its id, or each of its cookies, only once. */
export function nextSessionId(paths: Paths, earlier?: string, given?: string): string | undefined {
  if (!earlier || !given || !givesCookies(paths)) return given || earlier
  const cookies = `${earlier}; ${given}`.split('; ')
  return uniqueBy(cookies, (cookie) => cookie.split('=')[0]).join('; ')
}

function decodeTokens(body: Body, paths: Paths): Event[] {
  const warnings: Event[] = []
  const [input_tokens, output_tokens] = (['input_tokens', 'output_tokens'] as const).map((key) => {
    const found = select(body, paths[key]).at(-1)
    const count = countIn(typeof found === 'string' && /^\d+$/.test(found) ? Number(found) : found)
    if (paths[key] && count === undefined)
      warnings.push({ type: 'warning', message: `http.response.${key} finds no count at ${paths[key]}` })
    return count
  })
  return [...warnings, { type: 'usage', of: 'turn', used: { input_tokens, output_tokens } }]
}

function decodeRetrieved(body: Body, selector: Selector): Event[] {
  const found = select(body, selector)
  if (found.length > 0 || leadsIntoEmptyList(body, selector))
    return [details({ retrieved: found.flat().map(asText) })]
  return [{ type: 'warning', message: `http.response.retrieved finds ${describeMiss(selector)}` }]
}

function hasCome(body: Body, done: Selector): boolean {
  if (typeof done === 'string' || done.path) return select(body, done).some(isSet)
  // The parser gives no event that has no data, so the text is searched.
  return [...body.text.matchAll(/^event: ?(.*)/gm)].some(([, name]) => name === done.event)
}

function whyUnended(body: Body, done: Selector | undefined): string | undefined {
  if (done)
    return hasCome(body, done)
      ? undefined
      : `the answer broke off: http.response.done finds ${describeMiss(done)}`
  if (!body.streamed || body.done || body.values.length === 0) return undefined
  const end = protocolEnd(body)
  if (end?.lacks)
    return `the answer broke off: ${end.lacks}. If it ends in another way, set http.response.done`
  // With no length and no chunks, a response ends when its connection does, for whatever reason.
  const { 'content-length': length, 'transfer-encoding': chunks } = fieldsOf(body.headers)
  if (end || length || chunks) return undefined
  return 'the stream ends only with its connection, so one that is cut off would look whole. Set http.response.done, end it with [DONE], or send it chunked'
}

/** Events of different names are seldom all the reply. A path with a filter has chosen its events. */
function whyMixed(body: Body, reply: Selector): string | undefined {
  const names = typeof reply === 'string' && !reply.includes('?') ? namesBehind(body, reply) : []
  if (names.length < 2) return undefined
  return `http.response.reply joins the events ${names.join(', ')}. For one of them, write {event: NAME, path: ${reply}}. For several, pick them with a filter`
}

export function decodeByPaths(body: Body, paths: Paths, asked: Asked): Event[] {
  if (body.streamed) joinArguments(body)
  const spoken = spokenPart(body, paths.reply)
  const pieces = select(spoken, paths.reply)
  const reported = select(body, paths.error).find(isSet)
  const faults = errors(
    reported !== undefined && `the agent reported an error: ${shorten(asText(reported), 2000)}`,
    body.fault,
    declaredFault(body),
    whyUnended(body, paths.done),
    whyMixed(spoken, paths.reply),
  )
  if (faults.length === 0 && pieces.length === 0)
    throw new Error(
      `http.response.reply finds ${describeMiss(paths.reply)} in the response. ${describeKeys(body)}`,
    )
  return [
    ...faults,
    ...(paths.tool_calls ? decodeMappedCalls(body, paths.tool_calls, asked) : []),
    ...decodeTokens(body, paths),
    ...(paths.retrieved ? decodeRetrieved(body, paths.retrieved) : []),
    details({ session_id: sessionIdOf(body, paths) }),
    { type: 'end', reply: pieces.map(asText).join('') },
  ]
}
