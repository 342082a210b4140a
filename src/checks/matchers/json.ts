import * as v from 'valibot'
import { Unknown } from '../../model/outcome.js'
import { finalReply } from '../../model/recording.js'
import { isObject, type Json, type JsonObject, parseExactJson, parseShallowJson } from '../../system/json.js'
import { onlyFencedBlock } from '../../system/text.js'
import { checkMapping, filledText, flag, json, text, workspacePath } from '../fields.js'
import { readSchemaFile, schemaFaults } from '../json-schema.js'
import { defineMatcher, type Observation } from '../matcher.js'
import type { Subject } from '../subject.js'
import { observeWhere, questionOf, type Where, where } from '../where.js'
import { observeFile } from './files.js'

type Wanted = {
  schema?: string | JsonObject
  where?: Where
  literal?: boolean
}

const wantedEntries = {
  schema: v.optional(v.union([filledText, v.record(text, json)])),
  where: v.optional(where),
  literal: v.optional(flag),
}

const file = { key: 'schema', kind: 'schema' } as const

/** A validator compares doubles, so it would take two long ids that differ at the end for the same. */
function listsLongInteger(schema: JsonObject): boolean {
  return /"(const|enum)":(\[[^\]]*?(?<=[[,]))?-?\d{17,}/.test(JSON.stringify(schema))
}

async function observeSchema(
  data: Json,
  name: string,
  given: string | JsonObject,
  subject: Subject,
): Promise<Observation> {
  const schema = typeof given === 'string' ? readSchemaFile(given) : given
  const faults = await schemaFaults(data, schema)
  const inexact =
    'its const or enum has a number with too many digits to be compared exactly. Test that one under where'
  const holds = faults.length === 0 && (listsLongInteger(schema) ? new Unknown(inexact) : true)
  return { holds, path: ['schema'], claim: [name, 'fit the schema'], seen: subject.brief(faults.join(' ')) }
}

/** `json` is the part of `text` that should be JSON. */
async function observeJson(
  text: string,
  json: string,
  name: string,
  { schema, where: paths, literal }: Wanted,
  subject: Subject,
): Promise<Observation[]> {
  const data = parseShallowJson(json)
  const isJson: Observation = { holds: data !== undefined, path: [], claim: [name, 'be JSON'] }
  if (data === undefined && paths && subject.forbidden && /\{\s*["'\w]/.test(text)) {
    const holds = new Unknown(
      'it has something like JSON in it that does not parse, so its values cannot be read',
    )
    return [{ holds, path: ['where'], claim: [name, 'have the forbidden values'] }]
  }
  if (data === undefined || !(schema || paths)) return [isJson]
  const question = questionOf(name, subject, literal)
  const tested = paths ? observeWhere(parseExactJson(json) as Json, paths, question) : []
  return schema ? [await observeSchema(data, name, schema, subject), ...tested] : tested
}

export const outputJson = defineMatcher<true | Wanted>(
  v.union([v.literal(true), checkMapping(wantedEntries)]),
  (wanted, subject) => {
    const reply = finalReply(subject.recording).trim()
    const json = parseShallowJson(reply) === undefined ? (onlyFencedBlock(reply) ?? '') : reply
    return observeJson(reply, json, 'the reply', isObject(wanted) ? wanted : {}, subject)
  },
  { file },
)

export const fileJson = defineMatcher(
  checkMapping({ path: workspacePath, ...wantedEntries }),
  (wanted, subject) =>
    observeFile(subject, wanted.path, 'be JSON', (text) =>
      observeJson(text, text, wanted.path, wanted, subject),
    ),
  { file, workspace: 'files' },
)
