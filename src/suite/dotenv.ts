import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseEnv } from 'node:util'
import { isSecretFile, secretsIn, secretsOf } from '../system/credentials.js'
import { isFile, namesIn } from '../system/files.js'
import { decode } from '../system/text.js'

/** Node 20 takes a line of spaces or an indented comment for the start of the next name, and a last comment for one. */
function variableName(parsed: string): string | undefined {
  return /^\s*(?:export\s+)?([^\s#\0]+)\s*$/.exec(parsed.slice(parsed.lastIndexOf('\n') + 1))?.[1]
}

/** The variables of the folder's `.env`. A Python virtual environment often has that name, and is passed over. */
export function readDotEnv(folder: string, name = '.env'): Record<string, string> {
  const file = join(folder, name)
  if (!isFile(file)) return {}
  const parsed = Object.entries(parseEnv(decode(readFileSync(file)).replace(/\r\n?/g, '\n')))
  return Object.fromEntries(
    parsed.map(([name, value]) => [variableName(name), value]).filter(([name]) => name),
  )
}

/** Gives the names of the folder's files of secrets. evalcase takes variables only from `.env`, but an agent may read any. */
export function secretFilesIn(folder: string): string[] {
  return namesIn(folder).filter((name) => isSecretFile(name) && isFile(join(folder, name)))
}

export const isDotEnv = (name: string): boolean => /env|vars/i.test(name)

/** A password or a token, as .npmrc, .pypirc and .netrc write it. */
const SECRET_SETTING = /(?:token|password|_auth)(?:[ \t]*[=:][ \t]*|\s+)["']?([^\s"']+)/gi

function secretsInFile(folder: string, name: string): string[] {
  if (isDotEnv(name)) return secretsOf(readDotEnv(folder, name))
  const text = decode(readFileSync(join(folder, name)))
  if (name === '.pgpass') return text.match(/[^:\r\n]+$/gm) ?? []
  const values = [...text.matchAll(SECRET_SETTING)].map(([, value = '']) => value)
  return [...values.filter((value) => !value.startsWith('$')), ...secretsIn('', text)]
}

/** What cannot be read here cannot be printed by the agent either, and is passed over. */
export function secretsInFiles(folder: string): string[] {
  return secretFilesIn(folder).flatMap((name) => {
    try {
      return secretsInFile(folder, name)
    } catch {
      return []
    }
  })
}

/** The environment, with the variables that it lacks or has empty filled in. */
export function fillEnvironment(
  env: Record<string, string>,
  fill: Record<string, string>,
): Record<string, string> {
  return { ...env, ...Object.fromEntries(Object.entries(fill).filter(([name]) => !env[name])) }
}
