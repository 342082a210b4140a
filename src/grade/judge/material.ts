// What a model judge is shown of an attempt, and what it cannot be shown.
import { lstatSync, readFileSync, realpathSync } from 'node:fs'
import { basename, join } from 'node:path'
import { transcriptOf } from '../../model/message.js'
import {
  answeredTurns,
  finalReply,
  type Recording,
  retrievedIn,
  type TranscriptEntry,
  type Turn,
} from '../../model/recording.js'
import { mediaTypeOf, readAttachment } from '../../suite/case/attachments.js'
import type { Case } from '../../suite/case/types.js'
import { isModelApi, mapsRetrieved } from '../../suite/engine/reach.js'
import { type Modes, modesOf } from '../../suite/grading/needs.js'
import type { ModelJudge } from '../../suite/grading/types.js'
import { readInside, statInside } from '../../system/confine.js'
import { LIMITS } from '../../system/limits.js'
import { count, decode, quote } from '../../system/text.js'
import { contentOf, isBulk } from '../../workspace/changes/snapshot.js'
import type { Grading } from '../types.js'

type Mode = Modes['transcript']

export interface Material {
  title: string
  /** The name that it has as a file. */
  name: string
  /** Secrets are already masked in it. */
  content: Buffer
  mode: Exclude<Mode, 'omit'>
  /** It is set when the content is not text. */
  mediaType?: string
}

export interface Materials {
  /** The user's messages, which a judge always gets whole. */
  task: string
  pieces: Material[]
  /** What the attempt had that is in none of the pieces, although the suite did not ask to leave it out. */
  unseen: string[]
}

interface AgentFile {
  root: string
  path: string
  /** It is absent for what is not a regular file. */
  size?: number
  inWorkspace: boolean
}

const DECLARED_DIFF = 'workspace.diff'

const jsonLines = (entries: TranscriptEntry[]): string[] => entries.map((entry) => JSON.stringify(entry))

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

/** Drops the closing entries that only repeat the reply, and the opening one that only repeats the task. */
function withoutRepeats(
  entries: TranscriptEntry[],
  recording: Recording,
  hasReply: boolean,
): TranscriptEntry[] {
  const reply = finalReply(recording)
  const isReply = ({ role, content = '' }: TranscriptEntry): boolean =>
    hasReply && role === 'assistant' && reply.includes(content)
  const start = entries[0]?.role === 'user' && entries[0].content === taskOf(recording) ? 1 : 0
  return entries.slice(start, entries.findLastIndex((entry) => !isReply(entry)) + 1)
}

function lastTurns(entries: TranscriptEntry[], most: number | undefined): string {
  const numbers = [...new Set(entries.map(({ turn }) => turn))]
  const dropped = new Set(most ? numbers.slice(0, -most) : [])
  const lines = jsonLines(entries.filter(({ turn }) => !dropped.has(turn)))
  if (dropped.size > 0) lines.unshift(`[${count(dropped.size, 'earlier turn')} left out]`)
  return lines.join('\n')
}

function firstLines(text: string, most: number | undefined): string {
  const lines = text.replace(/\n$/, '').split('\n')
  if (!most || lines.length <= most) return text
  return [...lines.slice(0, most), `[${count(lines.length - most, 'more line')} left out]`].join('\n')
}

/** The raw stream of a CLI or an ACP agent is stored with the artifacts, but it is our record and no file of the agent's. */
function declaredFiles({ declared: { root, paths }, attempt }: Grading): AgentFile[] {
  const { engine } = attempt.suite
  const hasStream = engine.kind !== 'custom' || engine.transport.kind === 'acp'
  return paths
    .filter((path) => !hasStream || basename(path) !== 'stream.jsonl')
    .map((path) => agentFile(root, path, false))
    .filter(({ size }) => size !== undefined)
}

function agentFile(root: string, path: string, inWorkspace: boolean): AgentFile {
  const stats = lstatSync(join(root, path), { throwIfNoEntry: false })
  return { root, path, inWorkspace, size: stats?.isFile() ? stats.size : undefined }
}

function sentFiles(
  { turns, context }: Case,
  { turns: taken }: Recording,
): { name: string; content: Buffer }[] {
  const sent = turns.slice(
    0,
    taken.flatMap((turn) => (turn.response === undefined ? [] : turn.messages)).length,
  )
  return sent
    .flatMap(({ attachments = [] }) => attachments)
    .map((file) => ({ name: file.name, content: readAttachment(context, file) }))
}

class Gatherer {
  readonly pieces: Material[] = []
  readonly unseen: string[] = []
  readonly #modes: Modes
  /** The mode of the material that has no key of its own in `context`. */
  readonly #otherMode: 'include' | 'truncate'

  constructor(
    private readonly judge: ModelJudge,
    private readonly grading: Grading,
    private readonly seesWorkspace: boolean,
  ) {
    this.#modes = modesOf(judge.context)
    this.#otherMode = judge.context.profile === 'minimal' ? 'truncate' : 'include'
  }

