// An editor and the loader must agree on what is valid.
import { expect, test } from 'vitest'
import { CASE, ENGINE, EVAL, loadCase, loadEval, PROMPT } from '../support/load.js'
import { schemaFaults } from './validate.js'

const LOADERS = { eval: loadEval, case: loadCase }
const rule = (text) => `${PROMPT}judge: { type: rule_based, success: [${text}] }`

test.for([
  ['case', 'one string for a list', `${CASE}tags: smoke`],
  ['case', 'numbers and flags as text', `id: 7\n${PROMPT}expect: { must_contain: [0, false, 1.10] }`],
  ['case', 'empty keys', `${CASE}title:\ncontext: {}\njudge:\nconstraints: { trials: }\ntags: {}`],
  ['case', 'x- keys at any level', `${PROMPT}x-a: 1\nexpect: { must_contain: hi, x-why: [b] }`],
  ['case', 'a common extra', `${CASE}metadata: { owner: me }`],
  ['case', 'a merge', `x-t: &t { name: f }\n${rule('{ tool_called: { <<: *t, args: { n: [1] } } }')}`],
  ['case', 'a number in quotes', `${CASE}constraints: { trials: "3" }`],
  ['case', 'a reason to skip', `${CASE}skip: not yet`],
  ['case', 'yes for true', `${CASE}context: { git: { init: Yes }, files: { a.txt: 1, b.txt: } }`],
  [
    'eval',
    'an inline case',
    `${ENGINE}cases:\n  files: [a.yaml, { input: { prompt: hi }, expect: { exit_code: 0 } }]`,
  ],
  [
    'case',
    'each option of a union',
    rule(
      '{ tool_called: { name: f, times: { max: 2 }, where: { $.a: 1, $.b: { min: 2 } } } }, { tool_called: { name: f, times: 2 } }, { output_json: true }, { command_succeeds: ls }, { tools_in_order: [a, { name: b }] }',
    ),
  ],
  [
    'case',
    'a column for a number',
    `${CASE}each: [{ n: 2, r: true }]\nconstraints: { trials: "{{n}}" }\nrequired: "{{r}}"`,
  ],
  ['eval', 'triggers and a matrix', 'triggers: { should: hi }\nmatrix: { a: { name: codex } }'],
  ['eval', 'one glob', `${ENGINE}cases: { files: "*.yaml" }\nreport: { formats: html }\nskills: []`],
])('%s: both accept %s', async ([kind, , yaml]) => {
  expect((await LOADERS[kind](yaml)).errors).toEqual([])
  expect(schemaFaults(kind, yaml)).toEqual([])
  expect(schemaFaults(kind, yaml, { merge: true })).toEqual([])
})

test.for([
  ['case', '/expects', `${PROMPT}expects: { must_contain: hi }`],
  ['case', '/expect/must_contains', `${PROMPT}expect: { must_contains: hi }`],
  ['case', '/expect/must_contain minItems', `${PROMPT}expect: { must_contain: [] }`],
  ['case', '/judge/success/0/tool_called required', rule('{ tool_called: { args: { a: 1 } } }')],
  ['case', '/judge/type enum', `${PROMPT}judge: { type: rules }`],
  ['case', '/constraints/trials type', `${CASE}constraints: { trials: many }`],
  [
    'case',
    '/judge/success/0/tool_called/where/$.a type',
    rule('{ tool_called: { name: f, where: { $.a: [1] } } }'),
  ],
  ['eval', '/cases/parallelism maximum', `${EVAL}  parallelism: 257`],
  ['eval', '/cases/files/0/inputs', `${ENGINE}cases: { files: [{ inputs: { prompt: hi } }] }`],
  ['eval', '/engine/costum', 'engine: { name: a, costum: {} }\ncases: { files: a.yaml }'],
])('%s: both refuse %s', async ([kind, fault, yaml]) => {
  expect((await LOADERS[kind](yaml)).errors).not.toEqual([])
  expect(schemaFaults(kind, yaml)).toContain(fault)
})
