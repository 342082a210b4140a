import { isAbsolute, relative, sep } from 'node:path'

/** A position in one of the user's files. Lines and columns count from 1. */
export interface Place {
  file: string
  line: number
  column: number
}

export interface Located<T> {
  value: T
  at: Place
}

/** Something to tell the user, with the line that caused it when there is one. */
export interface Problem {
  message: string
  at?: Place
}

export function relativePath(root: string, file: string): string {
  return (isAbsolute(file) ? relative(root, file) : file).replaceAll(sep, '/')
}

export function relativePlace(root: string, at: Place): Place {
  return { ...at, file: relativePath(root, at.file) }
}

export function formatPlace(at: Place): string {
  return `${at.file}:${at.line}:${at.column}`
}

export function formatProblem(root: string, { message, at }: Problem): string {
  return at ? `${formatPlace(relativePlace(root, at))}: ${message}` : message
}

/** Gives the path from the root when the path is inside it, since a row of `..` helps no reader. */
export function displayPath(root: string, path: string): string {
  const fromRoot = relativePath(root, path)
  return fromRoot.startsWith('../') ? path : fromRoot
}
