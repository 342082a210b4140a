// Whole messages, each with its place. A fault is reported once, and does not hide or cause another.
import { expect, test } from 'vitest'
import { caseSchema } from '../../src/suite/schema/case.js'
import { expectSchema, judgeSchema, ruleSchema } from '../../src/suite/schema/checks.js'
import { CASE, loadCase, PROMPT, reports } from '../support/load.js'

const judge = (text) => `${PROMPT}judge: ${text}\n`
const rule = (text) => judge(`{ type: rule_based, success: [${text}] }`)
const turns = (text) => `input:\n  turns: [${text}]\nexpect: { exit_code: 0 }\n`

test('text that is not YAML', async () => {
  expect(
    await reports(loadCase, {
      'a colon in text': 'input:\n  prompt: Note: be brief\n',
      'a tab whose width matters': `${PROMPT}expect:\n  must_not_contain:\n    - a\n\t- b\n`,
      'an open quote': 'input:\n  prompt: "hi\nexpect:\n  must_contain: [hi]\n',
      'a regex in double quotes': rule('{ output_matches: { all: ["\\d+", "\\w"] } }'),
      'a full-width colon': 'input:\n  prompt: hi\nexpect：\n  must_contain: [hi]\n',
      'a full-width space': 'title:\u3000Refund\ninput: { prompt: hi }\n',
      'a Markdown fence and prose': `\`\`\`yaml\n${CASE}\`\`\`\nHope this helps.\n`,
      'a leading at sign': `${PROMPT}expect: { must_contain: [@me] }`,
      'a leading star': `${PROMPT}expect: { must_contain: [*bold*] }`,
      'a leading bang': `${PROMPT}expect:\n  must_not_contain:\n    - !important\n`,
      'a second document': `${CASE}---\n${CASE}`,
      'nothing but a comment': '# to do\n',
      'a list': '- hi\n',
      'a duplicate key, and more': `${CASE}expect: { exit_code: x }\n`,
    }),
  ).toMatchInlineSnapshot(`
    "
    a colon in text
      a.yaml:2:11: not valid YAML: check the indent, and put quotes around text that has ": " in it
    a tab whose width matters
      a.yaml:5:1: not valid YAML: indent with spaces, not tabs
    an open quote
      a.yaml:2:11: not valid YAML: Missing closing "quote
    a regex in double quotes
      a.yaml:2:65: not valid YAML: a backslash is an escape in "double quotes". Write a regex or a path in 'single quotes'
      a.yaml:2:72: not valid YAML: a backslash is an escape in "double quotes". Write a regex or a path in 'single quotes'
    a full-width colon
      a.yaml:3:1: not valid YAML: check the indent, and that each key ends in an ASCII colon and a space
    a full-width space
      a.yaml:1:1: not valid YAML: the line has a no-break or full-width space: use plain spaces
    a Markdown fence and prose
      a.yaml:1:1: not valid YAML: remove the \`\`\` lines of the Markdown code block, and the text around it
    a leading at sign
      a.yaml:2:26: not valid YAML: text that starts with \` @ % or a comma needs quotes around it
    a leading star
      a.yaml:2:26: no anchor &bold* comes before this alias. Text that starts with * needs quotes
    a leading bang
      a.yaml:4:7: not valid YAML: text that starts with ! needs quotes around it
    a second document
      a.yaml:3:1: a second YAML document starts here: a file holds one, so remove the --- or split the file
    nothing but a comment
      a.yaml:1:1: the file is empty
    a list
      a.yaml:1:1: the file must be a mapping of id, title…, but is a list
    a duplicate key, and more
      a.yaml:3:1: duplicate key "expect": it is also on line 2
      a.yaml:3:22: expect.exit_code must be a number, but is "x"
    "
  `)
})

