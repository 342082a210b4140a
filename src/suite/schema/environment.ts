import * as v from 'valibot'
import { optional } from 'valibot'
import { flag, json, text, textMap, words } from '../../checks/fields.js'
import { ENVIRONMENT_TYPES } from '../../options/options.js'

export const environmentSchema = v.strictObject({
  type: optional(v.picklist(ENVIRONMENT_TYPES)),
  agent_home: optional(v.picklist(['user', 'temporary'])),
  env: optional(textMap),
  setup_steps: optional(v.array(v.strictObject({ run: words }))),
  image: optional(text),
  workspace_mount: optional(text),
  entrypoint: optional(v.array(text)),
  kwargs: optional(json),
  metadata: optional(json),
  network_policy: optional(json),
  allowed_egress: optional(v.array(text)),
  sandbox_template: optional(text),
  use_server_proxy: optional(flag),
  ready_timeout_seconds: optional(v.number()),
  sandbox_timeout_seconds: optional(v.number()),
  cleanup_sessions: optional(flag),
})

export type EnvironmentYaml = v.InferOutput<typeof environmentSchema>
