// Archives the artifacts that a result declares.
import { win32 } from 'node:path'
import { unescape as decodeUrl } from 'node:querystring'
import { localPath } from '../environment/paths.js'
import type { EngineConfig } from '../suite/engine/types.js'
import { KWARG_PREFIX, renderKnown } from '../suite/template/parse.js'
import { type AddressKind, addressesOf, isWithinReach, kindOfAddress } from '../system/addresses.js'
import { startDeadline, unlessAborted, within } from '../system/deadline.js'
import { ExecutionError, messageOf } from '../system/errors.js'
import type { Evidence } from '../system/evidence.js'
import { isSuccess, parseUrl, sendHttp } from '../system/http.js'
import { LIMITS } from '../system/limits.js'
import { quote } from '../system/text.js'
import type { Attempt } from '../workspace/attempt.js'
import { archiveFile } from '../workspace/collect.js'
import type { DeclaredArtifacts, DeclaredFile } from './types.js'

const DOWNLOAD_LIMIT = { seconds: LIMITS.downloadSeconds, key: 'the limit of a download' }

/** An endpoint is where its URL leads. Any other agent is on this machine. */
async function placeOf(engine: EngineConfig): Promise<AddressKind[]> {
  if (engine.kind !== 'custom' || engine.transport.kind !== 'http' || engine.service) return ['loopback']
  const kwargs = Object.entries(engine.kwargs).map(([name, value]) => [
    KWARG_PREFIX + name,
    renderKnown(value),
  ])
  const known = Object.fromEntries(kwargs)
  // A host that only an attempt can fill in is not found, and so counts as a public one.
  const url = engine.transport.url.parts.map((part) =>
    typeof part === 'string' ? part : (known[part.name] ?? '.invalid'),
  )
  return (await addressesOf(url.join('')).catch(() => [])).map(kindOfAddress)
}

/** Throws unless the agent could reach each of the addresses itself, or it could have private services read for it. */
export async function checkedAddresses(url: string, engine: EngineConfig): Promise<string[]> {
  parseUrl(url)
  const [addresses, places] = await Promise.all([addressesOf(url), placeOf(engine)])
  for (const address of addresses) {
    const kind = kindOfAddress(address)
    if (['public' as const, ...places].some((place) => isWithinReach(kind, place))) continue
    const why = kind === 'link-local' ? 'which is never fetched' : 'and the agent is not there'
    throw new ExecutionError(`${address} is a ${kind} address, ${why}`)
  }
  return addresses
}

async function download(attempt: Attempt, url: string, cancel: AbortSignal): Promise<Buffer> {
  // The request would leave from this machine, past the environment's limits.
  if (attempt.environment.isolated)
    throw new ExecutionError('an isolated agent must give its path or content')
  if ([url, decodeUrl(url)].some((text) => attempt.masker.finds(text)))
    throw new ExecutionError('its URL holds a secret')
  const response = await within(startDeadline(DOWNLOAD_LIMIT), cancel, async (signal) => {
    const { engine, hostEnv: env } = attempt.suite
    const addresses = await unlessAborted(checkedAddresses(url, engine), signal)
    return sendHttp({ method: 'GET', url, addresses, signal, maxBytes: LIMITS.downloadBytes, env })
  })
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
