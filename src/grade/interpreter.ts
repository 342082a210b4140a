// How a judge script is started. Many have no execute bit, so the system cannot be left to do it.

import { existsSync, readFileSync } from 'node:fs'
import { basename, extname } from 'node:path'
import { mayStart } from '../environment/programs.js'
import type { SuiteEnvironment } from '../suite/isolation/types.js'
import { ExecutionError } from '../system/errors.js'
import type { Located } from '../system/place.js'
import { canStart, findShell, isExecutable } from '../system/process-lookup.js'
import { decode, isUtf8Text, NOT_UTF8 } from '../system/text.js'

const BY_EXTENSION: Record<string, string[]> = {
  '.sh': ['bash'],
  '.bash': ['bash'],
  '.py': ['python3'],
  '.js': [process.execPath],
  '.mjs': [process.execPath],
  '.cjs': [process.execPath],
  '.rb': ['ruby'],
  '.pl': ['perl'],
  '.ps1': ['pwsh', '-NoProfile', '-File'],
}

export interface Script {
  command: string
  args: string[]
  source: string
}

/** `env` is passed over where it only looks the program up, since it would turn "not found" into an exit code. */
function fromShebang(source: string): string[] | undefined {
  const words = /^#!(.*)/.exec(source)?.[1]?.trim().split(/\s+/)
  if (!words?.[0]) return undefined
  const [program, ...rest] = words
  const wrapped = rest[0] === '-S' ? rest.slice(1) : rest
  return basename(program) === 'env' && /^[^-=]+[^=]*$/.test(wrapped[0] ?? '') ? wrapped : words
}

/** Windows has no /usr/bin, its `bash` is often WSL's, and its Python is `python`. */
function onWindows(program: string, env: Record<string, string>): string {
  const name = existsSync(program) ? program : basename(program)
  if (name === 'bash' || name === 'sh') return findShell(env)
  return name === 'python3' && !canStart(name, env) ? 'python' : name
}

export function openScript({ value: file, at }: Located<string>, suite: SuiteEnvironment): Script {
  const refuse = (why: string): never => {
    throw new ExecutionError(`the judge script ${basename(file)} ${why}`, { kind: 'permanent', at })
  }
  const bytes = readFileSync(file)
  const source = decode(bytes)
  if (!/^[ \t]*[^#\s]/m.test(source)) refuse('is empty, so it could never fail')
  const [named, ...args] = fromShebang(source) ?? BY_EXTENSION[extname(file).toLowerCase()] ?? []
  if (!named) {
    if (isExecutable(file)) return { command: file, args: [], source }
    return refuse(
      `has no interpreter: give it a #! line, or one of the extensions ${Object.keys(BY_EXTENSION).join(' ')}`,
    )
  }
  if (!isUtf8Text(bytes)) refuse(NOT_UTF8)
  const command = process.platform === 'win32' ? onWindows(named, suite.env) : named
  if (!mayStart(suite, command)) refuse(`needs the interpreter ${command}, which was not found`)
  if (/^(ba|da|z|k)?sh(\.exe)?$/.test(basename(command)) && (source.includes('\r\n') || bytes[0] === 0xef)) {
    refuse(
      'has Windows line ends (CRLF) or a byte order mark, which a shell misreads: save it with LF and no BOM',
    )
  }
  const mayBeCommonJs = basename(command) === 'node' && !file.endsWith('.mjs')
  if (mayBeCommonJs && bytes[0] === 0xef && source.startsWith('#!'))
    refuse('has a byte order mark before its #! line, which Node cannot parse: save it with no BOM')
  return { command, args: [...args, file], source }
}