test('values of the wrong kind, all at once', async () => {
  expect(
    await reports(loadCase, {
      'one file': `title: [a]
constraints: { timeout_seconds: 30s, trials: 0, max_turns: "1,250", min_pass_rate: 0 }
context:
  repo_fixture: fixtures\\repo
  files: { ../out.txt: x }
expect:
  must_contain:
    - status: ok
  files_exist: [/etc/passwd]
  file_contains: { path: a, content: b }
  golden_file: gone.txt
judge: { type: script, timeout_seconds: soon }
`,
    }),
  ).toMatchInlineSnapshot(`
    "
    one file
      a.yaml:1:1: a case needs exactly one of input.prompt and input.turns
      a.yaml:1:8: title must be text, but is a list. Put quotes around text that has ": " in it or starts with [ or {
      a.yaml:2:33: constraints.timeout_seconds must be a number, but is "30s"
      a.yaml:2:46: constraints.trials must be from 1 to 10000 (found "0")
      a.yaml:2:60: constraints.max_turns must be a number, but is "1,250". Write it like 1250.5, with no comma or space
      a.yaml:2:84: constraints.min_pass_rate must be above 0, or the case could never fail (found "0")
      a.yaml:4:17: context.repo_fixture: there is no folder fixtures\\repo (tried <root>/fixtures\\repo). Write paths with / and not \\
      a.yaml:5:12: context.files: "../out.txt" must be a relative path that stays inside the workspace
      a.yaml:8:7: expect.must_contain[0] must be text, but is a mapping. Put quotes around text that has ": " in it or starts with [ or {
      a.yaml:9:17: expect.files_exist[0] must be a relative path that stays inside the workspace (found "/etc/passwd")
      a.yaml:10:18: expect.file_contains must be a list, but is a mapping. Start each item with "- "
      a.yaml:11:16: expect.golden_file: there is no file gone.txt (tried <root>/gone.txt)
      a.yaml:12:1: a judge of type script needs script_path
      a.yaml:12:41: judge.timeout_seconds must be a number, but is "soon"
    "
  `)
})

test('unknown keys', async () => {
  expect(
    await reports(loadCase, {
      harmless: `${CASE}metadata: {}\nversion: 2\nnote: a\nx-mine: 1\n`,
      'a setting at the top': `${CASE}timeout_seconds: 5\n`,
      'near misses': 'inputs: { prompt: hi }\nexpects: {}\nJudge: {}\n',
      'keys at the wrong level': 'prompt: hi\nexpect:\nmust_contain: [hi]\n',
      'a misspelt check at the top': `${CASE}must_not_contains: [bye]\n`,
      'a case with no check': `${PROMPT}assertions: [hi]\n`,
      'indented with no-break spaces': `${CASE}\u00a0\u00a0must_not_contain: [bye]\n`,
      'a deep typo': rule('{ tool_called: { nmae: f } }'),
      'part of a name': `${PROMPT}expect: { contains: [hi] }`,
      'indented too little': judge('{ type: rule_based, success: , output_contains: { all: [a] } }'),
      'indented too far': 'input:\n  prompt: hi\n  expect: { must_contain: [hi] }\n',
    }),
  ).toMatchInlineSnapshot(`
    "
    harmless
      warning a.yaml:3:1: unknown key "metadata" is ignored. Start it with x- to keep it without this warning
      warning a.yaml:4:1: unknown key "version" is ignored. Start it with x- to keep it without this warning
      warning a.yaml:5:1: unknown key "note" is ignored. Start it with x- to keep it without this warning
    a setting at the top
      warning a.yaml:3:1: unknown key "timeout_seconds" is ignored. Move it under constraints, or start it with x- to keep it without this warning
    near misses
      a.yaml:1:1: unknown key "inputs". Did you mean "input"?
      a.yaml:2:1: unknown key "expects". Did you mean "expect"?
      a.yaml:3:1: unknown key "Judge". Did you mean "judge"?
    keys at the wrong level
      a.yaml:1:1: unknown key "prompt" at the top level: it belongs under input
      a.yaml:3:1: unknown key "must_contain" at the top level: it belongs under expect
    a misspelt check at the top
      a.yaml:3:1: unknown key "must_not_contains". Did you mean "must_not_contain", under expect?
    a case with no check
      a.yaml:2:1: unknown key "assertions" in a case that checks nothing. Checks go under expect, judge or judges; a key of your own can start with x-. Allowed here: id, title…
    indented with no-break spaces
      a.yaml:3:1: unknown key "  must_not_contain" starts with a space that YAML does not indent with: use plain spaces
    a deep typo
      a.yaml:2:55: unknown key "nmae" in judge.success[0].tool_called. Did you mean "name"? Allowed here: name, args…
    part of a name
      a.yaml:2:11: unknown key "contains" in expect. Did you mean "must_contain"? Allowed here: must_contain, must_contain_any…
    indented too little
      a.yaml:2:39: unknown key "output_contains" in judge. It belongs under success or failure. Allowed here: id, type…
    indented too far
      a.yaml:3:3: unknown key "expect" in input. It belongs one level up: indent it less. Allowed here: prompt, turns…
    "
  `)
})

