import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { parseEnv } from 'node:util'
import { decode } from '../system/text.js'

/** Node 20 takes a line of spaces or an indented comment for the start of the next name, and a last comment for one. */
function variableName(parsed: string): string | undefined {
  return /^\s*(?:export\s+)?([^\s#\0]+)\s*$/.exec(parsed.slice(parsed.lastIndexOf('\n') + 1))?.[1]
}

/** The variables of the folder's `.env`. A Python virtual environment often has that name, and is passed over. */
export function readDotEnv(folder: string): Record<string, string> {
  const file = join(folder, '.env')
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return {}
  const parsed = Object.entries(parseEnv(decode(readFileSync(file)).replace(/\r\n?/g, '\n')))
  return Object.fromEntries(
    parsed.map(([name, value]) => [variableName(name), value]).filter(([name]) => name),
  )
}

/** The environment, with the variables that it lacks or has empty filled in. */
export function fillEnvironment(
  env: Record<string, string>,
  fill: Record<string, string>,
): Record<string, string> {
  return { ...env, ...Object.fromEntries(Object.entries(fill).filter(([name]) => !env[name])) }
}
