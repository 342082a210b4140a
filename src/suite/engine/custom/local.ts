// engine.custom.local
import { statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { staysInside } from '../../../checks/fields.js'
import { isWithin } from '../../../system/confine.js'
import { relativePath } from '../../../system/place.js'
import { quote } from '../../../system/text.js'
import type { LoadContext } from '../../context.js'
import { basesOf, hasSkill } from '../../paths.js'
import type { LocalYaml } from '../../schema/engine.js'
import { loadTemplate, type Scope } from '../../template/load.js'
import { KWARG_PREFIX, renderKnown, type Template, usesVariable } from '../../template/parse.js'
import type { Value } from '../../yaml/value.js'
import { loadCommand } from './command.js'
import type { CustomAgent, LocalTransport } from './types.js'

const PATH_VARIABLES = { workspace: '.', input_file: 'input', output_file: 'output' }

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile()
  } catch {
    // An argument need not be a possible path at all.
    return false
  }
}

/** The command starts in the workspace, which has the skill's files at most, and never those of `evals`. */
function warnOfUninstalledFile(context: LoadContext, arg: Template): void {
  const { skillRoot } = context
  const text = renderKnown(arg, { workspace: '.' }) ?? ''
  // Each word too, for `--config=agent.toml` and for the script of `sh -c`.
  for (const word of new Set([text, ...text.split(/[\s=;&|'"]+/)])) {
    const file =
      staysInside(word) &&
      basesOf(context)
        .map((base) => join(base, word))
        .find(isFile)
    if (!file) continue
    const installed =
      hasSkill(skillRoot) && file === join(skillRoot, word) && !isWithin(join(skillRoot, 'evals'), file)
    if (installed) continue
    const advice = `Write \${skill_dir}/${relativePath(skillRoot, file)}`
    context.diagnostics.warn(
      arg.at,
      `${arg.field} names ${word}, which is not copied to the workspace, where the command starts. ${advice}`,
    )
  }
}

export function loadLocal(
  context: LoadContext,
  local: Value<LocalYaml>,
  scope: Scope,
  { env, kwargs }: Pick<CustomAgent, 'env' | 'kwargs'>,
): LocalTransport {
  const loadPath = (key: 'cwd' | 'input_file' | 'output_file'): Template | undefined => {
    const source = local.get(key)
    if (!source?.value) return undefined
    const template = loadTemplate(context, source, scope, 'visible')
    const known = renderKnown(template, {
      ...PATH_VARIABLES,
      skill_dir: context.skillRoot,
      eval_dir: dirname(context.evalFile),
    })
    if (known && !staysInside(known)) {
      context.diagnostics.error(
        source.at,
        `${source.field} must stay inside the workspace, but is ${quote(known)}`,
      )
    }
    return template
  }
  const command = loadCommand(context, local, scope)
  if (local.lacks('cwd')) for (const arg of command.args) warnOfUninstalledFile(context, arg)
  const outputFile = loadPath('output_file')
  const carriers = Object.entries(kwargs).flatMap(([key, value]) =>
    usesVariable(value, 'output_file') ? [KWARG_PREFIX + key] : [],
  )
  const namesOutputFile = [...command.args, ...Object.values(env)].some((template) =>
    ['output_file', ...carriers].some((name) => usesVariable(template, name)),
  )
  const paths = { cwd: loadPath('cwd'), inputFile: loadPath('input_file'), outputFile }
  return { kind: 'local', ...command, ...paths, readsOutputFile: Boolean(outputFile) || namesOutputFile }
}
