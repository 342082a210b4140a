// Runs in the suite's worker: gathers the OpenTelemetry spans of each turn. It is loaded only for `module.traces`.
import { AsyncLocalStorage } from 'node:async_hooks'
import { randomBytes } from 'node:crypto'
import {
  type Context,
  type ContextManager,
  context,
  ROOT_CONTEXT,
  SpanStatusCode,
  TraceFlags,
  trace,
} from '@opentelemetry/api'
import { BasicTracerProvider, type ReadableSpan, type SpanProcessor } from '@opentelemetry/sdk-trace-base'
import type { Span } from '../../decoders/spans.js'

const currentTurn = new AsyncLocalStorage<TurnTrace>()
/** These are the turns under way, by the id of their trace. */
const running = new Map<string, TurnTrace>()

/** OpenTelemetry's own package for this needs a later Node than evalcase does. */
function contextManager(): ContextManager {
  const storage = new AsyncLocalStorage<Context>()
  const manager: ContextManager = {
    active: () => storage.getStore() ?? ROOT_CONTEXT,
    with: (active, work, self, ...args) => storage.run(active, () => work.apply(self as never, args)),
    bind: (active, target) =>
      typeof target === 'function'
        ? (storage.run(active, () => AsyncLocalStorage.bind(target as () => void)) as never)
        : target,
    enable: () => manager,
    disable: () => manager,
  }
  return manager
}

const recorder: SpanProcessor = {
  onStart(span) {
    // A span that starts a trace of its own still runs in its turn's async context.
    const owner = running.get(span.spanContext().traceId) ?? currentTurn.getStore()
    for (const turn of owner ? [owner] : running.values()) turn.started.push({ span, stray: !owner })
  },
  onEnd() {},
  forceFlush: async () => {},
  shutdown: async () => {},
}

let isListening = false

/** Joins the provider that the user's code has registered, or else registers one that exports nothing. */
function listen(): void {
  if (isListening) return
  context.setGlobalContextManager(contextManager())
  if (!trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [recorder] }))) {
    // Since version 2, the SDK has no public way to add a processor to a provider that exists.
    const theirs = (trace.getTracerProvider() as { getDelegate?(): unknown }).getDelegate?.() as {
      _activeSpanProcessor?: { _spanProcessors?: SpanProcessor[] }
      addSpanProcessor?(processor: SpanProcessor): void
    }
    if (theirs?.addSpanProcessor) theirs.addSpanProcessor(recorder)
    else theirs?._activeSpanProcessor?._spanProcessors?.push(recorder)
  }
  isListening = true
}

export class TurnTrace {
  readonly started: { span: ReadableSpan; stray: boolean }[] = []

  /** Call it after the user's module has loaded, so that a provider of its own comes first. */
  async run<T>(work: () => Promise<T>): Promise<T> {
    listen()
    const traceId = randomBytes(16).toString('hex')
    // A parent that is sampled keeps a sampler of the user's from dropping the turn's spans.
    const parent = { traceId, spanId: traceId.slice(16), traceFlags: TraceFlags.SAMPLED }
    running.set(traceId, this)
    try {
      return await currentTurn.run(this, () => context.with(trace.setSpanContext(ROOT_CONTEXT, parent), work))
    } finally {
      running.delete(traceId)
    }
  }

  spans(): Span[] {
    return this.started.map(({ span, stray }) => ({
      id: span.spanContext().spanId,
      parent: span.parentSpanContext?.spanId ?? (span as { parentSpanId?: string }).parentSpanId,
      name: span.name,
      attributes: span.attributes,
      ended: span.ended,
      error: span.status.code === SpanStatusCode.ERROR ? (span.status.message ?? '') : undefined,
      stray,
    }))
  }
}
