// Reads back a file that a run stored, which may have been damaged since, or written by a later version.
import { readFileSync } from 'node:fs'
import * as v from 'valibot'
import { errorCode, messageOf, UsageError } from '../system/errors.js'
import { isObject } from '../system/json.js'
import { decode } from '../system/text.js'
import { FORMAT_VERSION } from './attempt-record.js'

export class StoredFileError extends UsageError {}

const VARIANT = v.picklist(['with_skill', 'without_skill'])
const USAGE = { input_tokens: v.number(), output_tokens: v.number() }
const PROBLEMS = v.array(v.object({ message: v.string() }))
const COUNT = v.pipe(v.number(), v.integer(), v.minValue(1))

/** What the folds and the reports rely on. */
export const SHAPES = {
  attempt: v.object({
    case_id: v.string(),
    title: v.string(),
    variant: VARIANT,
    trial: COUNT,
    status: v.picklist(['PASS', 'FAIL', 'ERROR', 'SKIP']),
    wall_ms: v.number(),
    prompt: v.string(),
    turns: v.array(
      v.object({
        messages: v.array(v.string()),
        response: v.optional(v.string()),
        duration_ms: v.number(),
        captures: v.object({}),
        transcript: v.array(v.object({ role: v.string() })),
        ...USAGE,
      }),
    ),
    usage: v.object(USAGE),
    judge_usage: v.object(USAGE),
    artifacts: v.array(v.string()),
    assertions: v.array(
      v.object({ text: v.string(), passed: v.boolean(), evidence: v.string(), failures: PROBLEMS }),
    ),
    warnings: PROBLEMS,
  }),
  manifest: v.object({
    skill_name: v.string(),
    eval_file: v.string(),
    project: v.string(),
    engine_name: v.string(),
    model_name: v.string(),
    start_time: v.string(),
    formats: v.array(v.string()),
    warnings: PROBLEMS,
    cases: v.array(
      v.object({
        id: v.string(),
        folder: v.pipe(v.string(), v.regex(/^(?!\.\.?$)[^/\\]+$/)),
        variants: v.pipe(v.array(VARIANT), v.nonEmpty()),
        trials: COUNT,
        min_pass_rate: v.number(),
      }),
    ),
  }),
  result: v.object({ complete: v.boolean(), case_results: v.array(v.unknown()) }),
}

/** Undefined when there is no such file. One with no `format_version` passes, since skill-up's have none. */
export function readVersioned(file: string): unknown {
  let data: unknown
  try {
    data = JSON.parse(decode(readFileSync(file)))
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes(errorCode(error) ?? '')) return undefined
    const why = error instanceof SyntaxError ? 'is damaged: it is not valid JSON' : undefined
    throw new StoredFileError(`${file} ${why ?? `cannot be read: ${messageOf(error)}`}`)
  }
  const version = isObject(data) ? data.format_version : undefined
  if (typeof version === 'number' && version > FORMAT_VERSION) {
    throw new StoredFileError(
      `${file} has format_version ${version}, which is newer than the ${FORMAT_VERSION} that this evalcase reads: upgrade evalcase`,
    )
  }
  return data
}

export function readStored<T>(file: string, shape: v.GenericSchema): T | undefined {
  const data = readVersioned(file)
  if (data === undefined) return undefined
  if (!isObject(data) || typeof data.format_version !== 'number')
    throw new StoredFileError(`${file} is damaged: it has no format_version`)
  const [issue] = v.safeParse(shape, data, { abortEarly: true }).issues ?? []
  if (issue) throw new StoredFileError(`${file} is damaged: ${v.getDotPath(issue)} is missing or not valid`)
  return data as T
}
