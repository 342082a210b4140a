// Archives the artifacts that a result declares.
import { win32 } from 'node:path'
import { unescape as decodeUrl } from 'node:querystring'
import { localPath } from '../environment/paths.js'
import { startDeadline, within } from '../system/deadline.js'
import { ExecutionError, messageOf } from '../system/errors.js'
import type { Evidence } from '../system/evidence.js'
import { isSuccess, sendHttp } from '../system/http.js'
import { LIMITS } from '../system/limits.js'
import { quote } from '../system/text.js'
import type { Attempt } from '../workspace/attempt.js'
import { archiveFile } from '../workspace/collect.js'
import type { DeclaredArtifacts, DeclaredFile } from './types.js'

const DOWNLOAD_LIMIT = { seconds: LIMITS.downloadSeconds, key: 'the limit of a download' }

async function download(attempt: Attempt, url: string, cancel: AbortSignal): Promise<Buffer> {
  // The request would leave from this machine, past the environment's limits.
  if (attempt.environment.isolated)
    throw new ExecutionError('an isolated agent must give its path or content')
  if ([url, decodeUrl(url)].some((text) => attempt.masker.finds(text)))
    throw new ExecutionError('its URL holds a secret')
  const response = await within(startDeadline(DOWNLOAD_LIMIT), cancel, (signal) =>
    sendHttp({ method: 'GET', url, signal, maxBytes: LIMITS.downloadBytes, env: attempt.suite.hostEnv }),
  )
  if (isSuccess(response)) return response.body
  throw new ExecutionError(
    `HTTP ${response.status}${response.headers.location ? ', and redirects are not followed' : ''}`,
  )
}

async function archiveDeclared(
  attempt: Attempt,
  file: DeclaredFile,
  into: Evidence,
  signal: AbortSignal,
): Promise<string | undefined> {
  // Masked first, since a secret may have a slash in it.
  const name = win32.basename(attempt.masker.text(file.name))
  if (file.path) return archiveFile(attempt, localPath(attempt, file.path), into, name, signal)
  if (!file.url)
    return into.add(
      name,
      file.content_base64 ? Buffer.from(file.content_base64, 'base64') : (file.content ?? ''),
    )
  const content = await download(attempt, file.url, signal).catch((error: unknown) => {
    signal.throwIfAborted()
    attempt.warn({ message: `the artifact ${quote(name)} was not downloaded: ${messageOf(error)}` })
  })
  return content ? into.add(name, content) : undefined
}

/** Returns the paths of the stored files, from the attempt's folder. */
export async function archiveArtifacts(
  attempt: Attempt,
  { workspace_diff, logs, generated_files = [], files = [] }: DeclaredArtifacts,
  into: Evidence,
  signal: AbortSignal,
): Promise<string[]> {
  const declared: DeclaredFile[] = [
    ...files,
    ...generated_files.map((path) => ({ name: path, path })),
    ...(workspace_diff ? [{ name: 'workspace.diff', content: workspace_diff }] : []),
    ...(logs ? [{ name: 'logs.txt', content: logs }] : []),
  ]
  const stored: string[] = []
  for (const file of declared) {
    signal.throwIfAborted()
    const path = await archiveDeclared(attempt, file, into, signal)
    if (path) stored.push(path)
  }
  return stored
}
