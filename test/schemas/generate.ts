// The JSON Schemas for editors. The valibot schemas describe values once they are read, so each shape is widened to
// the ways that the YAML reader lets it be written.
import { toJsonSchema } from '@valibot/to-json-schema'
import { caseSchema } from '../../src/suite/schema/case.js'
import { expectSchema, judgeSchema, ruleSchema } from '../../src/suite/schema/checks.js'
import { engineSchema } from '../../src/suite/schema/engine.js'
import { mcpSchema } from '../../src/suite/schema/mcp.js'
import { skillSchema } from '../../src/suite/schema/skill.js'
import { suiteSchema } from '../../src/suite/schema/suite.js'
import { mapValues } from '../../src/system/json.js'
import { describe } from './descriptions.js'

export const SHARED = {
  engine: engineSchema,
  expect: expectSchema,
  judge: judgeSchema,
  mcp: mcpSchema,
  rule: ruleSchema,
  skill: skillSchema,
}
/** Keys that many suites have at the top. The loader warns of them, and an editor need not. */
const COMMON_EXTRAS = '^(metadata|version|interface|shape)$'
const FLAG_WORDS = ['true', 'false', 'yes', 'no', 'on', 'off']
/** A dataset's `{{column}}`, which may stand for a number or a flag. */
const COLUMN = '\\{\\{.+\\}\\}'
const FLAG_PATTERN = `^(${COLUMN}|${FLAG_WORDS.join('|').replace(/\w/g, (letter) => `[${letter}${letter.toUpperCase()}]`)})$`
const SCALARS = ['string', 'number', 'boolean', 'null']
const EMPTY = { type: ['null', 'object'], maxProperties: 0 }

/** An empty key is an absent one. */
function orEmpty(schema) {
  return { anyOf: [schema, { $ref: '#/definitions/empty' }] }
}

/** One string is a list of one. */
function orOne(list) {
  return { anyOf: [list, { allOf: [{ type: ['string', 'number', 'boolean'] }, list.items] }] }
}

function widenMapping({ properties, required = [], holdsChecks, additionalProperties, ...rest }, path) {
  const widenEntry = (entry, key) => {
    const schema = widen(entry, [...path, key])
    const needed = holdsChecks || required.includes(key)
    return { description: describe([...path, key]), ...(needed ? schema : orEmpty(schema)) }
  }
  const isTop = additionalProperties === undefined
  return {
    ...rest,
    properties: mapValues(properties, widenEntry),
    patternProperties: { '^(x-|<<$)': true, ...(isTop && { [COMMON_EXTRAS]: true }) },
    additionalProperties: Boolean(additionalProperties),
    ...(required.length > 0 && { if: { required: ['<<'] }, else: { required } }),
  }
}

/** In a union, a schema of any value takes only a scalar. */
function widenOption(option, path) {
  return Object.keys(option).length > 0 ? widen(option, path) : { type: SCALARS }
}

function widen(schema, path) {
  if (schema.$ref) return { $ref: schema.$ref.replace('$defs', 'definitions') }
  if (schema.anyOf) return { anyOf: schema.anyOf.map((option) => widenOption(option, path)) }
  if (schema.enum) return schema
  if (schema.properties) return widenMapping(schema, path)
  switch (schema.type) {
    case 'string':
      return { ...schema, type: SCALARS }
    case 'boolean':
      return { type: ['boolean', 'string'], pattern: FLAG_PATTERN }
    case 'number':
    case 'integer':
      return { anyOf: [schema, { $ref: '#/definitions/numberText' }] }
    case 'object':
      return { type: 'object', additionalProperties: widen(schema.additionalProperties, path) }
    case 'array': {
      const list = { ...schema, items: widen(schema.items, path) }
      return schema.items.$ref || schema.items.properties ? list : orOne(list)
    }
    default:
      return schema
  }
}

function generate(title, schema, name, definitions) {
  const config = { definitions, ignoreActions: ['check', 'raw_check'] }
  const { $schema, $defs, ...root } = toJsonSchema(schema, config)
  const shared = mapValues($defs, (definition, key) => widen(definition, [key]))
  return {
    $schema,
    title,
    ...widen(root, [name]),
    definitions: {
      ...shared,
      empty: EMPTY,
      numberText: { type: 'string', pattern: `^(${COLUMN}|-?\\d+(\\.\\d+)?)$` },
    },
  }
}

export const SCHEMAS = {
  eval: generate('evalcase suite', suiteSchema, 'suite', { ...SHARED, case: caseSchema }),
  case: generate('evalcase case', caseSchema, 'case', SHARED),
}
