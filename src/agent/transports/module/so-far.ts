// What a library's stream has brought, which is kept in case the stream never ends.
import type { TranscriptEntry } from '../../../model/recording.js'
import { LIMITS, overLimit } from '../../../system/limits.js'
import type { Report } from '../../custom/report.js'
import { joinMessages } from '../../reasoning.js'

export class SoFar {
  readonly #entries: TranscriptEntry[] = []
  #bytes = 0
  readonly tokens = { input_tokens: 0, output_tokens: 0 }

  #count(text: string): void {
    this.#bytes += Buffer.byteLength(text)
    if (this.#bytes > LIMITS.resultBytes) throw new RangeError(overLimit('its stream', LIMITS.resultBytes))
  }

  addText(text: string): void {
    this.#count(text)
    const last = this.#entries.at(-1)
    if (last?.role === 'assistant') last.content += text
    else this.#entries.push({ role: 'assistant', content: text })
  }

  add(entries: TranscriptEntry[]): void {
    this.#count(JSON.stringify(entries))
    this.#entries.push(...entries)
  }

  /** Undefined when nothing has come. */
  report(): Report | undefined {
    const entries = this.#entries
    const reply = joinMessages(entries.flatMap(({ content }) => content ?? []))
    return entries.length > 0 ? { reply, entries, ...this.tokens } : undefined
  }
}
