import { Ajv } from 'ajv'
import { parse } from 'yaml'
import { SCHEMAS } from './generate.js'

const ajv = new Ajv({ allErrors: true, strictTypes: false })
const validators = { eval: ajv.compile(SCHEMAS.eval), case: ajv.compile(SCHEMAS.case) }

/** What the schema for editors finds wrong with this YAML, as `path keyword` or `path/unknown-key`. */
export function schemaFaults(kind, yaml, options = {}) {
  const validate = validators[kind]
  if (validate(parse(yaml, options))) return []
  return validate.errors.map(({ instancePath, keyword, params }) =>
    params.additionalProperty ? `${instancePath}/${params.additionalProperty}` : `${instancePath} ${keyword}`,
  )
}
