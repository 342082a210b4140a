// The parts that several transports have: a command, and `env` or headers.
import type { LoadContext } from '../../context.js'
import {
  type Exposure,
  HOW_TO_GIVE_A_KEY,
  loadNamedTemplate,
  loadTemplate,
  type Scope,
} from '../../template/load.js'
import type { Template } from '../../template/parse.js'
import type { Value } from '../../yaml/value.js'
import type { CommandTemplate } from './types.js'

/** Headers or `env`. An entry that needs a missing key is left out, so it cannot blank the user's own variable. */
export function loadEntries(
  context: LoadContext,
  entries: Value<Record<string, string>> | undefined,
  scope: Scope,
  exposure: Exposure,
): Record<string, Template> {
  const loaded = (entries?.entries() ?? []).flatMap((entry) => {
    const template = loadNamedTemplate(context, entry, scope, exposure)
    const needsKey = template.parts.some(
      (part) => typeof part !== 'string' && part.name === 'api_key' && !part.fallback,
    )
    if (scope.hasKey || !needsKey) return [[entry[0], template] as const]
    const message = `${template.field} is left out: it uses \${api_key} and there is no key. ${HOW_TO_GIVE_A_KEY}`
    context.diagnostics.warn(template.at, message)
    return []
  })
  return Object.fromEntries(loaded)
}

export function loadCommand(
  context: LoadContext,
  source: Value<{ command: string; args?: string[] }>,
  scope: Scope,
): CommandTemplate {
  return {
    command: loadTemplate(context, source.get('command'), scope, 'visible'),
    args: (source.get('args')?.items() ?? []).map((arg) => loadTemplate(context, arg, scope, 'visible')),
  }
}
