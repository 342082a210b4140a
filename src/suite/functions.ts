// The keys of an eval file that concern all of its functions: `before_each` and `python`. Loading runs none of their code.
import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { defaultExport } from '../system/jobs.js'
import { isPath } from '../system/process-lookup.js'
import type { LoadContext } from './context.js'
import { isImposed } from './isolation/variables.js'
import { ancestorsOf, findPath, requirePath } from './paths.js'
import type { SuiteYaml } from './schema/suite.js'
import { loadFixedText } from './template/load.js'
import type { Suite } from './types.js'
import type { Value } from './yaml/value.js'

const IS_WINDOWS = process.platform === 'win32'
const IN_VENV = IS_WINDOWS ? '.venv/Scripts/python.exe' : '.venv/bin/python'

export function loadHook(context: LoadContext, source: Value<SuiteYaml>): Suite['beforeEach'] {
  const hook = source.get('before_each')
  if (!hook) return undefined
  const { value: path, at } = requirePath(context, hook.get('path'), 'file')
  const { environment } = context.options
  if (isImposed(context.options))
    context.diagnostics.error(
      at,
      `before_each runs on this machine, which --environment ${environment} does not allow`,
    )
  return { path, export: hook.value.export ?? defaultExport(path), at }
}

/** An interpreter that is missing is an ERROR of the cases that need it. */
function interpreterOf(context: LoadContext, written: Value<string> | undefined): string {
  const { skillRoot, projectRoot } = context
  const named = written && loadFixedText(context, written, 'visible')
  if (named) return isPath(named) ? (findPath(context, named) ?? resolve(skillRoot, named)) : named
  const folders = [...ancestorsOf(skillRoot), projectRoot]
  return (
    folders.map((folder) => join(folder, IN_VENV)).find(existsSync) ?? (IS_WINDOWS ? 'python' : 'python3')
  )
}

export function loadPython(context: LoadContext, source: Value<SuiteYaml>): Suite['python'] {
  const { skillRoot, projectRoot, evalFile } = context
  const roots = [...new Set([skillRoot, projectRoot])].flatMap((root) => [root, join(root, 'src')])
  const command = interpreterOf(context, source.get('python'))
  return { suiteFile: evalFile, command, cwd: projectRoot, roots: roots.filter(existsSync) }
}
