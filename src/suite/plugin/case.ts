// Reads a case of `claude plugin eval`, from its prompt.md, its case.yaml or both, as a case of our own format.

import { existsSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import * as v from 'valibot'
import { optional } from 'valibot'
import { between, filledText, json, text, words } from '../../checks/fields.js'
import { type Located, type Place, relativePath } from '../../system/place.js'
import { nearest } from '../../system/spelling.js'
import { quote } from '../../system/text.js'
import { Diagnostics } from '../diagnostics.js'
import { caseVariables, claudeCodeSchema } from '../schema/case.js'
import { Placed, placed } from '../yaml/build.js'
import { openYaml, startOfFile } from '../yaml/document.js'
import { openMarkdown } from '../yaml/markdown.js'
import { readYaml } from '../yaml/reader.js'
import type { Value } from '../yaml/value.js'
import { readGraders } from './graders.js'
import {
  casesAmong,
  evalsFolderAround,
  isPluginCase,
  manifestOf,
  pluginAround,
  readPlugin,
} from './layout.js'
import { readMocks } from './mocks.js'

const about = {
  schema_version: optional(v.pipe(text, v.regex(/^1(\.\d+)*$/, 'must be 1.x'))),
  name: optional(words),
  description: optional(text),
  expected_outcome: optional(text),
  tags: optional(v.array(filledText)),
  plugins: optional(v.array(filledText)),
  runs: optional(between(1, 50)),
}

const execution = {
  ...claudeCodeSchema.entries,
  timeout_seconds: optional(between(1, 3600, v.number())),
  env: optional(caseVariables),
  artifact_publish: optional(json),
  growthbook_overrides: optional(json),
}

const promptSchema = v.object({ ...about, ...execution })

const caseFileSchema = v.object({
  ...about,
  execution: optional(v.object({ ...execution, prompt: optional(words) })),
  context: optional(
    v.object({
      scaffold_script: optional(filledText),
      add_dirs: optional(v.array(filledText)),
      history_file: optional(filledText),
    }),
  ),
  graders: optional(v.array(v.lazy(() => json))),
})

/** `claude plugin eval` offers these tools whatever a case lists. */
const ALWAYS_OFFERED = ['Read', 'Glob', 'Grep', 'Skill', 'Agent', 'ToolSearch']

type Settings = v.InferOutput<typeof promptSchema>

export interface PluginCase {
  id: string
  yaml: Record<string, unknown>
  at: Place
  /** The roots of the plugins that it runs with. */
  plugins: string[]
  /** All the files that it was read from. */
  files: string[]
}

/** As in `claude plugin eval`, an unknown key is an error in prompt.md and is passed over in case.yaml. */
function reportUnknownKeys(
  diagnostics: Diagnostics,
  front: Value | undefined,
  mappings: (Value | undefined)[],
): void {
  const known = Object.keys(promptSchema.entries)
  for (const { value: key, at } of front?.extras ?? []) {
    const likely = nearest(key, known)
    diagnostics.error(
      at,
      `unknown key ${quote(key)}. ${likely ? `Did you mean "${likely}"?` : `Allowed here: ${known.join(', ')}`}`,
    )
  }
  for (const { value: key, at } of mappings.flatMap((mapping) => mapping?.extras ?? []))
    diagnostics.warn(at, `unknown key ${quote(key)} is ignored`)
}

/** The case's two files as one. A key in prompt.md wins. */
function openCase(folder: string, diagnostics: Diagnostics) {
  const [promptFile, yamlFile] = [join(folder, 'prompt.md'), join(folder, 'case.yaml')]
  const markdown = existsSync(promptFile) ? openMarkdown(promptFile, diagnostics) : undefined
  const document = existsSync(yamlFile) ? openYaml(yamlFile, diagnostics) : undefined
  const front = markdown && readYaml(promptSchema, markdown, diagnostics)
  const top = document && readYaml(caseFileSchema, { document }, diagnostics)
  const [inner, context] = [top?.get('execution'), top?.get('context')]
  reportUnknownKeys(diagnostics, front, [top, inner, context])
  const levels = [front, inner, top] as (Value<Settings> | undefined)[]
  const setting = <Key extends keyof Settings>(key: Key) =>
    levels.map((level) => level?.get(key)).find(Boolean) as Value<NonNullable<Settings[Key]>> | undefined
  const prompt: Located<string> | undefined = markdown?.body.value ? markdown.body : inner?.get('prompt')
  return {
    setting,
    prompt,
    context,
    graders: top?.get('graders'),
    files: [promptFile, yamlFile].filter(existsSync),
  }
}

function pluginsOf(file: string, listed: Value<string[]> | undefined, diagnostics: Diagnostics): string[] {
  if (!listed) return [pluginAround(file) ?? []].flat()
  return listed.items().flatMap(({ value, at, field }) => {
    const root = resolve(dirname(file), value.replaceAll('\\', '/'))
    if (manifestOf(root)) return root
    diagnostics.error(at, `${field}: there is no plugin in ${root}`)
    return []
  })
}

/** A plugin's cases are one suite, for which its manifest stands. A case that runs with other plugins is a suite by itself. */
export function suiteFileOf(file: string): string {
  const unheard = new Diagnostics()
  const [root, other] = pluginsOf(file, openCase(dirname(file), unheard).setting('plugins'), unheard)
  return (root && !other && root === pluginAround(file) && manifestOf(root)) || file
}

/** The suites of the plugin cases among these files. */
export function suiteFilesOf(files: string[]): string[] {
  const isResult = (file: string): boolean =>
    /(^|\/)(results|mocks)\//.test(relativePath(evalsFolderAround(file), file))
  return [
    ...new Set(
      casesAmong(files)
        .filter((file) => isPluginCase(file) && !isResult(file))
        .map(suiteFileOf),
    ),
  ]
}

/** `skillRoot` is where the case's paths will start. */
export function readPluginCase(file: string, skillRoot: string, diagnostics: Diagnostics): PluginCase {
  const folder = dirname(file)
  const at = startOfFile(file)
  const { setting, prompt, context, graders: listed, files } = openCase(folder, diagnostics)
  if (!prompt && diagnostics.errors.length === 0)
    diagnostics.error(at, 'the case needs a prompt: the text of prompt.md, or execution.prompt in case.yaml')
  for (const key of [
    setting('artifact_publish'),
    setting('growthbook_overrides'),
    context?.get('history_file'),
  ])
    if (key?.value)
      diagnostics.error(key.keyAt, `${key.field} is not supported, so this case cannot run in evalcase`)

  const pathOf = ({ value, at }: Located<string>): Placed<string> =>
    new Placed(relativePath(skillRoot, resolve(folder, value.replaceAll('\\', '/'))), at)
  const plugins = pluginsOf(file, setting('plugins'), diagnostics)
  const mocks = readMocks(file, plugins.map(readPlugin), diagnostics)
  const graders = readGraders({ at, folder, listed, pathOf, mocksNeedPlugin: mocks.needPlugin, diagnostics })
  const scaffold = context?.get('scaffold_script')
  const id = setting('name')?.value ?? basename(folder)
  const forClaudeCode = Object.keys(claudeCodeSchema.entries).map((key) => [
    key,
    placed(setting(key as 'model')),
  ])
  const yaml = {
    id,
    description:
      [setting('description'), setting('expected_outcome')]
        .flatMap((each) => each?.value.trim() ?? [])
        .join('\n\n') || undefined,
    tags: placed(setting('tags')),
    input: { prompt: placed(prompt) },
    context: (scaffold || setting('env')) && {
      setup_script: scaffold && pathOf(scaffold),
      env: placed(setting('env')),
    },
    constraints: {
      trials: placed(setting('runs')) ?? 3,
      timeout_seconds: placed(setting('timeout_seconds')),
    },
    claude_code: {
      ...Object.fromEntries(forClaudeCode),
      max_turns: placed(setting('max_turns')) ?? 10,
      allowed_tools: [...new Set([...ALWAYS_OFFERED, ...(setting('allowed_tools')?.value ?? [])])],
    },
    mcp: mocks.servers[0] && { servers: mocks.servers },
    collect_changes: true,
    expect: mocks.rules[0] && { rules: mocks.rules },
    judges: graders.judges,
  }
  return { id, yaml, at, plugins, files: [...files, ...graders.files, ...mocks.files] }
}
