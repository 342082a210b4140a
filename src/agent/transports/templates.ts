// The values of the built-in template variables, and rendering with them.

import { randomUUID } from 'node:crypto'
import { dirname, join, relative } from 'node:path'
import type { Attachment } from '../../model/message.js'
import type { Connection, CustomEngineConfig } from '../../suite/engine/types.js'
import {
  type BodyTemplate,
  KWARG_PREFIX,
  STATE_PREFIX,
  STRUCTURED_VARIABLES,
  type Template,
  VAR_PREFIX,
} from '../../suite/template/parse.js'
import type { Suite } from '../../suite/types.js'
import { ExecutionError } from '../../system/errors.js'
import { type Json, type JsonObject, mapValues } from '../../system/json.js'
import { SHORTEST_SECRET } from '../../system/mask.js'
import type { Attempt } from '../../workspace/attempt.js'
import { base64Of, chatMessage, uiMessages } from '../messages.js'
import type { Call } from '../types.js'

export type Values = Record<string, Json | undefined>

/** The variables that hold a case's or an agent's own text, which must not change the structure of a URL. */
const FREE_TEXT =
  /^(prompt|case_id|session_id|(vars|state)\..*|(messages|session_input|kwargs|history|ui_messages|attachments|vars)(_json)?)$/

const prefixOf = (name: string): string | undefined =>
  [VAR_PREFIX, STATE_PREFIX].find((prefix) => name.startsWith(prefix))

function encodeForUrl(name: string, text: string): string {
  return FREE_TEXT.test(name) ? encodeURIComponent(text.toWellFormed()).replaceAll('%2F', '/') : text
}

export function defaultFiles(workspace: string): { input_file: string; output_file: string } {
  return {
    input_file: join(workspace, 'inputs', 'messages.json'),
    output_file: join(workspace, 'outputs', 'session-result.json'),
  }
}

export function modelLabel({ provider, model }: Connection): string {
  return [provider, model].filter(Boolean).join('/')
}

/** What is known before any case runs. */
export function suiteValues({ connection }: CustomEngineConfig, suite: Suite, servicePort?: number): Values {
  return {
    model: modelLabel(connection),
    model_provider: connection.provider,
    model_name: connection.model,
    api_key: connection.apiKey,
    skill_dir: suite.skillRoot,
    eval_dir: dirname(suite.file),
    service_port: servicePort,
  }
}

/** What stays the same over the calls of one session. `workspace` is the path that the agent is to know. */
export function sessionValues(suite: Values, workspace: string): Values {
  return { ...suite, workspace, ...defaultFiles(workspace), conversation_id: randomUUID() }
}

interface CallMode {
  sessionId?: string
  /** A stateful agent has the earlier messages already. A batch agent gets them in `messages`. */
  batch?: boolean
  /** An endpoint cannot open our files, so it gets their content. */
  remote?: boolean
}

export function callValues(
  base: Values,
  attempt: Attempt,
  call: Call,
  { sessionId, batch, remote }: CallMode = {},
): Values {
  const { messages, vars = {}, timeoutSeconds } = call
  const conversation = [...(call.history ?? []), ...messages]
  const withoutFiles = conversation.map(({ attachments, ...message }) => message)
  const describe = ({ path, ...file }: Attachment): JsonObject =>
    remote
      ? { ...file, content_base64: base64Of({ ...file, path }) }
      : { ...file, path: join(String(base.workspace), relative(attempt.workspace, path)) }
  const attachments = messages.flatMap((message) => message.attachments ?? []).map(describe)
  const input = {
    case_id: attempt.caseId,
    variant: attempt.variant,
    workspace: base.workspace,
    model: base.model,
    session_id: sessionId,
    messages: batch ? withoutFiles : withoutFiles.slice(-messages.length),
    attachments: attachments.length > 0 && !remote ? attachments : undefined,
    max_turns: attempt.maxTurns,
    timeout_seconds: timeoutSeconds,
  }
  return {
    ...base,
    ...input,
    timeout_seconds: timeoutSeconds ?? 0,
    prompt: messages.length === 1 ? messages[0]?.content : '',
    session_input: Object.fromEntries(Object.entries(input).filter(([, value]) => value)) as JsonObject,
    history: remote ? (conversation.map(chatMessage) as unknown as Json) : withoutFiles,
    ui_messages: uiMessages(remote ? conversation : withoutFiles, String(base.conversation_id)),
    attachments,
    vars,
    state: attempt.functions.state,
  }
}

