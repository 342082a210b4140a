// A SessionResult, the format of evalcase's own contract. It comes from an agent, so nothing in it is trusted.
import * as v from 'valibot'
import type { Event } from '../model/event.js'
import { lastAssistantMessage } from '../model/recording.js'
import { sum } from '../system/collections.js'
import { endOf } from '../system/errors.js'
import { asText, isObject, nestsDeeperThan, parseExactJson } from '../system/json.js'
import { LIMITS, overLimit } from '../system/limits.js'
import { shorten } from '../system/text.js'
import { details, errors, errorText, gap, isSet } from './decoders/events.js'
import { decodeMessages, holdsCalls, messageSchema } from './decoders/messages.js'
import { entriesOf, type FoldOptions, fold } from './fold.js'
import { afterReasoning } from './reasoning.js'
import type { DeclaredArtifacts, DeclaredFile, SessionResult } from './types.js'

interface Output {
  text: string
  source: string
  processExitCode: number
  stderr?: string
}

const SOURCES = ['path', 'url', 'content', 'content_base64'] as const

function absentIfNull<T>(schema: v.GenericSchema<unknown, T>): v.GenericSchema<unknown, T | undefined> {
  return v.optional(
    v.pipe(
      v.nullish(schema),
      v.transform((value) => value ?? undefined),
    ),
  )
}

const text = absentIfNull(v.string())
const amount = absentIfNull(
  v.pipe(v.number(), v.finite('must be finite'), v.minValue(0, 'must not be negative')),
)

/** Some encoders write every field, so an empty one is absent. A file with only an empty `content` is an empty file. */
function hasOneSource(file: DeclaredFile): boolean {
  const filled = SOURCES.filter((key) => file[key]).length
  return filled === 1 || (filled === 0 && (file.content ?? file.content_base64) === '')
}

const declaredFile = v.pipe(
  v.object({
    name: v.pipe(v.string(), v.nonEmpty('must not be empty')),
    content_type: text,
    path: text,
    url: text,
    content: text,
    content_base64: absentIfNull(
      v.pipe(
        v.string(),
        v.check((given) => !/[^\w+/=\r\n-]|=[\r\n]*[^=\r\n]/.test(given), 'is not base64'),
      ),
    ),
  }),
  v.check((file) => hasOneSource(file), `needs exactly one of ${SOURCES.join(', ')}`),
)

const resultSchema = v.object({
  exit_code: v.pipe(v.number(), v.integer('must be a whole number')),
  final_message: text,
  session_id: text,
  engine: text,
  model: text,
  stderr: text,
  duration_ms: amount,
  turns: amount,
  input_tokens: amount,
  output_tokens: amount,
  cost_usd: amount,
  retrieved: absentIfNull(v.array(v.pipe(v.any(), v.transform(asText)))),
  transcript: absentIfNull(v.array(messageSchema)),
  artifacts: absentIfNull(
    v.pipe(
      v.custom(isObject, 'must be an object'),
      v.object({
        workspace_diff: text,
        logs: text,
        generated_files: absentIfNull(v.array(v.string())),
        files: absentIfNull(v.array(declaredFile)),
      }),
    ),
  ),
})

function kindOf(value: unknown): string {
  if (value === null || Array.isArray(value)) return value ? 'a list' : 'null'
  return { string: 'text', object: 'an object' }[typeof value as string] ?? `a ${typeof value}`
}

function describeIssue(issue: v.BaseIssue<unknown>): string {
  const field = v.getDotPath(issue)?.replace(/\.(\d+)/g, '[$1]')
  if (issue.input === undefined) return `the result has no ${field}`
  if (!issue.message.startsWith('Invalid type')) return `${field} in the result ${issue.message}`
  const expected = { string: 'text', number: 'a number', Array: 'a list', Object: 'an object' }[
    issue.expected as string
  ]
  const found = issue.type === 'picklist' ? issue.received : kindOf(issue.input)
  return `${field} in the result must be ${expected ?? `one of ${issue.expected}`}, but is ${found}`
}

