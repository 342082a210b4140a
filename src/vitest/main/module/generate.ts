// The test module that stands for an eval file.

import type { SourceMap } from 'magic-string'
import MagicString from 'magic-string'
import { testName } from '../../../report/failure.js'
import { maskSource } from '../../../run/redact.js'
import type { CaseIdentity } from '../../../suite/case/types.js'
import { getOrInsert } from '../../../system/collections.js'
import { Masker } from '../../../system/mask.js'
import { oneLine } from '../../../system/text.js'
import { ADDRESS_KEY } from '../../protocol.js'
import { type EvalModule, tagName, WORKER_FILE } from './eval-module.js'
import { refusalOf } from './refusal.js'

export interface GeneratedModule {
  code: string
  map: SourceMap
  moduleType: 'js'
}

interface Code {
  head: string
  /** They are kept by the line of the eval file that they come from. */
  statements: Map<number, string[]>
  tail: string
}

/** Vite and Vitest search a module's text for such things as `import.meta.env`, so a user's text must spell none. */
function literal(value: unknown): string {
  return JSON.stringify(value).replace(/[.#@(]/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`)
}

export function nameOfTest({ id, title }: CaseIdentity, masker: Masker): string {
  return oneLine(testName(id, masker.text(title)))
}

interface Test {
  name: string
  tags: string[]
  skip?: boolean
}

function asLiterals(tests: Test[]): string[] {
  return tests.map(({ name, tags, skip }) => {
    const options = tags.length > 0 ? ` { tags: ${literal(tags)} },` : ''
    return `${skip ? 'test.skip' : 'test'}(${literal(name)},${options} run)`
  })
}

/** Vite maps each word of a module, and the whole list is one word in hexadecimal. */
function asLoop(tests: Test[]): string[] {
  const list = `JSON.parse(Buffer.from('${Buffer.from(JSON.stringify(tests)).toString('hex')}', 'hex'))`
  return [`for (const { name, ...options } of ${list}) test(name, options, run)`]
}

/**
 * One literal `test()` a case, since `vitest list` and editors may only parse the module. Vite takes long to parse and map
 * many of them, so a module that will only be run has one loop for each line of the eval file.
 */
function testsOf(
  { suite, cases, only, earlier }: EvalModule,
  moduleKey: string,
  masker: Masker,
  lastLine: number,
  isOnlyRun: boolean,
): Code {
  const tests = new Map<number, Test[]>()
  let line = 1
  for (const evalCase of cases) {
    // Never an earlier line, as a YAML alias could give: the worker knows a test by its position.
    line = Math.min(Math.max(line, evalCase.listedAt.line), lastLine)
    getOrInsert(tests, line, () => []).push({
      name: nameOfTest(evalCase, masker),
      tags: evalCase.tags.map(tagName),
      skip: only && !only.has(evalCase.id) && !earlier?.has(evalCase.id),
    })
  }
  const write = isOnlyRun ? asLoop : asLiterals
  const statements = new Map([...tests].map(([number, onLine]) => [number, write(onLine)]))
  const head = `import * as vitest from 'vitest'
import { SuiteTests } from ${JSON.stringify(WORKER_FILE)}
const { afterAll, beforeAll, describe, inject, test, vi } = vitest
const evals = new SuiteTests(vi, (file) => import(/* @vite-ignore */ file))
const run = (context) => evals.run(context)
describe(${literal(oneLine(suite.name))}, { concurrent: true, shuffle: false, timeout: 0, retry: 0, repeats: 0 }, () => {
const { suite } = vitest.TestRunner.getCurrentSuite()
beforeAll(() => evals.start(inject('${ADDRESS_KEY}'), ${literal(moduleKey)}, suite), 0)
afterAll(() => evals.finish(), 0)
`
  return { head, statements, tail: '})\n' }
}

/** Each statement takes the place of its line of the eval file, which gives the source map. */
function weave(source: string, file: string, { head, statements, tail }: Code): GeneratedModule {
  const text = new MagicString(source || '\n')
  let start = 0
  for (const [index, line] of text.original.split(/(?<=\n)/).entries()) {
    const code = statements.get(index + 1)?.join('\n')
    if (code) text.overwrite(start, start + line.length, `${code}\n`)
    else text.remove(start, start + line.length)
    start += line.length
  }
  text.prepend(head).append(tail)
  return {
    code: text.toString(),
    map: text.generateMap({ source: file, includeContent: true }),
    moduleType: 'js',
  }
}

export function generateModule(
  module: EvalModule,
  moduleKey: string,
  source: string,
  isOnlyRun: boolean,
): GeneratedModule {
  const { suite } = module
  const masker = new Masker(suite.secrets)
  const masked = maskSource(source.replace(/\r\n?/g, '\n'), masker)
  const refusal = refusalOf(module)
  if (!refusal)
    return weave(
      masked,
      suite.file,
      testsOf(module, moduleKey, masker, masked.trimEnd().split('\n').length, isOnlyRun),
    )
  // Thrown by the module and not by a test, which a name filter could skip.
  const statement = `throw Object.assign(new Error(), ${literal(refusal)})`
  return weave(masked, suite.file, { head: '', statements: new Map([[1, [statement]]]), tail: '' })
}
