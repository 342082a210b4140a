// Reads the mocks of a plugin case, `mocks/SERVER/TOOL.md`, as mocked MCP servers.

import { existsSync, readdirSync } from 'node:fs'
import { basename, dirname, join, parse, resolve } from 'node:path'
import * as v from 'valibot'
import { optional } from 'valibot'
import { flag, json, text } from '../../checks/fields.js'
import { isWithin } from '../../system/confine.js'
import { isFile, isFolder } from '../../system/files.js'
import { isObject, type JsonObject } from '../../system/json.js'
import type { Located } from '../../system/place.js'
import { quote } from '../../system/text.js'
import type { Diagnostics } from '../diagnostics.js'
import { Placed } from '../yaml/build.js'
import { readText, startOfFile } from '../yaml/document.js'
import { openJson } from '../yaml/json.js'
import { openMarkdown } from '../yaml/markdown.js'
import { readYaml } from '../yaml/reader.js'
import { evalsFolderAround, type Plugin } from './layout.js'

const mockSchema = v.object({
  type: optional(v.picklist(['fixed', 'agent'])),
  error: optional(flag),
  expect: optional(v.record(text, json)),
})

const INCLUDED_FILE = /\{\{\s*file:\s*((?:[^{}]|\{input\.[\w.-]+\})+?)\s*\}\}/
const ARGUMENT_IN_PATH = /\{input\.([\w.-]+)\}/

interface Answer {
  /** The arguments for which it is the answer. */
  where: Record<string, string>
  text: string
}

export interface Mocks {
  servers: Placed[]
  /** They fail the case if a mock is called with other arguments than it expects. */
  rules: Placed[]
  needPlugin: boolean
  files: string[]
}

const visibleNamesIn = (folder: string): string[] =>
  isFolder(folder)
    ? readdirSync(folder)
        .filter((name) => !name.startsWith('.'))
        .sort()
    : []

/** The files that a path such as `fixtures/{input.id}.json` can name, each with the arguments that name it. */
function filesNamed(
  folder: string,
  [segment, ...rest]: string[],
  where = {},
): { file: string; where: Answer['where'] }[] {
  if (segment === undefined) return isFile(folder) ? [{ file: folder, where }] : []
  const parts = segment.split(new RegExp(ARGUMENT_IN_PATH, 'g'))
  if (parts.length === 1) return filesNamed(resolve(folder, segment), rest, where)
  const fields = parts.filter((_, index) => index % 2 === 1)
  const pattern = new RegExp(
    `^${parts.map((part, index) => (index % 2 === 1 ? '(.+)' : part.replace(/\W/g, '\\$&'))).join('')}$`,
  )
  return visibleNamesIn(folder).flatMap((name) => {
    const values = pattern.exec(name)?.slice(1)
    const own = values && Object.fromEntries(fields.map((field, index) => [field, values[index]]))
    return own ? filesNamed(join(folder, name), rest, { ...where, ...own }) : []
  })
}

class MockReader {
  readonly files: string[] = []
  readonly rules: Placed[] = []

  constructor(private readonly diagnostics: Diagnostics) {}

  /** A reply that includes a file by an argument becomes one answer for each such file. */
  #answersOf({ value: body, at }: Located<string>): Answer[] {
    const included = INCLUDED_FILE.exec(body)
    const withArguments = (part: string): string => part.replace(/\{\{\s*input\./g, '{{params.')
    if (!included) return [{ where: {}, text: withArguments(body) }]
    const { 0: whole, 1: path = '', index } = included
    const mocks = dirname(dirname(at.file))
    const found = filesNamed(dirname(at.file), path.split('/')).filter(({ file }) => isWithin(mocks, file))
    if (found.length === 0) this.diagnostics.error(at, `there is no file ${path} in ${dirname(at.file)}`)
    const endings = this.#answersOf({ value: body.slice(index + whole.length), at })
    return found.flatMap(({ file, where }) => {
      this.files.push(file)
      const start = withArguments(body.slice(0, index)) + (readText(file, this.diagnostics) ?? '')
      return endings
        .filter((end) =>
          Object.entries(end.where).every(([field, value]) => (where[field] ?? value) === value),
        )
        .map((end) => ({ where: { ...where, ...end.where }, text: start + end.text }))
    })
  }

  /** `_tools.json` is the real server's answer to `tools/list`. */
  #described(file: string, tool: string): JsonObject {
    const listing = join(dirname(file), '_tools.json')
    const document = existsSync(listing) ? openJson(listing, this.diagnostics) : undefined
    const data = document && readYaml(json, { document }, this.diagnostics)?.value
    if (document) this.files.push(listing)
    const tools = isObject(data) ? (data.tools ?? (isObject(data.result) && data.result.tools)) : data
    return ([tools].flat().find((each) => isObject(each) && each.name === tool) ?? {}) as JsonObject
  }

