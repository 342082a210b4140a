// The files that a case's user sends with a message. They are copied into the workspace, where any engine finds them.
import { existsSync, readFileSync, statSync } from 'node:fs'
import { basename, join, posix } from 'node:path'
import { lookup } from 'mrmime'
import { mediaKindOf } from '../../model/message.js'
import { isFolder } from '../../system/files.js'
import { formatBytes, LIMITS } from '../../system/limits.js'
import { isUtf8Text, NOT_UTF8 } from '../../system/text.js'
import type { LoadContext } from '../context.js'
import { requirePath } from '../paths.js'
import type { Value } from '../yaml/value.js'
import { filesToCopy } from './context.js'
import type { CaseAttachment, CaseContext } from './types.js'

const FOLDER = 'attachments'

/** The extension decides for media. Any other file is text if it reads as text, since `.ts` is also a kind of video. */
export function mediaTypeOf(name: string, content: Buffer): string {
  const named = lookup(name)
  const kind = named && mediaKindOf(named)
  if (named && kind) return named
  return isUtf8Text(content) ? 'text/plain' : (named ?? 'application/octet-stream')
}

/** Loads the attachments of one case, and gathers the copies that put them into its workspace. */
export class AttachmentLoader {
  readonly copies: NonNullable<CaseContext['copies']> = []

  constructor(private readonly context: LoadContext) {}

  #load(item: Value<string>): CaseAttachment[] {
    const refuse = (why: string): [] => {
      this.context.diagnostics.error(item.at, `${item.field}: ${item.value} ${why}`)
      return []
    }
    const { value: source, at } = requirePath(this.context, item, 'file')
    if (!existsSync(source) || !statSync(source).isFile()) return []
    if (statSync(source).size > LIMITS.inlineArtifactBytes)
      return refuse(`is over the limit of ${formatBytes(LIMITS.inlineArtifactBytes)}`)
    const name = basename(source)
    const content = readFileSync(source)
    const media_type = mediaTypeOf(name, content)
    if (mediaKindOf(media_type) === 'text' && !isUtf8Text(content)) return refuse(NOT_UTF8)
    const isTaken = this.copies.some(({ path }) => path === `${FOLDER}/${name}`)
    const path = isTaken ? `${FOLDER}/${this.copies.length + 1}/${name}` : `${FOLDER}/${name}`
    this.copies.push({ path, source, at })
    return [{ name, media_type, path, at }]
  }

  load(list: Value<string[]> | undefined): CaseAttachment[] | undefined {
    return list?.items().flatMap((item) => this.#load(item))
  }
}

/** Reads an attachment from the suite, since the agent may have changed the workspace's copy. */
export function readAttachment(
  { files, copies = [], fixture }: CaseContext,
  { path }: CaseAttachment,
): Buffer {
  const isIt = (file: { path: string }): boolean => posix.normalize(file.path) === path
  const written = files.findLast(isIt)
  if (written) return Buffer.from(written.content)
  return readFileSync(copies.findLast(isIt)?.source ?? join(String(fixture?.value), path))
}

/** A model API cannot open a workspace, so the files that a case puts there go with its first message. */
export function workspaceAsAttachments(
  { diagnostics }: LoadContext,
  { fixture, copies = [], files }: CaseContext,
): CaseAttachment[] {
  const inFixture =
    fixture && isFolder(fixture.value)
      ? filesToCopy({ path: '', source: fixture.value }).map((file) => ({ ...file, at: fixture.at }))
      : []
  const copied = [...inFixture, ...copies].flatMap(({ path, source, at }) => {
    const stats = statSync(source, { throwIfNoEntry: false })
    if (!stats?.isFile()) return []
    if (stats.size <= LIMITS.inlineArtifactBytes) return { path, at, content: readFileSync(source) }
    diagnostics.error(
      at,
      `${path} is over the limit of ${formatBytes(LIMITS.inlineArtifactBytes)} for a message`,
    )
    return []
  })
  const written = files.map((file) => ({ ...file, content: Buffer.from(file.content) }))
  const byPath = new Map([...copied, ...written].map((file) => [posix.normalize(file.path), file]))
  return [...byPath].map(([path, { content, at }]) => {
    const media_type = mediaTypeOf(path, content)
    if (mediaKindOf(media_type) === 'text' && !isUtf8Text(content))
      diagnostics.error(at, `${path} ${NOT_UTF8}`)
    return { name: path, media_type, path, at }
  })
}
