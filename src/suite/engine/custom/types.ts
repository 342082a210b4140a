import type { FormatName } from '../../../agent/decoders/formats.js'
import type { Paths } from '../../../agent/decoders/paths.js'
import type { TimeLimit } from '../../../system/deadline.js'
import type { Place } from '../../../system/place.js'
import type { BodyTemplate, Template, Upload } from '../../template/parse.js'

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

export interface HttpTransport {
  kind: 'http'
  url: Template
  headers: Record<string, Template>
  body: BodyTemplate
  files: Upload[]
  response?: Paths & { at: Place }
}

export interface ModuleTransport {
  kind: 'module'
  /** The path is absolute. */
  path: string
  export: string
  /** Tool calls and tokens are also read from the function's OpenTelemetry spans. */
  traces?: boolean
  at: Place
}

export interface AcpTransport extends CommandTemplate {
  kind: 'acp'
  skillsFolder: string
}

export type Transport = LocalTransport | HttpTransport | ModuleTransport | AcpTransport

export type ResponseFormat = 'session_result' | 'text' | FormatName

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
