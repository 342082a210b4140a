/** Under this key the coordinator is kept on Vitest's config, where every copy of the plugin finds it. */
export const COORDINATOR = Symbol.for('evalcase.coordinator')
