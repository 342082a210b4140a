import type { Event } from '../../model/event.js'
import { LIMITS, overLimit } from '../../system/limits.js'

/** What a library's stream has brought, which is kept in case the stream never ends. */
export class SoFar {
  readonly events: Event[] = []
  #bytes = 0

  add(events: Event[]): void {
    for (const event of events) {
      this.#bytes += Buffer.byteLength(event.type === 'text' ? event.text : JSON.stringify(event))
      if (this.#bytes > LIMITS.resultBytes) throw new RangeError(overLimit('its stream', LIMITS.resultBytes))
      const last = this.events.at(-1)
      if (event.type === 'text' && last?.type === 'text' && event.id && last.id === event.id)
        last.text += event.text
      else this.events.push(event)
    }
  }
}