test('empty checks', async () => {
  expect(
    await reports(loadCase, {
      expect: `${PROMPT}expect:\n  must_contain: []\n  must_not_contain:\n  must_contain_any: [""]\n  golden_file: ""\n  exit_code:\n`,
      'a comment for an item': `${PROMPT}expect:\n  must_not_contain:\n    - #fff\n`,
      rules: rule('{}, { output_contains: {} }, { output_matches: { not: [] } }, { tool_called: }'),
      'a turn rule': rule('{ turn_response_contains: { turn: 1 } }'),
      'a gate': turns('{ content: a, post_condition: { on_fail: fail } }'),
      'no check at all': `${PROMPT}expect:\njudge: {}\n`,
      'a judge with no rules': judge('{ type: rule_based, success: [] }'),
    }),
  ).toMatchInlineSnapshot(`
    "
    expect
      a.yaml:3:17: expect.must_contain is an empty list: give it an item, or remove it
      a.yaml:4:3: expect.must_not_contain is an empty list: give it an item, or remove it
      a.yaml:5:22: expect.must_contain_any[0] is empty
      a.yaml:6:16: expect.golden_file is empty
      a.yaml:7:3: expect.exit_code must be a number, but is nothing
    a comment for an item
      a.yaml:4:7: expect.must_not_contain[0] is empty
    rules
      a.yaml:2:38: judge.success[0] is empty: give it one of output_contains, output_matches…
      a.yaml:2:61: judge.success[1].output_contains checks nothing: give it one of the keys all, any, not
      a.yaml:2:92: judge.success[2].output_matches.not is an empty list: give it an item, or remove it
      a.yaml:2:102: judge.success[3].tool_called needs name: text
    a turn rule
      a.yaml:2:64: judge.success[0].turn_response_contains checks nothing: give it one of the keys contains_all, contains_any
    a gate
      a.yaml:2:41: input.turns[0].post_condition checks nothing: give it one of the keys must_contain_all, must_contain_any, must_not_contain
    no check at all
      warning a.yaml:1:1: the case a asserts nothing: it passes whenever the agent answers
    a judge with no rules
      warning a.yaml:1:1: the case a asserts nothing: it passes whenever the agent answers
    "
  `)
})

