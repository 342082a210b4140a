// The session that http.response.session_id names, from one turn to the next.
import type { ResponsePaths } from '../../../suite/engine/custom/types.js'
import type { Json } from '../../../system/json.js'
import type { Payload } from '../../transports/payload.js'
import type { Body } from './body.js'
import { select } from './select.js'

const givesCookies = ({ session_id }: ResponsePaths): boolean =>
  typeof session_id === 'object' && session_id.header.toLowerCase() === 'set-cookie'

export function sessionIdOf({ headers }: Payload, body: Body, paths: ResponsePaths): Json | undefined {
  const { session_id } = paths
  if (typeof session_id !== 'object') return select(body, session_id).findLast((value) => value !== '')
  const values = [headers?.[session_id.header.toLowerCase()] ?? []].flat()
  return givesCookies(paths)
    ? values.map((cookie) => cookie.split(';')[0]).join('; ') || undefined
    : values.at(-1)
}

/** An endpoint that was not written for evalcase may give its id, or each of its cookies, only once. */
export function nextSessionId(paths: ResponsePaths, earlier?: string, given?: string): string | undefined {
  if (!earlier || !given || !givesCookies(paths)) return given || earlier
  const cookies = `${earlier}; ${given}`.split('; ')
  return [...new Map(cookies.map((cookie) => [cookie.split('=')[0], cookie])).values()].join('; ')
}
