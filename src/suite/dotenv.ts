import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { parseEnv } from 'node:util'
import { decode } from '../system/text.js'

/** The variables of the folder's `.env`. A Python virtual environment often has that name, and is passed over. */
export function readDotEnv(folder: string): Record<string, string> {
  const file = join(folder, '.env')
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return {}
  return parseEnv(decode(readFileSync(file))) as Record<string, string>
}

/** The environment, with the variables that it lacks or has empty filled in. */
export function fillEnvironment(
  env: Record<string, string>,
  fill: Record<string, string>,
): Record<string, string> {
  return { ...env, ...Object.fromEntries(Object.entries(fill).filter(([name]) => !env[name])) }
}
