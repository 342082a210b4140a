import { lstatSync } from 'node:fs'
import { join } from 'node:path'
import type { FileChange } from '../checks/subject.js'
import { findInside, streamInside } from '../system/confine.js'
import { ExecutionError, errorCode } from '../system/errors.js'
import type { Evidence } from '../system/evidence.js'
import { LIMITS } from '../system/limits.js'
import { count, quote } from '../system/text.js'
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

/** What a tool left behind is not what anyone wants to look at. */
const BY_PRODUCTS = /(^|\/)(node_modules|__pycache__|\.venv|\.pytest_cache)\//

/** The files that the agent added or changed, as far as the limits on artifacts allow. */
function changedFiles(attempt: Attempt, changes: FileChange[]): string[] {
  const paths = changes
    .filter(({ kind, path }) => kind !== 'deleted' && !BY_PRODUCTS.test(path))
    .map(({ path }) => path)
  let [room, left] = [LIMITS.inlineArtifactsBytes, LIMITS.changedFilesKept as number]
  const kept = paths.filter((path) => {
    const size = lstatSync(join(attempt.workspace, path), { throwIfNoEntry: false })?.size ?? 0
    if (left === 0 || size > Math.min(room, LIMITS.inlineArtifactBytes)) return false
    ;[room, left] = [room - size, left - 1]
    return true
  })
  if (kept.length < paths.length)
    attempt.warn({
      message: `of the agent's files, ${count(paths.length - kept.length, 'file')} did not fit in the limits on artifacts`,
    })
  return kept
}

/** Archives the workspace files that `collect_artifacts` matches and those among `changes`, under their own paths. */
export async function collectArtifacts(
  attempt: Attempt,
  globs: string[],
  changes: FileChange[],
  into: Evidence,
  signal: AbortSignal,
): Promise<string[]> {
  const saved: string[] = []
  const matched = globs.length > 0 ? await findInside(attempt.workspace, globs) : []
  for (const path of new Set([...matched, ...changedFiles(attempt, changes)])) {
    const folders = path.split('/')
    const name = folders.pop() as string
    const folder = folders.reduce((parent, child) => parent.subfolder(child), into)
    const stored = await archiveFile(attempt, path, folder, name, signal)
    if (stored) saved.push(stored)
  }
  return saved
}
