// The environment as the user had it, before Vitest and Vite added to it.
import { existsSync, readFileSync } from 'node:fs'

const STARTING_ENVIRONMENT = '/proc/self/environ'

/** Each variable that Vitest sets, with the values that it gives. */
const ADDED: Record<string, string[]> = {
  TEST: ['true'],
  VITEST: ['true'],
  NODE_ENV: ['test'],
  MODE: ['test'],
  DEV: ['', '1'],
  PROD: ['', '1'],
  SSR: ['', '1', 'true'],
  BASE_URL: ['/'],
}

/** `evalcase run` loads this file before it starts Vitest. A Vitest config loads it too late. */
const BEFORE_VITEST = process.env.VITEST ? undefined : { ...process.env }

/** Once Vitest has started, only Linux can tell a user's own `NODE_ENV=test` from Vitest's. */
function startingValues(): Map<string, string | undefined> {
  if (BEFORE_VITEST) return new Map(Object.entries(BEFORE_VITEST))
  const entries = existsSync(STARTING_ENVIRONMENT)
    ? readFileSync(STARTING_ENVIRONMENT, 'utf8').split('\0')
    : []
  return new Map(
    entries.map((entry) => [entry.slice(0, entry.indexOf('=')), entry.slice(entry.indexOf('=') + 1)]),
  )
}

/** `configured` is the project's `test.env`. */
export function userEnvironment(configured: Record<string, unknown> = {}): Record<string, string> {
  const starting = startingValues()
  const own = Object.entries({ ...process.env, ...configured }).flatMap(([name, given]) => {
    if (given === undefined || /^VITEST(_|$)/.test(name)) return []
    const isVitests = !(name in configured) && ADDED[name]?.includes(String(given))
    const value = isVitests ? starting.get(name) : String(given)
    return value === undefined ? [] : [[name, value]]
  })
  return Object.fromEntries(own)
}
