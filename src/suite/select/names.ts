// What a file's name says of it, before the file is read.
import { basename } from 'node:path'

export function isOwnEvalFile(file: string): boolean {
  return /(^|\.)eval\.ya?ml$/.test(basename(file))
}

export function isEvalFileName(file: string): boolean {
  return isOwnEvalFile(file) || basename(file) === 'evals.json'
}

/** Whether its name alone says that a file which stands for a suite is in another tool's format. */
export function isImportedByName(file: string): boolean {
  return !/\.ya?ml$/.test(file) || basename(file) === 'case.yaml'
}

/** A name such as `evals.json` or `trigger-queries.json` says what the file is for. */
export function isNamedLikeEvals(file: string): boolean {
  return /(^|[-_.])(evals?|triggers?)[-_.]/i.test(basename(file))
}
