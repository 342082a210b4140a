// engine.custom.acp, as it is written and as it is loaded.
import * as v from 'valibot'
import { text, words, workspacePath } from '../../checks/fields.js'
import type { Template } from '../template/parse.js'

export const acpSchema = v.strictObject({
  command: words,
  args: v.optional(v.array(text)),
  skills_folder: v.optional(workspacePath),
})

export type AcpYaml = v.InferOutput<typeof acpSchema>

export interface AcpTransport {
  kind: 'acp'
  command: Template
  args: Template[]
  skillsFolder: string
}
