// A `matrix` gives the eval file once for each label, with that label's part merged over `engine`.
import { isMap, type ParsedNode } from 'yaml'
import { oneLine } from '../system/text.js'
import type { LoadContext } from './context.js'
import { mappingAt, scalarAt } from './yaml/build.js'
import { entriesOf, isNothing, resolved, soundEntriesOf, type YamlDocument } from './yaml/nodes.js'

export interface Cell {
  label: string
  /** The labels of all cells, in order. */
  labels: string[]
  /** The eval file as this cell reads it. */
  document: YamlDocument
  /** The cell's part, where the eval file has it. */
  key: ParsedNode
  part: ParsedNode | null
}

/** Mappings are merged key by key. Anything else is replaced. */
function merge(document: YamlDocument, base: ParsedNode | null, over: ParsedNode | null): ParsedNode | null {
  const [lower, upper] = [resolved(document, base), resolved(document, over)]
  if (!isMap(lower) || !isMap(upper)) return over
  const entries = entriesOf(document, lower)
  const own = soundEntriesOf(document, upper)
  if (!own) return over
  for (const [name, { key, node }] of own)
    entries.set(name, { key, node: merge(document, entries.get(name)?.node ?? null, node) })
  return mappingAt(upper, entries.values())
}

export function cellsOf(document: YamlDocument): Cell[] {
  const top = soundEntriesOf(document, document.root)
  const matrix = resolved(document, top?.get('matrix')?.node ?? null)
  if (!top || !isMap(matrix)) return []
  const engine = top.get('engine')?.node ?? null
  const parts = [...entriesOf(document, matrix)].filter(([label]) => !label.startsWith('x-'))
  const labels = parts.map(([label]) => oneLine(label))
  return parts.map(([label, { key, node: part }]) => {
    const merged = isNothing(resolved(document, part)) ? engine : merge(document, engine, part)
    const entries = new Map(top).set('engine', {
      key: top.get('engine')?.key ?? scalarAt(key, 'engine'),
      node: merged,
    })
    const root = mappingAt(document.root, entries.values())
    return { label: oneLine(label), labels, document: { ...document, root }, key, part }
  })
}

/** An option replaces its key in every cell, so the cells would not differ as their labels say. */
export function refuseOverrides({ options, diagnostics }: LoadContext, { document, key, part }: Cell): void {
  const own = entriesOf(document, part)
  const model = entriesOf(document, own.get('model')?.node ?? null)
  const overrides = {
    '--engine': options.engine && own.has('name'),
    '--provider': options.provider && model.has('provider'),
    '--model': options.model && model.has('name'),
  }
  for (const [flag, applies] of Object.entries(overrides)) {
    const message = `${flag} replaces what this cell of the matrix sets, so its label would be untrue`
    if (applies)
      diagnostics.error(document.placeOf(key), `${message}. To run one engine, use --engine-config`)
  }
}
