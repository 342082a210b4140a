import * as v from 'valibot'
import { finalReply } from '../../model/recording.js'
import { isObject, type Json, type JsonObject } from '../../system/json.js'
import { decode, onlyFencedBlock } from '../../system/text.js'
import { checkMapping, filledText, json, text, workspacePath } from '../fields.js'
import { readSchemaFile, schemaFaults } from '../json-schema.js'
import { parseShallowJson } from '../json-values.js'
import { defineMatcher, type Observation } from '../matcher.js'
import type { Subject } from '../subject.js'
import { observeWhere, type Where, where } from '../value-test.js'
import { observeFile } from './files.js'

type Wanted = {
  schema?: string | JsonObject
  where?: Where
}

const wantedEntries = {
  schema: v.optional(v.union([filledText, v.record(text, json)])),
  where: v.optional(where),
}

const file = { key: 'schema', kind: 'schema' } as const

async function observeJson(
  data: Json | undefined,
  name: string,
  { schema, where: paths }: Wanted,
  subject: Subject,
): Promise<Observation[]> {
  const isJson: Observation = { holds: data !== undefined, path: [], claim: [name, 'be JSON'] }
  if (data === undefined || !(schema || paths)) return [isJson]
  const tested = observeWhere(data, name, paths ?? {}, subject)
  if (!schema) return tested
  const faults = await schemaFaults(data, typeof schema === 'string' ? readSchemaFile(schema) : schema)
  const seen = subject.brief(faults.join(' '))
  return [{ holds: faults.length === 0, path: ['schema'], claim: [name, 'fit the schema'], seen }, ...tested]
}

export const outputJson = defineMatcher<true | Wanted>(
  v.union([v.literal(true), checkMapping(wantedEntries)]),
  (wanted, subject) => {
    const reply = finalReply(subject.recording)
    const whole = parseShallowJson(reply.trim())
    const data = whole === undefined ? parseShallowJson(onlyFencedBlock(reply) ?? '') : whole
    return observeJson(data, 'the reply', isObject(wanted) ? wanted : {}, subject)
  },
  { file },
)

export const fileJson = defineMatcher(
  checkMapping({ path: workspacePath, ...wantedEntries }),
  (wanted, subject) =>
    observeFile(subject, wanted.path, 'be JSON', (bytes) =>
      observeJson(parseShallowJson(decode(bytes)), wanted.path, wanted, subject),
    ),
  { file, workspace: 'files' },
)
