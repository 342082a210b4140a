import type { TimeLimit } from '../../../system/deadline.js'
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
}

export interface Service extends CommandTemplate {
  readyUrl: Template
  timeLimit: TimeLimit
}

/** What `engine.custom` says. */
export interface CustomAgent {
  kind: 'custom'
  stateful: boolean
  transport: LocalTransport | HttpTransport
  responseFormat: 'session_result' | 'text'
  timeLimit?: TimeLimit
  env: Record<string, Template>
  kwargs: Record<string, Template>
  service?: Service
}
