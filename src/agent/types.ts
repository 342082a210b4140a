// The seam between evalcase and anything that answers: an agent, a model judge or a simulated user.
import type { ModelRequest, Spend } from '../model/event.js'
import type { Message } from '../model/message.js'
import type { TranscriptEntry } from '../model/recording.js'
import type { Connection } from '../suite/engine/types.js'
import type { TimeLimit } from '../system/deadline.js'
import type { Excerpt, ExecutionError } from '../system/errors.js'
import type { JsonObject } from '../system/json.js'
import type { Attempt } from '../workspace/attempt.js'
import type { Pace } from './pace.js'

/** Whom a session plays: the agent under test, a judge or the simulated user. */
export type Role = 'agent' | 'judge' | 'user'

export interface DeclaredFile {
  name: string
  content_type?: string
  path?: string
  url?: string
  content?: string
  content_base64?: string
}

export interface DeclaredArtifacts {
  workspace_diff?: string
  logs?: string
  generated_files?: string[]
  files?: DeclaredFile[]
}

export interface SessionResult extends Spend {
  exit_code: number
  /** It is absent only when the agent failed before it had one. */
  reply?: string
  /** The engine stated no reply, so `reply` is the transcript's last assistant message. */
  replyIsInferred?: boolean
  /** It is empty when the engine reports none. */
  transcript: TranscriptEntry[]
  /** A tool ran that the transcript has no call of, so it cannot show that another did not. */
  omitsCalls?: boolean
  /** The tokens and the cost are those of only a part of the work. */
  omitsTokens?: boolean
  /** The marks of the reasoning that was taken out of the text. */
  reasoningMarks?: string[]
  session_id?: string
  duration_ms?: number
  turns?: number
  /** The requests that the tokens were spent on, each of which has its own price. */
  requests?: ModelRequest[]
  /** The texts that the agent looked up, if it says. */
  retrieved?: string[]
  /** The model that answered, where the engine says. */
  model?: string
  artifacts?: DeclaredArtifacts
  /** Why the reply cannot be used. It is returned and not thrown, since its tokens were spent. */
  fault?: ExecutionError
  /** `fault` broke the call off, and the rest is what had come by then. */
  interrupted?: boolean
  /** What goes into session-result.json: the engine's own answer. */
  archive: Record<string, unknown>
  /** The standard error of its process. */
  stderr?: string
  /** What to show if the exit code turns out to be an error. */
  excerpts: Excerpt[]
}

export interface Call {
  /** The user's new messages: one, or in batch mode all of the case's. */
  messages: Message[]
  /** The conversation before them: the case's `input.history`, then the earlier turns. */
  history?: Message[]
  /** The case's `vars`. */
  vars?: JsonObject
  /** The JSON Schema that the reply should fit. Only a model API can be held to it. */
  answerSchema?: JsonObject
  /** Whether the transcript so far settles the case. An engine that sees it grow may then return early. */
  stopWhen?(entries: TranscriptEntry[]): boolean
  /** Aborts on a timeout or a cancel. Throw its reason then, with whatever output had arrived as excerpts. */
  signal: AbortSignal
  /** The whole seconds that the call has, when there is a limit. */
  timeoutSeconds?: number
}

export interface Session {
  /** In a stateful session, each call continues the one before it. */
  send(call: Call): Promise<SessionResult>
  close(): Promise<void>
}

export interface Engine {
  /** Where skills go, relative to the workspace. It is empty for the workspace root. */
  skillDir: string
  stateful: boolean
  /** A judge that cannot read the workspace gets its material in the prompt. */
  seesWorkspace: boolean
  /** It can learn neither the workspace's path nor its files, so it needs none. */
  ignoresWorkspace?: boolean
  /** It decides which prices apply, and `Engines` sets it. */
  connection?: Connection
  /** The limit of one call. */
  timeLimit?: TimeLimit
  /** An endpoint of the team's own has one, so that its rate limit is waited out. */
  pace?: Pace
  /** The port of the server that evalcase started for it, once it is ready. */
  servicePort?(): number | undefined
  /** It is awaited before each attempt, and before its deadline starts. Throws when the engine cannot be used. */
  ready(): Promise<void>
  open(attempt: Attempt, role?: Role): Promise<Session>
  /** It is called once, after the suite's last attempt. */
  close(): Promise<void>
}
