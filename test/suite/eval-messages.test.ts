// Whole messages about eval.yaml, each with its place.
import { expect, test } from 'vitest'
import { ENGINE, EVAL, loadEval, reports } from '../support/load.js'

test('eval.yaml', async () => {
  expect(
    await reports(loadEval, {
      'no engine and no cases': 'schema_version: v2\n',
      misspelt: 'engin: { name: codex }\ncase: { files: [a.yaml] }\n',
      'an unknown engine': 'engine: { name: my-agent }\ncases: { files: [a.yaml] }\n',
      ranges: `${EVAL}  parallelism: 0\n  retry_policy: { max_retries: 11, retry_on: [fail] }\n`,
      files: `${ENGINE}cases:\n  files: [a.yaml, ./a.yaml, gone.yaml, "cases/*.yaml", .]\n`,
      'one id twice': `${ENGINE}cases:\n  files:\n    - a.yaml\n    - { id: a, input: { prompt: b }, expect: { exit_code: 0 } }\n`,
      'defaults at the top': `${EVAL}defaults: { max_turns: 2 }\nexpect: { exit_code: 0 }\n`,
      environment: `${EVAL}environment:\n  image: node\n  env: { SKILL_UP_VARIANT: a }\n`,
    }),
  ).toMatchInlineSnapshot(`
    "
    no engine and no cases
      eval.yaml:1:1: the suite needs engine: the agent to evaluate
      eval.yaml:1:1: the suite needs cases.files: a list of case files, globs or cases
      eval.yaml:1:17: schema_version must be v1alpha1, but is "v2"
    misspelt
      eval.yaml:1:1: unknown key "engin". Did you mean "engine"?
      eval.yaml:2:1: unknown key "case". Did you mean "cases"?
    an unknown engine
      eval.yaml:1:17: unsupported agent "my-agent": missing engine.custom
    ranges
      eval.yaml:6:16: cases.parallelism must be from 1 to 256 (found "0")
      eval.yaml:7:32: cases.retry_policy.max_retries must be from 0 to 10 (found "11")
      eval.yaml:7:47: cases.retry_policy.retry_on[0] must be timeout or error, but is "fail"
    files
      eval.yaml:5:19: a.yaml is listed twice: here and on line 5
      eval.yaml:5:29: cases.files[2]: there is no file gone.yaml (tried <root>/gone.yaml)
      eval.yaml:5:40: cases.files[3]: no case file matches cases/*.yaml (tried in <root>)
      eval.yaml:5:56: cases.files[4] must be a file, and <root> is not
    one id twice
      eval.yaml:7:7: two cases have the id "a": a.yaml:1:1 and eval.yaml:7:7
    defaults at the top
      eval.yaml:7:1: unknown key "expect" at the top level: it belongs under a case, or cases.defaults
      warning eval.yaml:6:1: unknown key "defaults" is ignored. Move it under cases, or start it with x- to keep it without this warning
    environment
      eval.yaml:7:3: environment.image has no effect with environment.type: none, where commands run on this machine. Say which type you mean
      eval.yaml:8:10: SKILL_UP_VARIANT is reserved: it is set to the attempt's variant
    "
  `)
})