  #addText(title: string, name: string, mode: Mode, text: string): void {
    const content = Buffer.from(this.grading.attempt.masker.text(text))
    if (mode !== 'omit') this.pieces.push({ title, name, mode, content })
  }

  #addFile(title: string, name: string, bytes: Buffer): void {
    const mediaType = mediaTypeOf(name, bytes)
    const isText = !bytes.includes(0) && !/^(image\/(?!svg)|application\/pdf)/.test(mediaType)
    const content = this.grading.attempt.masker.bytes(bytes)
    this.pieces.push({
      title,
      name: basename(name),
      mode: this.seesWorkspace ? 'file_ref' : this.#otherMode,
      content,
      mediaType: isText ? undefined : mediaType,
    })
  }

  addInput(): void {
    const { evalCase, recording } = this.grading
    const history = jsonLines(transcriptOf(evalCase.history)).join('\n')
    const title =
      "The conversation before the task, which the test's author gave and which is not the agent's work"
    if (history) this.#addText(title, 'history.jsonl', this.#otherMode, history)
    for (const { name, content } of sentFiles(evalCase, recording))
      this.#addFile(`The file ${quote(name)}, which the user sent`, name, content)
  }

  addConversation(): void {
    const { recording, attempt } = this.grading
    const { final_message, transcript } = this.#modes
    this.#addText("The agent's final reply", 'final-message.txt', final_message, finalReply(recording))
    if (transcript === 'omit') return
    const hasReply = final_message === 'include' || final_message === 'file_ref'
    const entries = withoutRepeats(recording.turns.flatMap(entriesOf), recording, hasReply)
    const lines = lastTurns(entries, this.judge.context.limits?.transcript_max_turns)
    const title = `The transcript${hasReply ? ' up to the final reply' : ''}, one JSON entry a line`
    const hidesCalls =
      !isModelApi(attempt.suite.engine) && answeredTurns(recording).some((turn) => !turn.tools_reported)
    if (lines || !hidesCalls) this.#addText(title, 'transcript.jsonl', transcript, lines)
    if (hidesCalls) this.unseen.push('the tool calls that the agent did not report')
  }

  addSources(): void {
    const sources = retrievedIn(this.grading.recording)?.map((text, index) => `[source ${index + 1}] ${text}`)
    if (sources)
      this.#addText(
        'The sources that the agent retrieved',
        'retrieved.txt',
        this.#otherMode,
        sources.join('\n\n') || '(it retrieved none)',
      )
    else if (mapsRetrieved(this.grading.attempt.suite.engine))
      this.unseen.push('the sources that the agent retrieved, which were not found in its answer')
  }

  /** Returns the file's line in the list of files, with its text if the suite asks for that. */
  #addAgentFile({ root, path, size, inWorkspace }: AgentFile): string {
    const name = inWorkspace ? path : basename(path)
    if (size === undefined) return `${quote(name)} (not a regular file)`
    const line = `${quote(name)} (${count(size, 'byte')})`
    const withText = this.#modes.generated_files === 'include'
    const isAtHand = inWorkspace && this.seesWorkspace
    if (isAtHand && !withText) return line
    const content = contentOf(realpathSync(root), path)
    const isText = content && !content.includes(0) && !/\.pdf$/i.test(name)
    if (isText && withText) return `==> ${line}\n${decode(content)}\n`
    // The text of a workspace file is in the diff.
    if (isAtHand || (isText && inWorkspace)) return line
    if (content && (!isText || this.seesWorkspace))
      this.#addFile(`The file ${quote(name)}, which the agent made`, name, content)
    else this.unseen.push(`the content of ${quote(name)}`)
    return line
  }

  async addChanges(): Promise<void> {
    const { attempt, changes } = this.grading
    const { workspace_diff, generated_files } = this.#modes
    if (workspace_diff === 'omit' && generated_files === 'omit') return
    const { diff, files } = await changes()
    const declared = declaredFiles(this.grading)
    const isDiff = ({ path }: AgentFile): boolean => basename(path) === DECLARED_DIFF
    const declaredDiffs = declared
      .filter(isDiff)
      .map(({ root, path }) => readFileSync(join(root, path), 'utf8'))
    // It is masked before it is cut, which could split a secret.
    const masked = attempt.masker.text(diff || declaredDiffs.join('\n'))
    const shown = firstLines(masked, this.judge.context.limits?.workspace_diff_max_lines)
    this.#addText('What the agent changed in the workspace', DECLARED_DIFF, workspace_diff, shown)
    if (generated_files === 'omit') return
    const written = files
      .filter(({ path, kind }) => kind !== 'deleted' && !isBulk(path))
      .map(({ path }) => agentFile(attempt.workspace, path, true))
    const isCopy = ({ path, size }: AgentFile): boolean =>
      written.some((file) => file.size === size && basename(file.path) === basename(path))
    const lines = [...written, ...declared.filter((file) => !isDiff(file) && !isCopy(file))].map((file) =>
      this.#addAgentFile(file),
    )
    if (lines.length > 0)
      this.#addText('Files that the agent wrote', 'generated-files.txt', 'include', lines.join('\n'))
  }

  addNamedFiles(): void {
    const { workspace } = this.grading.attempt
    const { files = [], attachments = [] } = this.judge.context
    for (const path of files) {
      const title = `The file ${quote(path)}, as the agent left it`
      if (!statInside(workspace, path)?.isFile())
        this.#addText(title, basename(path), 'include', '(There is no such file.)')
      else this.#addFile(title, path, readInside(workspace, path, LIMITS.inlineArtifactBytes))
    }
    for (const { path, label } of attachments)
      this.#addFile(`Attachment from the test's author: ${label || basename(path)}`, path, readFileSync(path))
  }
}

export async function gatherMaterials(
  judge: ModelJudge,
  grading: Grading,
  seesWorkspace: boolean,
): Promise<Materials> {
  const gatherer = new Gatherer(judge, grading, seesWorkspace)
  gatherer.addInput()
  gatherer.addConversation()
  gatherer.addSources()
  await gatherer.addChanges()
  gatherer.addNamedFiles()
  const task = grading.attempt.masker.text(taskOf(grading.recording))
  return { task, pieces: gatherer.pieces, unseen: [...gatherer.unseen, ...(judge.withheld ?? [])] }
}
