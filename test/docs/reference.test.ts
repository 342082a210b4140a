import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { OPTIONS } from '../../src/options/options.js'
import { flagOf, variableOf } from '../../src/options/parse.js'
import { VARIABLES } from '../../src/suite/template/parse.js'
import { SCHEMAS } from '../schemas/generate.js'
import { listFiles, REPOSITORY } from '../support/project.js'
import { COMMANDS, REFERENCE } from './reference.js'
import { INTERNAL, TEMPLATE_VARIABLES } from './variables.js'

const lacking = (names) => [...new Set(names)].filter((name) => !new RegExp(`\`${name}[\` ]`).test(REFERENCE))

function keysIn(schema) {
  if (typeof schema !== 'object' || schema === null) return []
  return [...Object.keys(schema.properties ?? {}), ...Object.values(schema).flatMap(keysIn)]
}

test('docs/reference/keys.md is current (update it with npm test -- test/docs -u)', async () => {
  await expect(REFERENCE).toMatchFileSnapshot('../../docs/reference/keys.md')
})

test('it has every key of the JSON Schemas', () => {
  expect(keysIn(SCHEMAS)).toContain('must_contain')
  expect(lacking(keysIn(SCHEMAS))).toEqual([])
})

test('it has every command and flag', () => {
  const files = listFiles(`${REPOSITORY}/src/cli`).filter((file) =>
    readFileSync(file, 'utf8').includes(': Command = {'),
  )
  expect(COMMANDS.map(({ name }) => `${REPOSITORY}/src/cli/${name}.ts`).sort()).toEqual(files.sort())
  expect(
    lacking(COMMANDS.flatMap(({ options }) => Object.keys(options).map((name) => `--${flagOf(name)}`))),
  ).toEqual([])
})

test('it has every template variable, and no other', () => {
  const described = Object.keys(TEMPLATE_VARIABLES).flatMap((names) => names.split(' '))
  expect(described.sort()).toEqual(VARIABLES.filter((name) => !name.endsWith('_json')).sort())
})

test('it has every environment variable of ours that the source names', () => {
  const ofOptions = Object.keys(OPTIONS).map(variableOf)
  const named = listFiles(`${REPOSITORY}/src`).flatMap(
    (file) => readFileSync(file, 'utf8').match(/\b(EVAL|EVALCASE|SKILL_UP|OPENSANDBOX)_[A-Z_]+/g) ?? [],
  )
  expect(named).toContain('EVAL_EXIT_CODE')
  expect(lacking(named.filter((name) => !INTERNAL.test(name) && !ofOptions.includes(name)))).toEqual([])
})
