// `files` in package.json lists the declarations that these need. They may import only Vitest's and Node's types.

export type { Agent, AgentInput, AgentResult } from './agent/transports/module/agent.js'
export type { Check, CheckInput, CheckResult } from './checks/function.js'
export type { Case } from './model/written-case.js'
export type { Options } from './options/options.js'
export type { BeforeEach, HookInput } from './run/hook.js'
export { evalcase, evalcase as default } from './vitest/main/plugin.js'
export type { CaseMeta, Status, SuiteMeta } from './vitest/meta.js'
