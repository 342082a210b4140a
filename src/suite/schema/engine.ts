import * as v from 'valibot'
import { optional } from 'valibot'
import { FORMATS, type FormatName } from '../../agent/decoders/formats.js'
import {
  atLeast,
  filledText,
  flag,
  json,
  text,
  textMap,
  validJsonPath,
  words,
  workspacePath,
} from '../../checks/fields.js'

/** Such a limit is one among several, and 0 leaves it unset. */
export const seconds = atLeast(0, v.number())

const command = { command: words, args: optional(v.array(text)) }

const local = v.strictObject({
  ...command,
  cwd: optional(text),
  input_file: optional(text),
  output_file: optional(text),
})

const selector = v.union([validJsonPath, v.strictObject({ event: words, path: optional(validJsonPath) })])

const response = v.strictObject({
  reply: selector,
  session_id: optional(v.union([validJsonPath, v.strictObject({ header: words })])),
  tool_calls: optional(selector),
  retrieved: optional(selector),
  input_tokens: optional(validJsonPath),
  output_tokens: optional(validJsonPath),
  error: optional(validJsonPath),
  done: optional(selector),
})

const http = v.strictObject({
  url: words,
  method: optional(v.pipe(text, v.regex(/^[Pp][Oo][Ss][Tt]$/, 'can only be POST'))),
  headers: optional(textMap),
  request_body: optional(json),
  files: optional(v.array(v.strictObject({ path: workspacePath, required: optional(flag) }))),
  response: optional(response),
})

const module = v.strictObject({ path: words, export: optional(words), traces: optional(flag) })

const acp = v.strictObject({ ...command, skills_folder: optional(workspacePath) })

const service = v.strictObject({ ...command, ready_url: words, timeout_seconds: optional(seconds) })

const custom = v.strictObject({
  transport: v.picklist(['local', 'http', 'module', 'acp']),
  conversation_mode: optional(v.picklist(['batch', 'stateful'])),
  response_format: optional(
    v.picklist(['session_result', 'text', ...(Object.keys(FORMATS) as FormatName[])]),
  ),
  timeout_seconds: optional(seconds),
  env: optional(textMap),
  kwargs: optional(textMap),
  local: optional(local),
  http: optional(http),
  module: optional(module),
  acp: optional(acp),
  service: optional(service),
})

const dollars = atLeast(0, v.number())

const model = v.strictObject({
  provider: optional(text),
  name: optional(text),
  base_url: optional(text),
  params: optional(json),
  price: optional(v.strictObject({ input: dollars, output: dollars })),
})

export const engineSchema = v.strictObject({
  name: optional(filledText),
  version: optional(text),
  model: optional(model),
  kwargs: optional(textMap),
  custom: optional(custom),
  entry: optional(json),
})

/** The file of `--engine-config` and `--judge-engine-config`. It may be a whole eval.yaml. */
export const engineFileSchema = v.object({ engine: engineSchema })

export type EngineYaml = v.InferOutput<typeof engineSchema>
export type CustomYaml = v.InferOutput<typeof custom>
export type LocalYaml = v.InferOutput<typeof local>
export type HttpYaml = v.InferOutput<typeof http>

export type ModuleYaml = v.InferOutput<typeof module>
export type AcpYaml = v.InferOutput<typeof acp>
export type ServiceYaml = v.InferOutput<typeof service>
