// The engines that drive an agent's CLI. Their code is loaded on first use.
import { type BuiltInName, builtIn } from '../../suite/engine/names.js'
import type { BuiltInEngineConfig } from '../../suite/engine/types.js'
import type { Suite } from '../../suite/types.js'
import type { Engine } from '../types.js'
import type { CliDriver } from './driver.js'
import type { Cli } from './types.js'

type CreateEngine = (config: BuiltInEngineConfig, suite: Suite) => Engine

function cliEngine(load: () => Promise<{ cli: Cli }>): CreateEngine {
  return (config, suite) => {
    let loading: Promise<CliDriver> | undefined
    function driver(): Promise<CliDriver> {
      loading ??= Promise.all([load(), import('./driver.js')]).then(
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

export const CLI_ENGINES = {
  claude_code: cliEngine(() => import('./claude-code.js')),
  codex: cliEngine(() => import('./codex.js')),
  opencode: cliEngine(() => import('./opencode.js')),
  qodercli: cliEngine(() => import('./qodercli.js')),
  qwen_code: cliEngine(() => import('./qwen-code.js')),
} satisfies Partial<Record<BuiltInName, CreateEngine>>
