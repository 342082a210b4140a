// For every matcher, required and forbidden: taking evidence away never turns a FAIL into a PASS. Arguments are drawn
// from each matcher's own schema, so a new matcher is covered. If they never make it both pass and fail, the test
// fails, and TEXTS or the attempts below need something for it. SEED and RUNS widen the search.
import { spawnSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import fc from 'fast-check'
import * as v from 'valibot'
import { afterAll, expect, test } from 'vitest'
import { evaluate } from '../../src/checks/assertion.js'
import { runCheck } from '../../src/checks/function-job.js'
import { MATCHERS } from '../../src/checks/tables.js'
import { subjectOf } from '../../src/grade/subject.js'
import { call, gradingOf, result, turn } from '../support/grading.js'
import { CASE } from '../support/load.js'

const SEED = Number(process.env.SEED ?? 21)
const RUNS = Number(process.env.RUNS ?? 120)
const JSON_TEXT = '{"n": 2}'

const TEXTS = {
  needle: ['n', 'absent'],
  regex: ['\\d', '^absent'],
  path: ['a.json', 'absent'],
  glob: ['a.json', 'absent'],
  jsonpath: ['$.n', '$.list[*]', '$.absent'],
  shell: ['test -e a.json', 'test ! -e a.json'],
  tool: ['get', 'Skill', 'absent'],
  other: ['n', '2', 'demo', JSON_TEXT],
}
const FUNCTIONS = {
  noCalls: ({ toolCalls }) => toolCalls.length === 0,
  noCallEntries: ({ turns }) => turns.every(({ transcript }) => !transcript.some((each) => each.tool_call)),
  small: ({ toolCalls }) => !toolCalls.some((each) => each.arguments.n > 1),
  cheap: ({ usage }) => !(usage.input_tokens > 1 || usage.cost_usd > 1),
  idle: ({ changedFiles }) => changedFiles.length === 0,
}

const root = realpathSync(mkdtempSync(join(tmpdir(), 'evalcase-test-')))
afterAll(() => rmSync(root, { recursive: true }))
for (const folder of ['full', 'empty', 'private']) mkdirSync(join(root, folder))
const FILES = { golden: join(root, 'full/a.json'), schema: join(root, 'schema.json'), module: 'checks.ts' }
writeFileSync(FILES.golden, JSON_TEXT)
writeFileSync(FILES.schema, '{"type": "object", "required": ["n"]}')

function arbitraryOf(schema) {
  const small = fc.integer({ min: 0, max: 2 })
  return {
    optional: () => arbitraryOf(schema.wrapped),
    string: () => fc.constantFrom(...(TEXTS[schema.role] ?? TEXTS.other)),
    number: () => small,
    any: () => small,
    boolean: () => fc.boolean(),
    literal: () => fc.constant(schema.literal),
    picklist: () => fc.constantFrom(...schema.options),
    union: () => fc.oneof(...schema.options.map(arbitraryOf)),
    array: () => fc.array(arbitraryOf(schema.item), { maxLength: 2 }),
    record: () =>
      fc.tuple(arbitraryOf(schema.key), arbitraryOf(schema.value)).map(([key, value]) => ({ [key]: value })),
    strict_object() {
      const entries = Object.entries(schema.entries).map(([key, entry]) => {
        const present = arbitraryOf(entry).map((value) => [[key, value]])
        return entry.type === 'optional'
          ? fc.oneof({ arbitrary: fc.constant([]), weight: 2 }, present)
          : present
      })
      return fc.tuple(...entries).map((each) => Object.fromEntries(each.flat()))
    },
  }[schema.type]()
}

function argumentsOf({ schema, needs: { file } }) {
  const valid = arbitraryOf(schema).filter((args) => v.is(schema, args))
  if (!file) return valid
  return fc.tuple(valid, fc.constantFrom(...Object.keys(FUNCTIONS))).map(([args, name]) => {
    if (!file.key) return FILES[file.kind]
    if (!args[file.key]) return args
    return { ...args, [file.key]: FILES[file.kind], ...(file.kind === 'module' && { export: name }) }
  })
}

const steps = fc.array(
  fc.tuple(
    fc.constantFrom(
      call('get', { n: 2, list: [0, 2] }),
      call('get', { n: 0 }),
      call('Skill', { skill: 'demo' }),
    ),
    fc.constantFrom(result('success'), result('error')),
  ),
  { maxLength: 2 },
)
const answer = fc.record({
  response: fc.constantFrom(JSON_TEXT, 'n', '2', 'other'),
  transcript: steps.map((each) => each.flat()),
  exit_code: fc.constantFrom(0, 1),
  input_tokens: fc.constantFrom(1, 5),
  cost_usd: fc.constantFrom(0.1, 5),
  duration_ms: fc.constantFrom(1, 5000),
})
const attempts = fc.record({
  turns: fc
    .array(answer, { minLength: 1, maxLength: 2 })
    .map((list) =>
      list.map((each, index) => turn(index + 1, '', { ...each, messages: ['hi'], output_tokens: 0 })),
    ),
  hasFile: fc.boolean(),
})

const inTurns =
  (change, which = () => true) =>
  (attempt) => ({
    ...attempt,
    turns: attempt.turns.map((each, index) => (which(index) ? { ...each, ...change(each) } : each)),
  })
const inEntries = (change) => inTurns(({ transcript }) => ({ transcript: transcript.flatMap(change) }))
const inCalls = (change) =>
  inEntries((entry) =>
    entry.tool_call ? { ...entry, tool_call: { ...entry.tool_call, ...change(entry.tool_call) } } : entry,
  )
const silent = () => ({ transcript: [], tools_reported: false })

const LOSSES = {
  'the transcript': inTurns(silent),
  "the first turn's transcript": inTurns(silent, (index) => index === 0),
  usage: inTurns(() => ({ input_tokens: 0, cost_usd: undefined })),
  'a part of the usage': inTurns(() => ({ input_tokens: 1, cost_usd: 0, tokens_partial: true })),
  arguments: inCalls(() => ({ arguments: {}, arguments_unknown: true })),
  'the workspace': (attempt) => ({ ...attempt, isDeleted: true }),
  'reach of the workspace': (attempt) => ({ ...attempt, hasFile: false, isOutOfReach: true }),
}

const load = async (path) => (path === 'vitest' ? { expect } : FUNCTIONS)

async function statusOf(base, check, forbidden, { turns, hasFile, isDeleted, isOutOfReach }) {
  const attempt = {
    ...base.attempt,
    workspace: join(root, isDeleted ? 'deleted' : hasFile ? 'full' : 'empty'),
    env: process.env,
    privateFolder: () => join(root, 'private'),
    functions: { importFile() {}, inWorker: (_, request) => runCheck(request, { load, memory: {} }) },
    environment: {
      async run({ command, args, cwd }) {
        const { status, stdout, stderr } = spawnSync(command, args, { cwd })
        return { code: status, stdout, stderr }
      },
    },
  }
  async function changes() {
    if (isDeleted) throw new Error('the agent deleted its workspace')
    return { files: hasFile ? [{ path: 'a.json', kind: 'added' }] : [] }
  }
  const engines = { get: () => ({ skillDir: 'skills', ignoresWorkspace: isOutOfReach }) }
  const subject = subjectOf({ ...base, attempt, engines, changes, recording: { turns } }, check, forbidden)
  return evaluate(MATCHERS[check.name], check, subject).then(
    ({ failures }) => (failures.length > 0 ? 'FAIL' : 'PASS'),
    () => 'ERROR',
  )
}

const PAIRS = Object.keys(MATCHERS).flatMap((name) => [
  [name, 'required'],
  [name, 'forbidden'],
])

test.for(PAIRS)('%s, %s', async ([name, side]) => {
  const forbidden = side === 'forbidden'
  const isCommand = name === 'command_succeeds'
  const base = await gradingOf(CASE, [], { files: { 'SKILL.md': '---\nname: demo\n---\n' } })
  const seen = new Set()
  const property = fc.asyncProperty(argumentsOf(MATCHERS[name]), attempts, async (args, attempt) => {
    const check = { name, args, places: {} }
    const status = await statusOf(base, check, forbidden, attempt)
    seen.add(status)
    for (const [lost, lose] of status === 'FAIL' ? Object.entries(LOSSES) : []) {
      // A command may rightly check an agent that has no workspace, by its reply or a database.
      if (isCommand && lost === 'reach of the workspace') continue
      expect(await statusOf(base, check, forbidden, lose(attempt)), `without ${lost}`).not.toBe('PASS')
    }
  })
  await fc.assert(property, { seed: SEED, numRuns: isCommand ? 8 : RUNS, unbiased: true })
  expect([...seen]).toEqual(expect.arrayContaining(['PASS', 'FAIL']))
})
