// The keys of eval.yaml and of a case, as nested lists.
import { toJsonSchema } from '@valibot/to-json-schema'
import { caseSchema } from '../../src/suite/schema/case.js'
import { suiteSchema } from '../../src/suite/schema/suite.js'
import { describe } from '../schemas/descriptions.js'
import { SHARED } from '../schemas/generate.js'

const { $defs: DEFINITIONS } = toJsonSchema(suiteSchema, {
  definitions: { suite: suiteSchema, case: caseSchema, ...SHARED },
  ignoreActions: ['check', 'raw_check'],
})

export const code = (name) => `\`${name}\``
export const codes = (names) => names.map(code).join(', ')

/** A schema, and those of its items, values and alternatives. */
function shapesOf(schema) {
  const inner = [schema.items, schema.additionalProperties, ...(schema.anyOf ?? [])]
  return [schema, ...inner.filter((each) => typeof each === 'object').flatMap(shapesOf)]
}

function textOf(shapes, path) {
  const description = describe(path)
  const values = shapes.flatMap((shape) => shape.enum ?? [])
  const shared = shapes.flatMap(({ $ref }) => $ref?.split('/').at(-1) ?? [])
  return [
    description,
    values.some((value) => !description.includes(value)) && `Values: ${values.join(', ')}.`,
    ...shared.map((name) => `([${name}](#${name}))`),
  ]
    .filter(Boolean)
    .join(' ')
}

function keysOf(schema, path) {
  return shapesOf(schema)
    .flatMap(({ properties = {} }) => Object.entries(properties))
    .map(([name, entry]) => ({
      name,
      text: textOf(shapesOf(entry), [...path, name]),
      keys: keysOf(entry, [...path, name]),
    }))
}

/** A key that `seen` has with the same meaning is only named. */
function split(keys, seen) {
  const isNew = (key) => !seen.has(JSON.stringify(key)) && seen.add(JSON.stringify(key))
  const fresh = keys.filter(isNew)
  const repeated = keys.filter((key) => !fresh.includes(key)).map(({ name }) => name)
  return { fresh, asAbove: repeated.length > 0 ? `As above: ${codes(repeated)}.` : '' }
}

function linesOf(keys, seen, margin = '') {
  return keys.flatMap(({ name, text, keys }) => {
    const { fresh, asAbove } = split(keys, seen)
    return [`${margin}- ${code(name)}: ${text} ${asAbove}`.trimEnd(), ...linesOf(fresh, seen, `${margin}  `)]
  })
}

export function keySections() {
  const seen = new Set()
  return ['suite', 'engine', 'skill', 'mcp', 'case', 'expect', 'rule', 'judge'].flatMap((name) => {
    const { fresh, asAbove } = split(keysOf(DEFINITIONS[name], [name]), seen)
    return [`### ${name === 'suite' ? 'eval.yaml' : name}`, linesOf(fresh, seen).join('\n'), asAbove]
  })
}
