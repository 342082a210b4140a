// The http transport: one POST a call.

import type { HttpTransport, ResponseFormat } from '../../suite/engine/custom/types.js'
import type { Upload } from '../../suite/template/parse.js'
import { sum } from '../../system/collections.js'
import { confine, findInside, readInside, statInside } from '../../system/confine.js'
import { ExecutionError, failureOf } from '../../system/errors.js'
import {
  ConnectionError,
  type HttpRequest,
  isSuccess,
  type Multipart,
  sendHttp,
  statusError,
} from '../../system/http.js'
import { LIMITS, overLimit } from '../../system/limits.js'
import { relativePath } from '../../system/place.js'
import type { Attempt } from '../../workspace/attempt.js'
import { formatNamed } from '../decoders/formats.js'
import { IncomingResponse, responsePayload } from './incoming.js'
import type { Payload } from './payload.js'
import type { Renderer } from './templates.js'

async function findUploads(
  workspace: string,
  { path, required }: Upload,
  render: Renderer,
): Promise<string[]> {
  try {
    const pattern = render.visible(path)
    confine(workspace, pattern)
    const found = pattern ? await findInside(workspace, [relativePath(workspace, pattern)]) : []
    if (required && found.length === 0) {
      throw new ExecutionError(`no file in the workspace matches ${pattern}, which is required`)
    }
    return found
  } catch (error) {
    throw failureOf('http.files', error, path.at)
  }
}

async function readUploads(
  workspace: string,
  uploads: Upload[],
  render: Renderer,
): Promise<Multipart['files']> {
  const found: string[][] = []
  for (const upload of uploads) found.push(await findUploads(workspace, upload, render))
  const paths = [...new Set(found.flat())].sort()
  const size = sum(paths.map((path) => statInside(workspace, path)?.size))
  if (size > LIMITS.uploadBytes) {
    throw new ExecutionError(overLimit('the upload of http.files', LIMITS.uploadBytes), {
      at: uploads[0]?.path.at,
    })
  }
  return paths.map((name) => ({
    field: 'files',
    name,
    content: readInside(workspace, name, LIMITS.uploadBytes),
  }))
}

async function receive(request: HttpRequest, incoming: IncomingResponse, attempt: Attempt): Promise<Payload> {
  try {
    const signal = AbortSignal.any([request.signal, incoming.lingers])
    const response = await sendHttp({ ...request, signal, onChunk: incoming.add })
    if (!isSuccess(response)) throw statusError('the agent', response)
    return responsePayload(response)
  } catch (error) {
    const { end, lingers } = incoming
    const isCut = error instanceof ConnectionError
    const soFar = isCut || lingers.aborted || request.signal.aborted ? incoming.streamSoFar() : undefined
    if (!soFar) throw error
    const isWhole = lingers.aborted || (isCut && end === 'done')
    if (!isWhole) return { ...soFar, broken: error as ExecutionError }
    if (end === 'finish')
      attempt.warn({ message: 'the stream stays open with no [DONE], and is read only up to its finish' })
    return soFar
  } finally {
    incoming.close()
  }
}

export async function sendOverHttp(
  http: HttpTransport,
  format: ResponseFormat,
  attempt: Attempt,
  render: Renderer,
  signal: AbortSignal,
): Promise<Payload> {
  const url = render.url(http.url)
  const payload = render.json(http.body)
  const request: HttpRequest = {
    method: 'POST',
    url,
    headers: render.entries(http.headers),
    body:
      http.files.length > 0
        ? { fields: { payload }, files: await readUploads(attempt.workspace, http.files, render) }
        : payload,
    signal,
    maxBytes: LIMITS.resultBytes,
    env: attempt.suite.hostEnv,
    followRedirects: true,
  }
  return receive(request, new IncomingResponse(formatNamed(format)?.progressOf), attempt)
}
