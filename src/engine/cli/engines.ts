import type { BuiltInName } from '../../suite/engine-names.js'
import type { BuiltInEngineConfig, Suite } from '../../suite/types.js'
import type { Engine } from '../types.js'

export const CLI_ENGINES = {} satisfies Partial<
  Record<BuiltInName, (config: BuiltInEngineConfig, suite: Suite) => Engine>
>
