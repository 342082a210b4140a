import { readFileSync } from 'node:fs'
import { Ajv } from 'ajv'
import { parse } from 'yaml'

const ajv = new Ajv({ allErrors: true, strictTypes: false })
const compile = (name) =>
  ajv.compile(JSON.parse(readFileSync(new URL(`../../schemas/${name}.schema.json`, import.meta.url), 'utf8')))
const validators = { eval: compile('eval'), case: compile('case') }

/** What the published schema finds wrong with this YAML, as `path keyword` or `path/unknown-key`. */
export function schemaFaults(kind, yaml, options = {}) {
  const validate = validators[kind]
  if (validate(parse(yaml, options))) return []
  return validate.errors.map(({ instancePath, keyword, params }) =>
    params.additionalProperty ? `${instancePath}/${params.additionalProperty}` : `${instancePath} ${keyword}`,
  )
}
