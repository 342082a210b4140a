import type { BuiltInName } from '../suite/engine/names.js'
import type { BuiltInEngineConfig, EngineConfig } from '../suite/engine/types.js'
import type { Suite } from '../suite/types.js'
import { getOrInsert } from '../system/collections.js'
import { loadHttpClient } from '../system/http.js'
import { ensureProcessHost } from '../system/processes.js'
import { CLI_ENGINES } from './clis/engines.js'
import { anthropicMessages } from './transports/api/anthropic.js'
import { apiEngine } from './transports/api/engine.js'
import { openaiChat } from './transports/api/openai.js'
import { customEngine } from './transports/custom.js'
import type { Engine } from './types.js'

const BUILT_IN: Record<BuiltInName, (config: BuiltInEngineConfig, suite: Suite) => Engine> = {
  ...CLI_ENGINES,
  openai_chat: (config) => apiEngine(config, openaiChat),
  anthropic_messages: (config) => apiEngine(config, anthropicMessages),
}

function createEngine(config: EngineConfig, suite: Suite): Engine {
  return config.kind === 'custom' ? customEngine(config, suite) : BUILT_IN[config.kind](config, suite)
}

/** Begins what every run of the engine waits for first, and what starts nothing of the user's. */
export function preload(config: EngineConfig): void {
  const kind =
    config.kind === 'custom' ? config.transport.kind : config.kind in CLI_ENGINES ? 'local' : 'http'
  if (kind === 'http') loadHttpClient().catch(() => {})
  else if (kind !== 'module') ensureProcessHost()
}

/** The engines of one run of a suite: its agent's and its judges', each created once. */
export class Engines {
  readonly #created = new Map<EngineConfig, Engine>()

  constructor(private readonly suite: Suite) {}

  /** `suite` is the one that the engine was loaded with, and counts only in the first call. */
  get(config: EngineConfig, suite = this.suite): Engine {
    return getOrInsert(this.#created, config, () => ({
      ...createEngine(config, suite),
      connection: config.connection,
    }))
  }

  async close(): Promise<void> {
    await Promise.all([...this.#created.values()].map((engine) => engine.close()))
  }
}