  readTool(server: string, file: string): [string, Placed][] {
    const { diagnostics } = this
    this.files.push(file)
    const markdown = openMarkdown(file, diagnostics)
    const keys = markdown && readYaml(mockSchema, markdown, diagnostics)
    if (!markdown || !keys) return []
    if (keys.value.type === 'agent' || basename(file) === '_server.md') {
      diagnostics.error(
        keys.at,
        'a mock of type agent, which a model plays, is not supported: give the tool a fixed reply',
      )
      return []
    }
    for (const { value: key, at } of keys.extras) diagnostics.warn(at, `unknown key ${quote(key)} is ignored`)
    const { name } = parse(file)
    const expected = keys.get('expect')
    if (expected)
      this.rules.push(
        new Placed(
          { grader: { mock_input: { tool: `mcp__${server}__${name}`, expect: expected.value } } },
          expected.keyAt,
        ),
      )
    const { description, inputSchema } = this.#described(file, name)
    const responses = this.#answersOf(markdown.body).map(({ where, text }) => {
      const tests = Object.entries(where).map(([field, value]) => [
        `$${field
          .split('.')
          .map((key) => `['${key}']`)
          .join('')}`,
        { matches: `^${value.replace(/[^\w\u0080-\uffff]/g, '\\$&')}$` },
      ])
      return { where: tests[0] && Object.fromEntries(tests), [keys.value.error ? 'error' : 'response']: text }
    })
    return [[name, new Placed({ description, input_schema: inputSchema, responses }, startOfFile(file))]]
  }
}

/** The files of each server's tools. A case's own mock replaces the shared one of that name. */
function mockFiles(caseFile: string): Map<string, Map<string, string>> {
  const servers = new Map<string, Map<string, string>>()
  for (const home of [evalsFolderAround(caseFile), dirname(caseFile)].map((folder) =>
    join(folder, 'mocks'),
  )) {
    for (const server of visibleNamesIn(home)) {
      for (const name of visibleNamesIn(join(home, server)).filter((each) =>
        /^(?!readme\.).*\.md$/i.test(each),
      ))
        servers.set(server, (servers.get(server) ?? new Map()).set(name, join(home, server, name)))
    }
  }
  return servers
}

export function readMocks(caseFile: string, plugins: Plugin[], diagnostics: Diagnostics): Mocks {
  const reader = new MockReader(diagnostics)
  const servers = [...mockFiles(caseFile)].map(([server, byName]) => {
    const files = [...byName.values()]
    const owner = plugins.find(({ servers }) => servers.includes(server))
    // Claude Code names a plugin's tools after the plugin, and the graders use those names.
    const name = (owner ? `plugin_${owner.name}_${server}` : server).replace(/[^\w-]/g, '_')
    const tools = Object.fromEntries(files.flatMap((file) => reader.readTool(name, file)))
    return new Placed(
      { name, mode: 'mocked', with_skill_only: owner && true, tools },
      startOfFile(files[0] as string),
    )
  })
  const needPlugin = servers.every(({ value }) => value.with_skill_only)
  return { servers, rules: reader.rules, needPlugin, files: reader.files }
}
