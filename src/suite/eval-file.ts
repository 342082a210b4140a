import { basename } from 'node:path'
import type { LoadContext } from './context.js'
import { openYaml, startOfFile, type YamlDocument } from './yaml/document.js'

export function openEvalFile({ evalFile, diagnostics }: LoadContext): YamlDocument | undefined {
  if (basename(evalFile) !== 'evals.json') return openYaml(evalFile, diagnostics)
  return void diagnostics.error(startOfFile(evalFile), 'evals.json is not supported yet')
}
