export type { Status } from './results/attempt-record.js'
export type { Options } from './suite/options.js'
export type { CaseMeta, SuiteMeta } from './vitest/meta.js'
export { evalcase, evalcase as default } from './vitest/plugin.js'
