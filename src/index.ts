export type { Options } from './options/options.js'
export type { Status } from './results/attempt-record.js'
export { evalcase, evalcase as default } from './vitest/main/plugin.js'
export type { CaseMeta, SuiteMeta } from './vitest/meta.js'