export class Renderer {
  constructor(
    private readonly config: CustomEngineConfig,
    readonly values: Values,
  ) {}

  with(values: Values): Renderer {
    return new Renderer(this.config, { ...this.values, ...values })
  }

  #value(name: string): Json | undefined {
    const { kwargs } = this.config
    if (name === 'kwargs') return this.entries(kwargs)
    if (name.startsWith(KWARG_PREFIX)) {
      const key = name.slice(KWARG_PREFIX.length)
      return Object.hasOwn(kwargs, key) ? this.text(kwargs[key] as Template) : undefined
    }
    const prefix = prefixOf(name)
    if (prefix) {
      const mapping = (this.values[prefix.slice(0, -1)] ?? {}) as JsonObject
      const key = name.slice(prefix.length)
      return Object.hasOwn(mapping, key) ? mapping[key] : undefined
    }
    return name.endsWith('_json')
      ? JSON.stringify(this.#value(name.slice(0, -'_json'.length)))
      : this.values[name]
  }

  text({ parts, field, at }: Template, encode = (_name: string, text: string): string => text): string {
    const texts = parts.map((part) => {
      if (typeof part === 'string') return part
      const found = this.#value(part.name)
      if (found === undefined && part.fallback === undefined && part.name.startsWith(STATE_PREFIX))
        throw new ExecutionError(
          `${field} uses \${${part.name}}, which before_each did not set to plain data`,
          { kind: 'permanent', at },
        )
      const value = found ?? ''
      const text = typeof value === 'object' ? JSON.stringify(value) : String(value)
      if (text || part.whenUnset === undefined) return encode(part.name, text) || (part.fallback ?? '')
      throw new ExecutionError(`${field} needs \${${part.name}}: ${part.whenUnset || 'it is empty'}`, {
        kind: 'permanent',
        at,
      })
    })
    return texts.join('')
  }

  /** Renders a command, an argument, a path or a URL, none of which may hold the key. */
  visible(template: Template): string {
    const text = this.text(template)
    const key = this.config.connection.apiKey ?? ''
    const spellings = [key, encodeURIComponent(key.toWellFormed()), JSON.stringify(key).slice(1, -1)]
    if (key.length < SHORTEST_SECRET || !spellings.some((spelling) => text.includes(spelling))) return text
    const message = `${template.field} holds the API key once it is filled in: pass the key in engine.custom.env or a header`
    throw new ExecutionError(message, { kind: 'permanent', at: template.at })
  }

  url(template: Template): string {
    this.visible(template)
    return this.text(template, encodeForUrl)
  }

  entries(templates: Record<string, Template>): Record<string, string> {
    return mapValues(templates, (template) => this.text(template))
  }

  #body(template: BodyTemplate): Json {
    if ('literal' in template) return template.literal
    if ('list' in template) return template.list.map((item) => this.#body(item))
    if ('mapping' in template) return mapValues(template.mapping, (item) => this.#body(item))
    const name = soleVariable(template.text) ?? ''
    const keepsType = prefixOf(name) || STRUCTURED_VARIABLES.some((each) => each === name)
    const whole = keepsType ? this.#value(name) : undefined
    return whole === undefined || whole === '' ? this.text(template.text) : whole
  }

  /** A request body as JSON text. One that is only a `_json` variable is that already. */
  json(template: BodyTemplate): string {
    const isJsonText = 'text' in template && /^\w+_json$/.test(soleVariable(template.text) ?? '')
    return isJsonText ? this.text(template.text) : JSON.stringify(this.#body(template))
  }
}

function soleVariable({ parts: [first, ...more] }: Template): string | undefined {
  return typeof first === 'object' && more.length === 0 ? first.name : undefined
}
