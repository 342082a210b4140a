import * as v from 'valibot'
import { filledText, workspacePath } from '../../checks/fields.js'

export const skillSchema = v.strictObject({
  source: v.optional(v.picklist(['local_path', 'plugin'])),
  path: filledText,
  target: v.optional(workspacePath),
  include: v.optional(v.array(filledText)),
  exclude: v.optional(v.array(filledText)),
})

export type SkillYaml = v.InferOutput<typeof skillSchema>