test('input and turns', async () => {
  expect(
    await reports(loadCase, {
      'no input': 'expect: { exit_code: zero }\n',
      both: 'input: { prompt: a, turns: [{ content: b }] }\nexpect: { exit_code: 0 }',
      blank: 'input: { prompt: " " }\nexpect: { exit_code: 0 }',
      'a turn with no message': turns('{ role: assistant }'),
      'a variable captured too late': turns(
        "{ content: 'a {{id}}', capture: [{ variable: id, pattern: '(.)' }] }",
      ),
      captures: turns(
        "{ content: a, capture: [{ variable: a, pattern: '(a)(b)' }, { variable: b }, { variable: c, jsonpath: 'x[' }] }, { content: '{{c}}' }",
      ),
      'a lookahead': rule("{ output_matches: { all: ['a(?=b)'] } }"),
      'too many turns': `${turns('{ content: a }, { content: b }')}constraints: { max_turns: 1 }`,
      'a turn out of range': rule('{ tool_called_in_turn: { turn: 2, name: f } }'),
      'respond with no scenario': turns('{ respond: agree }'),
    }),
  ).toMatchInlineSnapshot(`
    "
    no input
      a.yaml:1:1: a case needs exactly one of input.prompt and input.turns
      a.yaml:1:22: expect.exit_code must be a number, but is "zero"
    both
      a.yaml:1:1: a case needs exactly one of input.prompt and input.turns
    blank
      a.yaml:1:18: input.prompt is blank
    a turn with no message
      a.yaml:2:11: input.turns[0] needs exactly one of content and respond
      a.yaml:2:19: input.turns[0].role must be user, but is "assistant"
    a variable captured too late
      a.yaml:2:22: {{id}} is not captured by an earlier turn (captured so far: none)
    captures
      a.yaml:2:59: input.turns[0].capture[0].pattern has 2 groups: it needs exactly one, or one named value, as in (?P<value>\\d+)
      a.yaml:2:71: input.turns[0].capture[1] needs exactly one of pattern and jsonpath
      a.yaml:2:113: input.turns[0].capture[2].jsonpath is not a JSONPath: Expected "$" but "x" found. (found "x[")
    a lookahead
      a.yaml:2:64: judge.success[0].output_matches.all[0] is not a regular expression in Go (RE2) syntax: error parsing regexp: invalid or unsupported Perl syntax: \`(?=\` (found "a(?=b)")
    too many turns
      a.yaml:2:38: the case has 2 turns, and max_turns allows 1
    a turn out of range
      a.yaml:2:69: tool_called_in_turn looks at turn 2, and the case has 1 turn
    respond with no scenario
      a.yaml:2:22: respond needs user_simulator.scenario in the case
    "
  `)
})

test('judges', async () => {
  expect(
    await reports(loadCase, {
      'no type': judge('{ success: [{ exit_code: 0 }] }'),
      'a misspelt type': judge('{ type: rules, success: [{ exit_code: 0 }] }'),
      "another type's key": judge('{ type: rule_based, criteria: [Polite] }'),
      'a missing script': judge('{ type: script, script_path: check.sh }'),
      both: `${judge('{ type: rule_based }')}judges: [{ id: a, type: rule_based }]`,
      members: `${PROMPT}judges:\n  - { type: rule_based }\n  - { id: a }\n  - { id: a, type: rule_based }\n`,
      'an empty list': `${PROMPT}judges: []`,
    }),
  ).toMatchInlineSnapshot(`
    "
    no type
      a.yaml:2:10: judge.success needs type: rule_based
    a misspelt type
      a.yaml:2:16: judge.type must be rule_based or script or agent_judge, but is "rules"
    another type's key
      a.yaml:2:28: judge.criteria would be ignored by a judge of type rule_based: use a judges list, or type: agent_judge
    a missing script
      a.yaml:2:37: judge.script_path: there is no file check.sh (tried <root>/check.sh)
    both
      a.yaml:3:1: use judge or judges, not both
    members
      a.yaml:3:5: judges[0] needs id: text that names it in reports
      a.yaml:4:5: judges[1] needs type: rule_based or script or agent_judge
      a.yaml:5:11: two judges have the id "a"
    an empty list
      a.yaml:2:1: judges is an empty list: give it a judge, or remove it
    "
  `)
})

test('a message lists every key that is allowed', async () => {
  const allowed = async (text) =>
    (await loadCase(text)).errors[0].split(/Allowed here: |one of |mapping of /)[1]
  const keysOf = (schema) => Object.keys(schema.entries).join(', ')

  expect(await allowed(`${PROMPT}assertions: [a]`)).toBe(keysOf(caseSchema))
  expect(await allowed('- hi')).toBe(`${keysOf(caseSchema)}, but is a list`)
  expect(await allowed(`${PROMPT}expect: { contains: a }`)).toBe(keysOf(expectSchema))
  expect(await allowed(judge('{ what: 1 }'))).toBe(keysOf(judgeSchema))
  expect(await allowed(rule('{}'))).toBe(keysOf(ruleSchema))
})
