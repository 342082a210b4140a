/** Under this key the session is kept on Vitest's config, where every copy of the plugin finds it. */
export const SESSION = Symbol.for('evalcase.session')
