import { type Dirent, readdirSync, readFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { parseEnv } from 'node:util'
import { isSecretFile, secretsIn, secretsOf } from '../system/credentials.js'
import { isFile } from '../system/files.js'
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

const NOT_SEARCHED = /^(node_modules|\.git|\.evalcase|\.?venv|\.env|__pycache__|evals?|fixtures)$/
/** A skill has far fewer, and a large repository must not be read whole to load a suite. */
const MOST_FOLDERS = 500

function entriesIn(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true })
  } catch {
    // The agent could not read it either.
    return []
  }
}

/**
 * Gives the files of secrets in `root`, and in the nearest of its folders that `enters` accepts. evalcase takes
 * variables only from `.env`, but an agent may read any.
 */
export function secretFilesIn(root: string, enters: (folder: string) => boolean = () => false): string[] {
  const [folders, files] = [[root], [] as string[]]
  for (const folder of folders) {
    for (const entry of entriesIn(folder)) {
      if (!entry.isDirectory()) {
        if (isSecretFile(`${basename(folder)}/${entry.name}`)) files.push(join(folder, entry.name))
      } else if (folders.length < MOST_FOLDERS && !NOT_SEARCHED.test(entry.name)) {
        if (enters(join(folder, entry.name))) folders.push(join(folder, entry.name))
      }
    }
  }
  return files.filter(isFile)
}

export const isDotEnv = (file: string): boolean => /env|vars/i.test(basename(file))

/** A password or a token, as .npmrc, .pypirc and .netrc write it. */
const SECRET_SETTING = /(?:token|password|\b_?auth)"?(?:[ \t]*[=:][ \t]*|\s+)["']?([^\s"']+)/gi
/** Any setting of an INI, TOML or JSON file. */
const SETTING = /\b([\w-]+)"?[ \t]*[=:][ \t]*["']?([^\s"']+)/g

function secretsInFile(file: string): string[] {
  if (isDotEnv(file)) return secretsOf(readDotEnv(dirname(file), basename(file)))
  const text = decode(readFileSync(file))
  if (basename(file) === '.pgpass') return text.match(/[^:\r\n]+$/gm) ?? []
  const values = [
    ...[...text.matchAll(SECRET_SETTING)].map(([, value = '']) => value),
    ...[...text.matchAll(SETTING)].flatMap(([, name = '', value = '']) => secretsIn(name, value)),
  ]
  return [...values.filter((value) => !value.startsWith('$')), ...secretsIn('', text)]
}

/** What cannot be read here cannot be printed by the agent either, and is passed over. */
export function secretsInFiles(files: string[]): string[] {
  return files.flatMap((file) => {
    try {
      return secretsInFile(file)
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
