// Opens an eval file. An evals.json becomes the document of the same suite, with its values at their places in it.
import { resolve } from 'node:path'
import { relativePath } from '../../system/place.js'
import type { LoadContext } from '../context.js'
import { documentOf, Placed } from '../yaml/build.js'
import { openYaml, startOfFile, type YamlDocument } from '../yaml/document.js'
import type { EvalEntry } from './case.js'
import { DEFAULT_ENGINE, type Evals, isEvalsJson, readEvalsJson } from './entries.js'

/** The `context.files` of an entry's case. */
export function writtenFiles({ files }: EvalEntry): object | undefined {
  const written = files.flatMap((file) =>
    'content' in file ? [[file.path, new Placed(file.content, file.at)]] : [],
  )
  return written[0] && Object.fromEntries(written)
}

/** The `skills` of the suite, or undefined where the default is right. */
export function skillsKey({ skills }: Evals, skillRoot: string): object[] | undefined {
  if (skills.every((folder) => folder === skillRoot)) return undefined
  return skills.map((folder) => ({ source: 'local_path', path: relativePath(skillRoot, folder) || '.' }))
}

function caseOf(entry: EvalEntry, skillRoot: string): Placed {
  const copies = entry.files.flatMap((file) => {
    if (!('source' in file)) return []
    const isInPlace = resolve(skillRoot, file.path) === file.source
    return new Placed(
      isInPlace ? file.path : { from: relativePath(skillRoot, file.source), to: file.path },
      file.at,
    )
  })
  const context = { files: writtenFiles(entry), copy_files: copies[0] && copies }
  return new Placed({ ...entry.yaml, context }, entry.at)
}

export function openEvalFile({ evalFile, skillRoot, diagnostics }: LoadContext): YamlDocument | undefined {
  if (!isEvalsJson(evalFile)) return openYaml(evalFile, diagnostics)
  const evals = readEvalsJson(evalFile, diagnostics)
  if (!evals) return undefined
  const suite = {
    skills: skillsKey(evals, skillRoot),
    engine: { name: DEFAULT_ENGINE },
    cases: { files: evals.entries.map((entry) => caseOf(entry, skillRoot)) },
  }
  return documentOf(suite, startOfFile(evalFile))
}
