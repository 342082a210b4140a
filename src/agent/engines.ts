import { type BuiltInName, builtIn } from '../suite/engine/names.js'
import type { BuiltInEngineConfig, EngineConfig } from '../suite/engine/types.js'
import type { Suite } from '../suite/types.js'
import { getOrInsert } from '../system/collections.js'
import { loadHttpClient } from '../system/http.js'
import { ensureProcessHost } from '../system/processes.js'
import type { Cli } from './clis/cli.js'
import type { CliDriver } from './clis/driver.js'
import { apiEngine } from './transports/api/engine.js'
import { anthropicMessages, openaiChat } from './transports/api/protocols.js'
import { customEngine } from './transports/custom.js'
import type { Engine } from './types.js'

type CreateEngine = (config: BuiltInEngineConfig, suite: Suite) => Engine

/** The code that drives a CLI is loaded on first use. */
function cliEngine(load: () => Promise<{ cli: Cli }>): CreateEngine {
  return (config, suite) => {
    let loading: Promise<CliDriver> | undefined
    function driver(): Promise<CliDriver> {
      loading ??= Promise.all([load(), import('./clis/driver.js')]).then(
        ([{ cli }, { CliDriver }]) => new CliDriver(cli, config, suite),
      )
      return loading
    }
    return {
      skillDir: builtIn(config.kind).cli?.skillDir ?? '',
      stateful: true,
      seesWorkspace: true,
      ready: async () => (await driver()).ready(),
      open: async (attempt, role) => (await driver()).open(attempt, role),
      close: async () => {},
    }
  }
}

const CLI_ENGINES = {
  claude_code: cliEngine(() => import('./clis/claude-code.js')),
  codex: cliEngine(() => import('./clis/codex.js')),
  opencode: cliEngine(() => import('./clis/opencode.js')),
  qodercli: cliEngine(() => import('./clis/qodercli.js')),
  qwen_code: cliEngine(() => import('./clis/qwen-code.js')),
} satisfies Partial<Record<BuiltInName, CreateEngine>>

const BUILT_IN: Record<BuiltInName, CreateEngine> = {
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
