// The http transport: one POST a call.
import type { HttpTransport } from '../../suite/types.js'
import { findInside, readInside, statInside } from '../../system/confine.js'
import { ExecutionError } from '../../system/errors.js'
import { isSuccess, type Multipart, sendHttp, statusError } from '../../system/http.js'
import { LIMITS, overLimit } from '../../system/limits.js'
import { decode } from '../../system/text.js'
import type { Payload } from './result.js'
import type { Renderer } from './variables.js'

async function readUploads(workspace: string, entries: HttpTransport['files']): Promise<Multipart['files']> {
  const paths = new Set<string>()
  for (const { path, required, at } of entries) {
    const found = await findInside(workspace, [path])
    if (required && found.length === 0) {
      throw new ExecutionError(`http.files: no file in the workspace matches ${path}, which is required`, {
        at,
      })
    }
    for (const each of found) paths.add(each)
  }
  const size = [...paths].reduce((sum, path) => sum + (statInside(workspace, path)?.size ?? 0), 0)
  if (size > LIMITS.uploadBytes) {
    throw new ExecutionError(overLimit('the upload of http.files', LIMITS.uploadBytes), {
      at: entries[0]?.at,
    })
  }
  return [...paths]
    .sort()
    .map((name) => ({ field: 'files', name, content: readInside(workspace, name, LIMITS.uploadBytes) }))
}

export async function sendOverHttp(
  http: HttpTransport,
  workspace: string,
  render: Renderer,
  signal: AbortSignal,
): Promise<Payload> {
  const url = render.url(http.url)
  const payload = render.json(http.body)
  const response = await sendHttp({
    method: 'POST',
    url,
    headers: render.entries(http.headers),
    body:
      http.files.length > 0
        ? { fields: { payload }, files: await readUploads(workspace, http.files) }
        : payload,
    signal,
    maxBytes: LIMITS.resultBytes,
    followRedirects: true,
  })
  if (!isSuccess(response)) throw statusError('the agent', response)
  return { text: decode(response.body), source: 'response', processExitCode: 0 }
}
