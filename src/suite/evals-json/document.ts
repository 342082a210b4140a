// Opens an eval file. An evals.json becomes the document of the same suite, with its values at their places in it.
import { Pair, type ParsedNode, Scalar, YAMLMap, YAMLSeq } from 'yaml'
import type { Located, Place } from '../../system/place.js'
import type { LoadContext } from '../context.js'
import { openYaml, startOfFile, type YamlDocument } from '../yaml/document.js'
import { DEFAULT_ENGINE, type EvalEntry, isEvalsJson, readEvalsJson } from './entries.js'

function suiteDocument(entries: EvalEntry[], start: Place): YamlDocument {
  const places = new Map<unknown, Place>()
  const placed = (node: unknown, at: Place): ParsedNode => {
    places.set(node, at)
    return node as ParsedNode
  }
  const text = ({ value, at }: Located<string>): ParsedNode => placed(new Scalar(value), at)
  const list = (items: ParsedNode[], at: Place): ParsedNode =>
    placed(Object.assign(new YAMLSeq(), { items }), at)
  const mapping = (fields: Record<string, ParsedNode | string | undefined>, at: Place): ParsedNode => {
    const items = Object.entries(fields).flatMap(([key, value]) =>
      value
        ? new Pair(text({ value: key, at }), typeof value === 'string' ? text({ value, at }) : value)
        : [],
    )
    return placed(Object.assign(new YAMLMap(), { items }), at)
  }

  const cases = entries.map(({ id, title, description, prompt, files, criteria, at }) =>
    mapping(
      {
        id,
        title,
        description,
        input: mapping({ prompt: text(prompt) }, at),
        context: files[0] && mapping({ copy_files: list(files.map(text), at) }, at),
        judge: criteria[0] && mapping({ type: 'agent_judge', criteria: list(criteria.map(text), at) }, at),
      },
      at,
    ),
  )
  const engine = mapping({ name: DEFAULT_ENGINE }, start)
  const root = mapping({ engine, cases: mapping({ files: list(cases, start) }, start) }, start)
  return { root, targets: new Map(), placeOf: (node) => places.get(node) ?? start }
}

export function openEvalFile({ evalFile, diagnostics }: LoadContext): YamlDocument | undefined {
  if (!isEvalsJson(evalFile)) return openYaml(evalFile, diagnostics)
  const entries = readEvalsJson(evalFile, diagnostics)
  return entries && suiteDocument(entries, startOfFile(evalFile))
}
