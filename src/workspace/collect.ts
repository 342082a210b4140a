import { findInside, streamInside } from '../system/confine.js'
import { ExecutionError, errorCode } from '../system/errors.js'
import type { Evidence } from '../system/evidence.js'
import { quote } from '../system/text.js'
import type { Attempt } from './attempt.js'

/** Archives one workspace file. One that is missing, unreadable or outside is left out with a warning. */
export async function archiveFile(
  attempt: Attempt,
  path: string,
  into: Evidence,
  name: string,
  signal?: AbortSignal,
): Promise<string | undefined> {
  let source: AsyncIterable<Buffer>
  try {
    source = streamInside(attempt.workspace, path)
  } catch (error) {
    const fault = errorCode(error) === 'ENOENT' ? 'does not exist' : `cannot be read (${errorCode(error)})`
    const why = error instanceof ExecutionError ? error.message : `${quote(path)} ${fault}`
    return void attempt.warn({ message: `an artifact is left out: ${why}` })
  }
  return into.addStream(name, source, signal)
}

/** Archives the workspace files that `collect_artifacts` matches, under their own paths. */
export async function collectArtifacts(
  attempt: Attempt,
  globs: string[],
  into: Evidence,
  signal: AbortSignal,
): Promise<string[]> {
  const saved: string[] = []
  for (const path of globs.length > 0 ? await findInside(attempt.workspace, globs) : []) {
    const folders = path.split('/')
    const name = folders.pop() as string
    const folder = folders.reduce((parent, child) => parent.subfolder(child), into)
    const stored = await archiveFile(attempt, path, folder, name, signal)
    if (stored) saved.push(stored)
  }
  return saved
}
