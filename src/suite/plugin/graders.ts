// Reads a plugin case's graders as the members of a `judges` list.

import { existsSync, readdirSync } from 'node:fs'
import { join, parse } from 'node:path'
import * as v from 'valibot'
import { optional } from 'valibot'
import { filledText, words } from '../../checks/fields.js'
import { type Target, target } from '../../checks/grader-targets.js'
import { GRADER_KEYS } from '../../checks/matchers/grader.js'
import type { Located, Place } from '../../system/place.js'
import { nearest } from '../../system/spelling.js'
import { quote } from '../../system/text.js'
import type { Diagnostics } from '../diagnostics.js'
import { weight } from '../schema/checks.js'
import { Placed, placed } from '../yaml/build.js'
import { startOfFile } from '../yaml/document.js'
import { openMarkdown } from '../yaml/markdown.js'
import { readYaml, Unread } from '../yaml/reader.js'
import type { Value } from '../yaml/value.js'

const KEYS_BY_TYPE = {
  ...GRADER_KEYS,
  // The text of a grader's file stands in for `pattern` or `criteria`.
  regex: { ...GRADER_KEYS.regex, pattern: optional(GRADER_KEYS.regex.pattern) },
  llm: { criteria: optional(words), focus: optional(target) },
  baseline: { criteria: optional(words), baseline_file: filledText },
}

const common = v.object({
  type: v.picklist(Object.keys(KEYS_BY_TYPE) as (keyof typeof KEYS_BY_TYPE)[]),
  name: optional(words),
  weight: optional(weight),
  arm: optional(v.picklist(['with-only', 'both'])),
})

type Keys = {
  criteria?: string
  focus?: Target
  target?: Target
  baseline_file?: string
  tool?: string
  pattern?: string
}

interface Written {
  origin: Unread
  /** The name and the text of its file, if it has one. */
  name?: string
  body?: Located<string>
}

interface Reading {
  at: Place
  folder: string
  /** The graders of case.yaml. */
  listed?: Value<unknown[]>
  pathOf(path: Located<string>): Placed<string>
  /** Every mocked server is the plugin's own, so none can be called without it. */
  mocksNeedPlugin: boolean
  diagnostics: Diagnostics
}

/** The judge is shown only what the grader's `focus` names. */
function judgeContext(focus: Target): object {
  const shown = (isShown: boolean): string => (isShown ? 'include' : 'omit')
  return {
    final_message: shown(focus === 'last_message' || focus === 'trace'),
    transcript: shown(focus === 'trace' || focus === 'mock_calls'),
    workspace_diff: 'omit',
    generated_files: focus === 'files' ? 'index' : 'omit',
    files: typeof focus === 'object' ? [focus.path] : undefined,
  }
}

function modelJudge({ pathOf }: Reading, keys: Value<Keys>, { value, at }: Located<string>): object {
  const baseline = keys.get('baseline_file')
  const criterion = baseline
    ? `This run meets these criteria no worse than the attached baseline run does:\n${value}`
    : value
  return {
    type: 'agent_judge',
    votes: 3,
    criteria: [new Placed(criterion, at)],
    context: {
      ...judgeContext(baseline ? 'trace' : (keys.value.focus ?? 'last_message')),
      attachments: baseline && [{ path: pathOf(baseline), label: 'the baseline run' }],
    },
  }
}

function readGrader(
  reading: Reading,
  { origin, name, body }: Written,
): { id: string; at: Place; judge: Placed }[] {
  const { diagnostics } = reading
  const head = readYaml(common, origin, diagnostics)
  if (!head) return []
  const { type, arm } = head.value
  const entries = KEYS_BY_TYPE[type]
  const keys = readYaml(v.object(entries), origin, diagnostics) as Value<Keys> | undefined
  for (const { value: key, at } of head.extras.filter(({ value }) => !Object.hasOwn(entries, value))) {
    const known = [...Object.keys(entries), 'weight', 'arm']
    const advice = nearest(key, known)
      ? `Did you mean "${nearest(key, known)}"?`
      : `Allowed here: ${known.join(', ')}`
    diagnostics.error(at, `unknown key ${quote(key)} in a grader of type ${type}. ${advice}`)
  }
  if (!keys || keys.damaged) return []
  const id = head.value.name ?? name
  const textKey = type === 'regex' ? 'pattern' : 'criteria' in entries ? 'criteria' : undefined
  const text = textKey && (keys.get(textKey) ?? (body?.value ? body : undefined))
  if (!id || (textKey && !text)) {
    diagnostics.error(head.at, `the grader needs ${id ? textKey : 'name'}`)
    return []
  }
  const args = Object.fromEntries(keys.entries().map(([key, value]) => [key, placed(value as Value)]))
  const check =
    textKey === 'criteria' && text
      ? modelJudge(reading, keys, text)
      : { type: 'rule_based', success: [{ grader: { [type]: { ...args, pattern: placed(text) } } }] }
  const readsMocks = (keys.value.target ?? keys.value.focus) === 'mock_calls'
  const needsPlugin = arm
    ? arm === 'with-only'
    : keys.value.tool === 'Skill' || (readsMocks && reading.mocksNeedPlugin)
  const member = { id, weight: head.value.weight ?? 1, with_skill_only: needsPlugin || undefined, ...check }
  return [{ id, at: head.at, judge: new Placed(member, head.at) }]
}

export function readGraders(reading: Reading): { judges: Placed[]; files: string[] } {
  const { folder, listed, diagnostics } = reading
  const home = join(folder, 'graders')
  const names = existsSync(home) ? readdirSync(home).filter((name) => /^[^.].*\.md$/i.test(name)) : []
  const files = names.sort().map((name) => join(home, name))
  const inFiles = files.flatMap((file): Written[] => {
    const markdown = openMarkdown(file, diagnostics)
    if (markdown?.hasFrontMatter)
      return [{ origin: new Unread(markdown.document), name: parse(file).name, body: markdown.body }]
    if (markdown && !/^readme/i.test(parse(file).name))
      diagnostics.warn(startOfFile(file), 'the file has no front matter, so it is no grader and is ignored')
    return []
  })
  const inList = (listed?.items() ?? []).map(({ value }) => ({ origin: value as Unread }))
  const graders = [...inList, ...inFiles].flatMap((written) => readGrader(reading, written))
  for (const [index, { id, at }] of graders.entries()) {
    if (graders.findIndex((each) => each.id === id) < index)
      diagnostics.error(at, `two graders have the name ${quote(id)}`)
  }
  if (graders.length === 0 && diagnostics.errors.length === 0)
    diagnostics.error(listed?.at ?? reading.at, 'the case has no grader: add one as graders/NAME.md')
  return { judges: graders.map(({ judge }) => judge), files }
}
