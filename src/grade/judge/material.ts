// What a model judge is shown of an attempt, masked and within its limits.
import { existsSync, lstatSync, readFileSync, realpathSync } from 'node:fs'
import { basename, join } from 'node:path'
import {
  answeredTurns,
  finalReply,
  type Recording,
  type TranscriptEntry,
  type Turn,
} from '../../model/recording.js'
import { type Modes, modesOf } from '../../suite/grading/modes.js'
import type { ModelJudge } from '../../suite/grading/types.js'
import { readInside } from '../../system/confine.js'
import { LIMITS } from '../../system/limits.js'
import { count, decode, quote } from '../../system/text.js'
import { isBulk } from '../../workspace/changes/snapshot.js'
import type { Grading } from '../types.js'

export interface Material {
  title: string
  /** The name that it has as a file. */
  name: string
  /** Masked. */
  content: Buffer
  binary: boolean
  mode: Exclude<Modes['transcript'], 'omit'>
}

interface GeneratedFile {
  root: string
  path: string
}

const DECLARED_DIFF = 'workspace.diff'

export function asText(content: Buffer): string {
  return content.includes(0) ? `(binary data, ${count(content.length, 'byte')})` : decode(content)
}

function taskOf(recording: Recording): string {
  const messages = answeredTurns(recording).flatMap((turn) => turn.messages)
  if (messages.length === 1) return messages.join('')
  return messages.map((message, index) => `Message ${index + 1}: ${message}`).join('\n\n')
}

/** An engine may report only its tool calls, and the judge needs each turn's reply too. */
function entriesOf({ transcript, response, turn_number }: Turn): TranscriptEntry[] {
  const entries = transcript.map((entry) => ({ ...entry, turn: entry.turn ?? turn_number }))
  if (!response || entries.some(({ role }) => role === 'assistant')) return entries
  return [...entries, { role: 'assistant', content: response, turn: entries.at(-1)?.turn ?? turn_number }]
}

function transcriptOf({ turns }: Recording, mostTurns: number | undefined): string {
  const entries = turns.flatMap(entriesOf)
  const numbers = [...new Set(entries.map(({ turn }) => turn))]
  const dropped = new Set(mostTurns ? numbers.slice(0, -mostTurns) : [])
  const lines = entries.filter(({ turn }) => !dropped.has(turn)).map((entry) => JSON.stringify(entry))
  if (dropped.size > 0) lines.unshift(`[${count(dropped.size, 'earlier turn')} left out]`)
  return lines.join('\n')
}

function firstLines(text: string, most: number | undefined): string {
  const lines = text.replace(/\n$/, '').split('\n')
  if (!most || lines.length <= most) return text
  return [...lines.slice(0, most), `[${count(lines.length - most, 'more line')} left out]`].join('\n')
}

/** The artifacts that the agent declared, which are all there is of a remote agent's work. */
function declaredFiles({ declared: { root, paths } }: Grading): GeneratedFile[] {
  return paths.filter((path) => existsSync(join(root, path))).map((path) => ({ root, path }))
}

function declaredDiff(declared: GeneratedFile[]): string {
  const reported = declared.filter(({ path }) => basename(path) === DECLARED_DIFF)
  return reported.map(({ root, path }) => readFileSync(join(root, path), 'utf8')).join('\n')
}

function describeFile({ root, path }: GeneratedFile, withContent: boolean): string {
  const stats = lstatSync(join(root, path), { throwIfNoEntry: false })
  if (!stats?.isFile()) return `${quote(path)} (not a regular file)`
  const heading = `${quote(path)} (${count(stats.size, 'byte')})`
  if (!withContent || stats.size > LIMITS.inlineArtifactBytes) return heading
  return `==> ${heading}\n${asText(readInside(realpathSync(root), path, LIMITS.inlineArtifactBytes))}\n`
}

export async function gatherMaterial(
  { context }: ModelJudge,
  grading: Grading,
): Promise<{ task: string; materials: Material[] }> {
  const { attempt, recording } = grading
  const { limits = {}, attachments = [] } = context
  const modes = modesOf(context)
  const materials: Material[] = []
  const add = (title: string, name: string, mode: Modes['transcript'], read: () => string | Buffer): void => {
    if (mode === 'omit') return
    const raw = read()
    const isText = typeof raw === 'string'
    const content = isText ? Buffer.from(attempt.masker.text(raw)) : attempt.masker.bytes(raw)
    materials.push({ title, name, mode, content, binary: !isText && raw.includes(0) })
  }

  add("The agent's final reply", 'final-message.txt', modes.final_message, () => finalReply(recording))
  add('The transcript, one JSON entry a line', 'transcript.jsonl', modes.transcript, () =>
    transcriptOf(recording, limits.transcript_max_turns),
  )
  if (modes.workspace_diff !== 'omit' || modes.generated_files !== 'omit') {
    const changes = await grading.changes()
    const declared = declaredFiles(grading)
    // Masked before it is cut, which could split a secret.
    add('What the agent changed in the workspace', DECLARED_DIFF, modes.workspace_diff, () =>
      firstLines(
        attempt.masker.text(changes.diff || declaredDiff(declared)),
        limits.workspace_diff_max_lines,
      ),
    )
    const written = changes.files.filter(({ path, kind }) => kind !== 'deleted' && !isBulk(path))
    const files = [...written.map(({ path }) => ({ root: attempt.workspace, path })), ...declared]
    const mode = modes.generated_files === 'omit' ? 'omit' : 'include'
    add('Files that the agent wrote', 'generated-files.txt', mode, () =>
      files.map((file) => describeFile(file, modes.generated_files === 'include')).join('\n'),
    )
  }
  for (const [index, { path, label }] of attachments.entries()) {
    const name = `attachment-${index + 1}-${basename(path)}`
    add(`Attachment from the test's author: ${label || basename(path)}`, name, 'file_ref', () =>
      readFileSync(path),
    )
  }
  return { task: attempt.masker.text(taskOf(recording)), materials }
}
