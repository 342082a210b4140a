// The errors that red cases throw. Their stack is one frame, at the user's own line.
import { resolve } from 'node:path'
import { ERROR_LABEL, ERROR_NAMES } from '../report/failure.js'
import { formatPlace, type Place, type Problem } from '../system/place.js'
import { printable } from '../system/text.js'

export interface ErrorParts {
  name: string
  message: string
  stack: string
}

export function errorParts(
  root: string,
  { name, message, at }: { name: string; message: string; at?: Place },
): ErrorParts {
  const frame = at ? `\n    at ${formatPlace({ ...at, file: resolve(root, at.file) })}` : ''
  // On these words in a stack, which an agent's stderr can hold, Vitest adds advice about its own config.
  const quoted = message.replace(/(Cannot use import|Unexpected token) (?=statement|'export')/g, '$1\u00a0')
  return { name, message, stack: `${name}: ${quoted}${frame}` }
}

export function noVerdict(root: string, { message, at }: Problem): ErrorParts {
  return errorParts(root, { name: ERROR_NAMES.ERROR, message: printable(`${ERROR_LABEL} ${message}\n`), at })
}

export function toError({ name, message, stack }: ErrorParts): Error {
  return Object.assign(new Error(message), { name, stack })
}

export function isOurError(error: { name?: string }): boolean {
  return Object.values<string | undefined>(ERROR_NAMES).includes(error.name)
}

/** The frame is what follows the message, which may itself quote an agent's stack trace. */
export function placeOfError({ name, message, stack = '' }: Partial<ErrorParts>): Place | undefined {
  const [, file, line, column] =
    /^\n {4}at (.+):(\d+):(\d+)$/s.exec(stack.slice(`${name}: ${message}`.length)) ?? []
  return file ? { file, line: Number(line), column: Number(column) } : undefined
}