function adviceOn(payload: string, data: unknown, source: string): string {
  if (data !== undefined) return `It is ${kindOf(data)}: return {"exit_code": 0, "final_message": "..."}`
  if (!payload.includes('{')) return 'For a plain reply, set response_format: text'
  if (/^\s*\{\s*'/.test(payload)) return 'JSON needs double quotes: in Python, use json.dumps'
  const advice = 'It must be valid JSON with nothing before or after it'
  return source === 'response' ? advice : `${advice}: logs go to stderr`
}

function parseObject({ text: payload, source }: Output): Record<string, unknown> {
  if (!payload.trim()) throw new Error(`the result is empty: there is nothing in the ${source}`)
  if (nestsDeeperThan(payload, LIMITS.resultDepth)) {
    throw new Error(`the result is nested over the limit of ${LIMITS.resultDepth} levels`)
  }
  const data = parseExactJson(payload)
  if (isObject(data)) return data
  throw new Error(`the ${source} is not exactly one JSON object. ${adviceOn(payload, data, source)}`)
}

function checkInlineSizes({ files = [], logs = '', workspace_diff = '' }: DeclaredArtifacts): void {
  const sizes = [
    ...[logs, workspace_diff].map((content) => Buffer.byteLength(content)),
    ...files.map(
      (file) =>
        Buffer.byteLength(file.content ?? '') + Buffer.byteLength(file.content_base64 ?? '', 'base64'),
    ),
  ]
  if (sizes.some((size) => size > LIMITS.inlineArtifactBytes)) {
    throw new Error(overLimit('an inline artifact', LIMITS.inlineArtifactBytes))
  }
  if (sum(sizes) > LIMITS.inlineArtifactsBytes) {
    throw new Error(overLimit('the sum of the inline artifacts', LIMITS.inlineArtifactsBytes))
  }
}

/** Inline files are stored by themselves, and masking could not see into base64. */
function withoutInlineFiles(
  data: Record<string, unknown>,
  artifacts?: DeclaredArtifacts,
): Record<string, unknown> {
  const files = artifacts?.files?.map(({ content: _text, content_base64: _bytes, ...file }) => file)
  return files ? { ...data, artifacts: { ...artifacts, files } } : data
}

/** `amend` adds to the events what the transport learned in another way. Throws when the result cannot be read. */
export function readSessionResult(
  given: Output,
  options: FoldOptions,
  amend = (events: Event[]): Event[] => events,
): SessionResult {
  const data = parseObject(given)
  const failure =
    isSet(data.error) &&
    `the agent reported an error: ${shorten(errorText(data.error) ?? String(data.error), 2000)}`
  const { success, issues, output } = v.safeParse(resultSchema, data, { abortEarly: true })
  if (!success) throw new Error(failure || describeIssue(issues[0]))
  const {
    final_message,
    session_id,
    model,
    turns,
    retrieved,
    input_tokens,
    output_tokens,
    cost_usd,
    artifacts,
  } = output
  if (artifacts) checkInlineSizes(artifacts)

  const events = decodeMessages(output.transcript ?? [])
  const spoken = lastAssistantMessage(entriesOf(events))
  const reply = final_message || (spoken ?? final_message)
  const exit_code = output.exit_code || given.processExitCode
  if (reply === undefined && exit_code === 0 && !failure) {
    const keys = Object.keys(data).join(', ')
    throw new Error(
      `the result has no reply: neither final_message nor an assistant message. Its keys are ${keys}`,
    )
  }
  const [beside] = Object.entries(data).find(holdsCalls) ?? []
  if (beside && !events.some(({ type }) => type === 'tool_call'))
    events.push(
      gap(`the result has ${beside} but no tool_call in its transcript, so rules see no call`, 'calls'),
    )
  if (final_message && spoken && afterReasoning(final_message).trim() !== afterReasoning(spoken).trim()) {
    const message =
      "final_message differs from the transcript's last assistant message: final_message is graded"
    events.push({ type: 'warning', message })
  }
  const ending: Event[] = [
    { type: 'usage', of: 'turn', used: { input_tokens, output_tokens, cost_usd } },
    details({ session_id, model, steps: turns, retrieved }),
    ...errors(failure),
    { type: 'end', reply: reply ?? '' },
  ]
  // A transcript of the agent's own stays as it is, since it may hold earlier turns.
  const messages = output.transcript?.length ? undefined : options.messages
  const result = fold(amend([...events, ...ending]), { ...options, messages })
  const { stderr } = output
  const files = [...(artifacts?.files ?? []), ...(result.artifacts?.files ?? [])]
  return {
    ...result,
    exit_code,
    replyIsInferred: !final_message,
    duration_ms: output.duration_ms,
    artifacts: files.length > 0 ? { ...artifacts, files } : artifacts,
    archive: withoutInlineFiles(data, artifacts),
    excerpts: [
      ...(stderr && stderr !== given.stderr ? [endOf('stderr in the result', stderr)] : []),
      ...result.excerpts,
    ],
  }
}
