// `triggers`: requests for which the agent should use the skill, and requests for which it should not.
import type { Located } from '../../system/place.js'
import { oneLine, quote } from '../../system/text.js'
import type { LoadContext } from '../context.js'
import { columnNamed, markOf, textOf } from '../dataset/cells.js'
import { readTable } from '../dataset/table.js'
import type { TriggersYaml } from '../schema/suite.js'
import { TRIGGER_IDS, type Trigger } from '../types.js'
import { documentOf } from '../yaml/build.js'
import { Unread } from '../yaml/reader.js'
import type { Value } from '../yaml/value.js'
import type { CaseSource } from './load.js'

type Queries = Record<Trigger, Located<string>[]>

async function readQueries(context: LoadContext, path: Value<string>): Promise<Queries | undefined> {
  const queries: Queries = { should: [], should_not: [] }
  const table = await readTable(context, path, ['query', 'should_trigger'])
  if (!table) return undefined
  const { columns, rows } = table
  const [query, flag] = [
    columnNamed(columns, 'query') ?? 'prompt',
    columnNamed(columns, 'should_trigger') ?? '',
  ]
  for (const { cells, at, fault } of rows) {
    const value = textOf(cells.get(query))
    const should = markOf(cells.get(flag))
    if (!fault && value.trim() && should !== undefined)
      queries[should ? 'should' : 'should_not'].push({ value, at })
    else
      context.diagnostics.error(at, fault ?? 'a trigger needs query: text, and should_trigger: true or false')
  }
  return queries.should.length + queries.should_not.length === rows.length ? queries : undefined
}

function listedQueries(triggers: Value<Exclude<TriggersYaml, string>>): Queries {
  return {
    should: triggers.get('should')?.items() ?? [],
    should_not: triggers.get('should_not')?.items() ?? [],
  }
}

export async function listTriggers(
  context: LoadContext,
  triggers: Value<TriggersYaml>,
): Promise<CaseSource[]> {
  const { diagnostics } = context
  const queries =
    typeof triggers.value === 'string'
      ? await readQueries(context, triggers as Value<string>)
      : listedQueries(triggers as Value<typeof triggers.value>)
  if (!queries) return []
  if (queries.should.length + queries.should_not.length === 0 && !triggers.damaged)
    diagnostics.error(triggers.keyAt, 'triggers has no request: give it one, or remove it')
  const wanted = new Set(queries.should.map(({ value }) => value.trim()))
  for (const { value, at } of queries.should_not) {
    if (wanted.has(value.trim()))
      diagnostics.error(at, `${quote(value)} both should and should not trigger the skill`)
  }
  return (['should', 'should_not'] as const).flatMap((trigger) =>
    queries[trigger].map(({ value: prompt, at }, index) => {
      const matcher = trigger === 'should' ? 'skill_used' : 'skill_not_used'
      const document = documentOf(
        { title: oneLine(prompt), input: { prompt }, expect: { rules: [{ [matcher]: true }] } },
        at,
      )
      return {
        origin: new Unread(document),
        defaultId: `${TRIGGER_IDS[trigger]}-${index + 1}`,
        listedAt: triggers.keyAt,
        trigger,
      }
    }),
  )
}
