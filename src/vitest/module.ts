// The test module that stands for an eval file.
import { createRequire } from 'node:module'
import MagicString, { type SourceMap } from 'magic-string'
import { testName } from '../report/failure.js'
import type { CaseIdentity, SuiteIdentity } from '../suite/types.js'
import { Masker } from '../system/mask.js'
import { oneLine } from '../system/text.js'
import { HANDOFF_KEY } from './handoff.js'
import { tagName } from './tags.js'
import type { ErrorParts } from './test-error.js'

export const WORKER_FILE = createRequire(import.meta.url)
  .resolve('#worker')
  .replaceAll('\\', '/')

export interface GeneratedModule {
  code: string
  map: SourceMap
  moduleType: 'js'
}

export interface ModuleContent {
  suite: SuiteIdentity
  planName: string
  /** A case that is not `selected` is listed, and skipped. */
  cases: { evalCase: CaseIdentity; selected: boolean }[]
}

/** Vite and Vitest search a module's text for such things as `import.meta.env`, so a user's text must spell none. */
function literal(value: unknown): string {
  return JSON.stringify(value).replace(/[.#@(]/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`)
}

export function fullTestName(
  { secrets }: SuiteIdentity,
  { id, title }: CaseIdentity,
  masker = new Masker(secrets),
): string {
  return oneLine(testName(id, masker.text(title)))
}

/** Each statement takes the place of the line of the eval file that it comes from, which gives the source map. */
function generate(
  source: string,
  file: string,
  head: string,
  statements: Map<number, string[]>,
  tail: string,
): GeneratedModule {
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

function maskedSource({ secrets }: SuiteIdentity, source: string): string {
  return new Masker(secrets).text(source.replace(/\r\n?/g, '\n'))
}

export function failingModule(suite: SuiteIdentity, source: string, error: ErrorParts): GeneratedModule {
  const statement = `throw Object.assign(new Error(${literal(error.message)}), ${literal(error)})`
  return generate(maskedSource(suite, source), suite.file, '', new Map([[1, [statement]]]), '')
}

/** One literal `test()` a case, since `vitest list` may only parse the module. */
export function suiteModule({ suite, planName, cases }: ModuleContent, source: string): GeneratedModule {
  const masker = new Masker(suite.secrets)
  const masked = maskedSource(suite, source)
  const lastLine = masked.trimEnd().split('\n').length
  const statements = new Map<number, string[]>()
  for (const { evalCase, selected } of cases) {
    const line = Math.min(evalCase.listedAt.line, lastLine)
    const name = literal(fullTestName(suite, evalCase, masker))
    const options = `{ timeout: 0, retry: 0, repeats: 0, tags: ${literal(evalCase.tags.map(tagName))} }`
    const onLine = statements.get(line) ?? []
    onLine.push(
      `${selected ? 'test' : 'test.skip'}(${name}, ${options}, (context) => evals.run(context, ${literal(evalCase.id)}))`,
    )
    statements.set(line, onLine)
  }
  const head = `import { afterAll, beforeAll, describe, inject, test, vi } from 'vitest'
import { SuiteTests } from ${JSON.stringify(WORKER_FILE)}
const evals = new SuiteTests(vi)
describe(${literal(suite.name)}, { concurrent: true, shuffle: false }, () => {
beforeAll(() => evals.start(inject('${HANDOFF_KEY}'), ${literal(planName)}), 0)
afterAll(() => evals.finish(), 0)
`
  return generate(masked, suite.file, head, statements, '})\n')
}
