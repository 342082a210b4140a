import type { TimeLimit } from '../../../system/deadline.js'
import type { Place } from '../../../system/place.js'
import type { BodyTemplate, Template, Upload } from '../../template/parse.js'
import type { AcpTransport } from '../acp-schema.js'

export interface CommandTemplate {
  command: Template
  args: Template[]
}

export interface LocalTransport extends CommandTemplate {
  kind: 'local'
  cwd?: Template
  inputFile?: Template
  outputFile?: Template
  readsOutputFile: boolean
}

/** A JSONPath, which may be only for the events of one name. */
export type Selector = string | { event: string; path?: string }

/** JSONPaths into an endpoint's own answer, or into each event of its stream. */
export interface ResponsePaths {
  reply: Selector
  session_id?: string | { header: string }
  tool_calls?: Selector
  input_tokens?: string
  output_tokens?: string
  error?: string
  done?: Selector
  at: Place
}

export interface HttpTransport {
  kind: 'http'
  url: Template
  headers: Record<string, Template>
  body: BodyTemplate
  files: Upload[]
  response?: ResponsePaths
}

export interface ModuleTransport {
  kind: 'module'
  /** Absolute. */
  path: string
  export: string
  at: Place
}

export type Transport = LocalTransport | HttpTransport | ModuleTransport | AcpTransport

export type ResponseFormat = 'session_result' | 'text' | 'openai_chat' | 'ai_sdk'

export interface Service extends CommandTemplate {
  readyUrl: Template
  timeLimit: TimeLimit
}

/** What `engine.custom` says. */
export interface CustomAgent {
  kind: 'custom'
  stateful: boolean
  transport: Transport
  responseFormat: ResponseFormat
  timeLimit?: TimeLimit
  env: Record<string, Template>
  kwargs: Record<string, Template>
  service?: Service
}
