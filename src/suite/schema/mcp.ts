import * as v from 'valibot'
import { filledText, text } from '../../checks/fields.js'

const server = v.strictObject({
  name: filledText,
  mode: v.picklist(['real', 'mocked']),
  transport: v.optional(v.picklist(['stdio', 'http'])),
  command: v.optional(filledText),
  args: v.optional(v.array(text)),
  endpoint: v.optional(filledText),
  config_ref: v.optional(filledText),
})

export const mcpSchema = v.strictObject({ servers: v.optional(v.array(server)) })

export type McpYaml = v.InferOutput<typeof mcpSchema>
export type McpServerYaml = v.InferOutput<typeof server>
