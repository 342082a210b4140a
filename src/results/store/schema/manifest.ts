// run.json: what a run set out to do.
import * as v from 'valibot'
import { REPORT_FORMATS } from '../../../options/options.js'
import { caseMarks, positiveWhole, problem, runMarks, variant } from './parts.js'

const plannedCase = v.object({
  id: v.string(),
  folder: v.pipe(v.string(), v.regex(/^(?!\.\.?$)[^/\\]+$/)),
  /** A skipped or broken case has one record, whatever the suite's variants and trials. */
  variants: v.pipe(v.array(variant), v.nonEmpty()),
  trials: positiveWhole,
  min_pass_rate: v.number(),
  ...caseMarks,
})

export const manifestSchema = v.object({
  format_version: v.number(),
  skill_name: v.string(),
  /** The path is relative to the project root. With `project` and `label`, it identifies the suite. */
  eval_file: v.string(),
  project: v.string(),
  engine_name: v.string(),
  model_name: v.string(),
  start_time: v.string(),
  ...runMarks,
  formats: v.array(v.picklist(REPORT_FORMATS)),
  warnings: v.array(problem),
  cases: v.array(plannedCase),
  /** The ids of the suite's other cases, when the run is of a selection. */
  unselected: v.optional(v.array(v.string())),
})
