// A validator passes over what it does not know, so a slip in a JSON Schema would accept anything.
import { isObject } from '../../system/json.js'
import { nearest } from '../../system/spelling.js'
import { quote } from '../../system/text.js'

const words = (text: string): string[] => text.split(/\s+/)

const HOLD_SCHEMAS = words(`items prefixItems additionalItems unevaluatedItems contains additionalProperties
  unevaluatedProperties propertyNames not if then else allOf anyOf oneOf`)
const NAME_SCHEMAS = words('properties patternProperties dependentSchemas')
const NUMBERS =
  words(`minimum maximum multipleOf minLength maxLength minItems maxItems minContains maxContains
  minProperties maxProperties`)
const ASSERTING = [
  ...HOLD_SCHEMAS,
  ...NAME_SCHEMAS,
  ...NUMBERS,
  ...words(`$ref $recursiveRef type enum const required dependentRequired dependencies exclusiveMinimum
    exclusiveMaximum pattern format uniqueItems`),
]
const DEFINITIONS = ['$defs', 'definitions']
const KNOWN = [
  ...ASSERTING,
  ...DEFINITIONS,
  ...words(`$schema $id id $anchor $recursiveAnchor $vocabulary $comment title description default examples example
    deprecated readOnly writeOnly contentEncoding contentMediaType contentSchema`),
]
const TYPES = words('string number integer boolean object array null')
const KEYWORD_ALIASES: Record<string, string> = { min: 'minimum', max: 'maximum', regex: 'pattern' }
/** The formats that the validator checks. */
const FORMATS =
  words(`date time date-time duration uri uri-reference uri-template url email hostname ipv4 ipv6 regex uuid
  json-pointer relative-json-pointer`)
/** These are spelt much like one of those, and are formats in their own right. */
const OTHER_FORMATS =
  words(`iri iri-reference idn-email idn-hostname ulid cuid cuid2 guid uid ksuid ip urn mime
  uuid1 uuid3 uuid4 uuid5 uuid6 uuid7 uuid8`)

/** The known name that this one is a slip for. Short names are left out, since `note` is one letter from `not`. */
function meantName(name: string, known: string[]): string | undefined {
  const bare = (each: string): string => each.replace(/[-_ $]/g, '').toLowerCase()
  return (
    known.find((each) => bare(each) === bare(name)) ??
    nearest(
      name,
      known.filter((each) => each.length > 3),
    )
  )
}

export interface SchemaFault {
  message: string
  isFatal: boolean
}

function complaintOf(key: string, value: unknown): string | undefined {
  if (key === 'type' && ![value].flat().every((type) => TYPES.includes(type as string)))
    return `must be one of ${TYPES.map(quote).join(', ')}, or a list of them`
  if (['required', 'enum'].includes(key) && !Array.isArray(value)) return 'must be a list'
  if (NUMBERS.includes(key) && typeof value !== 'number') return 'must be a number'
  if (key === '$dynamicRef') return 'is not supported'
  if (key !== 'format' || typeof value !== 'string' || [...FORMATS, ...OTHER_FORMATS].includes(value))
    return undefined
  const meant = meantName(value, FORMATS)
  return meant && `is ${quote(value)}, which is no format that is checked. Did you mean "${meant}"?`
}

function faultsAt(schema: unknown, path: string): SchemaFault[] {
  if (typeof schema === 'boolean') return []
  if (!isObject(schema))
    return [{ message: `${path} must be a schema, such as {type: string}`, isFatal: true }]
  return Object.entries(schema).flatMap(([key, value]): SchemaFault[] => {
    const here = `${path}/${key}`
    const complaint = complaintOf(key, value)
    if (complaint) return [{ message: `${here} ${complaint}`, isFatal: true }]
    if (
      [...NAME_SCHEMAS, ...DEFINITIONS].includes(key) ||
      (HOLD_SCHEMAS.includes(key) && Array.isArray(value))
    )
      return Object.entries(value ?? {}).flatMap(([name, inner]) => faultsAt(inner, `${here}/${name}`))
    if (HOLD_SCHEMAS.includes(key)) return faultsAt(value, here)
    if (KNOWN.includes(key) || key.startsWith('x-')) return []
    const meant = meantName(key, ASSERTING) ?? KEYWORD_ALIASES[key]
    // This is the schema of a property that has lost its `properties`, or stands one level too high.
    const isProperty = schema.type === 'object' && isObject(value) && TYPES.includes(value.type as string)
    const question = meant ? `Did you mean "${meant}"?` : isProperty && 'Does it belong under properties?'
    const advice = question ? `. ${question} If not, start it with x-` : ''
    return [
      {
        message: `${here} is no keyword of JSON Schema, so it is not checked${advice}`,
        isFatal: Boolean(question),
      },
    ]
  })
}

export function faultsOfSchema(schema: Record<string, unknown>): SchemaFault[] {
  const faults = faultsAt(schema, '#')
  if (Object.keys(schema).some((key) => ASSERTING.includes(key))) return faults
  return [
    ...faults,
    { message: 'checks nothing: it has no keyword such as type, required or properties', isFatal: true },
  ]
}
