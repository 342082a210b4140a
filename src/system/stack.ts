// A throw from the user's own code, as plain data that leads to their line.
import { dirname, isAbsolute } from 'node:path'
import { fileURLToPath } from 'node:url'
import { inspect } from 'node:util'
import { isWithin } from './confine.js'
import { isObject } from './json.js'
import type { Place } from './place.js'

export interface Thrown {
  /** It starts with the error's name, as in `TypeError: x is not a function`. */
  message: string
  /** The user's own frames, one a line. It is empty when there is none. */
  stack: string
  /** The innermost of them. */
  at?: Place
}

/** A throw from another language, whose frames are known already. Without a name it is no throw, only a cause. */
export class DescribedError extends Error {
  readonly thrown: Thrown

  constructor(name: string, message: string, stack = '', at?: Place) {
    super(message)
    this.name = name
    this.thrown = { message: [name, message].filter(Boolean).join(': '), stack, at }
  }
}

const OWN_FOLDER = dirname(dirname(fileURLToPath(import.meta.url)))

function placeOf(frame: string): Place | undefined {
  const [, location = '', line, column] =
    /^\s+at (?:[^(]* \((?=.*\)$)|async )?(.+):(\d+):(\d+)\)?$/.exec(frame) ?? []
  const file = location.startsWith('file://') ? fileURLToPath(location) : location
  const isUsers = isAbsolute(file) && !/[\\/]node_modules[\\/]/.test(file) && !isWithin(OWN_FOLDER, file)
  return isUsers ? { file, line: Number(line), column: Number(column) } : undefined
}

/** Call it in the worker, where Vitest maps a stack to the source. */
export function describeThrown(error: unknown): Thrown {
  if (error instanceof DescribedError) return error.thrown
  if (!isObject(error) || typeof error.message !== 'string')
    return { message: typeof error === 'string' ? error : inspect(error), stack: '' }
  const frames = String(error.stack ?? '')
    .split('\n')
    .filter(placeOf)
  // A failed fetch says why only in its cause.
  const cause = isObject(error.cause) ? String(error.cause.message ?? '') : ''
  return {
    message: `${error.name ?? 'Error'}: ${error.message}${error.message.includes(cause) ? '' : ` (${cause})`}`,
    stack: frames.map((frame) => frame.trim()).join('\n'),
    at: placeOf(frames[0] ?? ''),
  }
}
