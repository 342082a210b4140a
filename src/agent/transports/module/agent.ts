// What a module agent gets and gives. These types are public, so they import nothing.

/** A case whose `input.history` has system or tool messages needs a wider type, such as OpenAI's own. */
type TextMessage = { role: 'user'; content: string } | { role: 'assistant'; content: string }

export interface AgentInput<
  Vars = Record<string, unknown>,
  State = Record<string, unknown>,
  Message = TextMessage,
> {
  /** This turn's message. */
  prompt: string
  /** The whole conversation so far, which ends with `prompt`. */
  messages: Message[]
  /** The files sent with this turn's message. Each path is absolute. */
  attachments: { name: string; media_type: string; path: string }[]
  /** The case's `vars`. */
  vars: Vars
  /** The engine's `kwargs`. */
  kwargs: Record<string, string>
  /** It is empty at the start of each attempt, and is kept over its turns. */
  state: Partial<State>
  /** Aborts at the time limit, and when the run is cancelled. */
  signal: AbortSignal
  /** New for each attempt and the same over its turns, so that it can name a thread. */
  conversation_id: string
  case_id: string
  variant: 'with_skill' | 'without_skill'
  /** The attempt's temporary folder. It is not the working directory. */
  workspace: string
  model?: string
  /** The one that the turn before returned. */
  session_id?: string
  max_turns: number
  timeout_seconds?: number
}

/** A SessionResult. */
export interface AgentResult {
  final_message?: string | undefined
  exit_code?: number | undefined
  transcript?: readonly unknown[] | undefined
  session_id?: string | undefined
  input_tokens?: number | undefined
  output_tokens?: number | undefined
  cost_usd?: number | undefined
  turns?: number | undefined
  duration_ms?: number | undefined
  artifacts?: object | undefined
  /** The texts that the agent looked up, for the judge and for checks. An object counts as its JSON. */
  retrieved?: readonly (string | object)[] | undefined
  /** Anything but null, false or empty makes the case ERROR. */
  error?: unknown
}

/** These are the results of the AI SDK and Mastra, @openai/agents, LangGraph and the Claude Agent SDK. */
type LibraryResult =
  | { steps: unknown }
  | { newItems: unknown }
  | { messages: readonly unknown[] }
  | AsyncIterable<{ type: string }>
  | readonly { type: string }[]

type Returned = string | AgentResult | LibraryResult

/** The function that `transport: module` calls once a turn. */
export type Agent<Vars = Record<string, unknown>, State = Record<string, unknown>, Message = TextMessage> = (
  input: AgentInput<Vars, State, Message>,
) => Returned | PromiseLike<Returned>
