// JSON Schema, by a library that loads on first use.
import { readFileSync } from 'node:fs'
import type { SchemaDraft } from '@cfworker/json-schema'
import { parse } from 'yaml'
import { isObject, type Json, type JsonObject } from '../system/json.js'
import { decode } from '../system/text.js'

export function readSchemaFile(file: string): JsonObject {
  const text = decode(readFileSync(file))
  const schema: unknown = /\.ya?ml$/i.test(file) ? parse(text) : JSON.parse(text)
  if (isObject(schema)) return schema as JsonObject
  throw new Error('a schema is a JSON object')
}

function draftOf({ $schema }: JsonObject): SchemaDraft {
  const named = String($schema)
  if (named.includes('draft-04')) return '4'
  if (/draft-0[67]/.test(named)) return '7'
  return named.includes('2019-09') ? '2019-09' : '2020-12'
}

/** Why the data does not fit, a sentence for each cause. */
export async function schemaFaults(data: Json, schema: JsonObject): Promise<string[]> {
  const { Validator } = await import('@cfworker/json-schema')
  // The library writes into the schema that it is given.
  const { errors } = new Validator(structuredClone(schema), draftOf(schema)).validate(data)
  // A fault is also reported by each keyword round it, which says nothing new.
  const causes = errors.filter(
    ({ keyword }) => !['properties', 'items', 'prefixItems', '$ref', 'allOf'].includes(keyword),
  )
  return causes.map(({ instanceLocation, error }) => `At ${instanceLocation}: ${error}`)
}
