// What the tools of a mocked server do.
import { readdirSync } from 'node:fs'
import { fitsWhere } from '../../checks/where.js'
import type { MockedTool } from '../../suite/schema/mcp.js'
import { getOrInsert } from '../../system/collections.js'
import { confine, readInside, writeInside } from '../../system/confine.js'
import { asText, isObject, type JsonObject, mapStrings } from '../../system/json.js'
import { LIMITS } from '../../system/limits.js'
import { decode } from '../../system/text.js'

type Arguments = Record<string, unknown>

export interface Tool {
  name: string
  description: string
  inputSchema: JsonObject & { type: 'object' }
  call(args: Arguments): string
}

const PLACEHOLDER = /\{\{\s*params\.([\w.-]+)\s*(?:\|\s*default:\s*(?:'([^']*)'|"([^"]*)")\s*)?\}\}/g

function lookUp(args: Arguments, path: string): unknown {
  const step = (value: unknown, key: string): unknown =>
    isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined
  return step(args, path) ?? path.split('.').reduce(step, args)
}

/** Some models send only the arguments that a schema names, so it names those that the answers use. */
function inferredSchema(answers: MockedTool['answers']): JsonObject {
  const properties = new Map<string, JsonObject>()
  for (const [path, value] of answers.flatMap(({ where = {} }) => Object.entries(where))) {
    const [, name, deeper] = /^\$(?:\.|\[['"])([^.[\]'"*]+)(?:['"]\])?(.*)/.exec(path) ?? []
    if (!name) continue
    // Without a type, a model may send 4411 where the answer waits for "4411".
    const type = deeper || typeof value === 'object' ? undefined : typeof value
    const agrees = !properties.has(name) || properties.get(name)?.type === type
    properties.set(name, type && agrees ? { type } : {})
  }
  mapStrings(
    answers.map(({ response, error }) => response ?? error ?? null),
    (text) => {
      for (const [, path = ''] of text.matchAll(PLACEHOLDER))
        getOrInsert(properties, path.replace(/\..*/, ''), () => ({}))
      return text
    },
  )
  return { properties: Object.fromEntries(properties), additionalProperties: true }
}

export function mockedTool({ name, description, inputSchema, answers }: MockedTool): Tool {
  const fill = (text: string, args: Arguments): string =>
    text.replace(PLACEHOLDER, (_, path, single, double) =>
      asText(lookUp(args, path) ?? single ?? double ?? ''),
    )
  return {
    name,
    description: description ?? name,
    inputSchema: { ...(inputSchema ?? inferredSchema(answers)), type: 'object' },
    call(args) {
      const answer = answers.find(({ where }) => !where || fitsWhere(args as JsonObject, where))
      if (!answer) throw new Error(`the mocked tool ${name} has no answer for ${JSON.stringify(args)}`)
      const said = asText(mapStrings(answer.error ?? answer.response ?? null, (text) => fill(text, args)))
      if ('error' in answer) throw new Error(said)
      return said
    },
  }
}

function fileTool(
  name: string,
  description: string,
  keys: string[],
  run: (...texts: string[]) => string,
): Tool {
  const properties = Object.fromEntries(keys.map((key) => [key, { type: 'string' }]))
  return {
    name,
    description,
    inputSchema: { type: 'object', properties, required: keys },
    call(args) {
      const missing = keys.find((key) => typeof args[key] !== 'string')
      if (missing) throw new Error(`${name} needs ${missing}, as text`)
      return run(...keys.map((key) => String(args[key])))
    },
  }
}

export function filesystemTools(workspace: string): Tool[] {
  return [
    fileTool('read_file', 'Read a text file in the workspace.', ['path'], (path) =>
      decode(readInside(workspace, path, LIMITS.resultBytes)),
    ),
    fileTool('write_file', 'Write a text file in the workspace.', ['path', 'content'], (path, content) => {
      writeInside(workspace, path, content)
      return `Wrote ${path}`
    }),
    fileTool('list_directory', 'List a folder of the workspace. Its root is ".".', ['path'], (path) =>
      readdirSync(confine(workspace, path), { withFileTypes: true })
        .map((entry) => `${entry.isDirectory() ? '[DIR]' : '[FILE]'} ${entry.name}`)
        .join('\n'),
    ),
  ]
}
