// Which of the user's variables an isolated suite may have.
import type { Options } from '../../options/options.js'
import type { Place } from '../../system/place.js'
import type { LoadContext } from '../context.js'

const LOCALE = /^(LANG|LANGUAGE|LC_[A-Z]+|TZ)$/

/** Whether the user isolates the suite, which then cannot loosen anything. */
export function isImposed({ environment = 'none' }: Options): boolean {
  return environment !== 'none'
}

/** Whether a value was written in a file that the user named with a flag, and not by the suite. */
export function isUsersOwn({ engineConfig, judgeEngineConfig }: Options, { file }: Place): boolean {
  return [engineConfig, judgeEngineConfig].includes(file)
}

export function isLetIn({ passEnv = [] }: Options, name: string): boolean {
  return name === 'PATH' || LOCALE.test(name) || passEnv.includes(name)
}

export function templateVariable({ env, options }: LoadContext, name: string): string | undefined {
  return Object.hasOwn(env, name) && (!isImposed(options) || isLetIn(options, name)) ? env[name] : undefined
}

/** A `.env` may have come with the suite and name an address for the user's key, so only keys are taken from it. */
export function trustedPart(options: Options, dotEnv: Record<string, string>): Record<string, string> {
  if (!isImposed(options)) return dotEnv
  const isTrusted = (name: string): boolean =>
    name.endsWith('_API_KEY') || Boolean(options.passEnv?.includes(name))
  return Object.fromEntries(Object.entries(dotEnv).filter(([name]) => isTrusted(name)))
}
