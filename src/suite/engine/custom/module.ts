// engine.custom.module
import { dirname } from 'node:path'
import { defaultExport } from '../../../system/jobs.js'
import type { LoadContext } from '../../context.js'
import { requirePath } from '../../paths.js'
import type { ModuleYaml } from '../../schema/engine.js'
import { loadFixedText } from '../../template/load.js'
import { Value } from '../../yaml/value.js'
import type { ModuleTransport } from './types.js'

/** The file is not imported here, since loading a suite runs none of its code. */
export function loadModule(context: LoadContext, module: Value<ModuleYaml>): ModuleTransport {
  const source = module.get('path')
  const known = { skill_dir: context.skillRoot, eval_dir: dirname(context.evalFile) }
  const path = loadFixedText(context, source, 'private', known)
  return {
    kind: 'module',
    path: path ? requirePath(context, new Value(path, source.at, source.field), 'file').value : '',
    export: module.value.export ?? defaultExport(path ?? ''),
    ...(module.value.traces && { traces: true }),
    at: source.at,
  }
}
