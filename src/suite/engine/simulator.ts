import type { LoadContext } from '../context.js'
import type { UserSimulatorYaml } from '../schema/suite.js'
import { loadTimeLimit } from '../time-limit.js'
import type { Value } from '../yaml/value.js'
import { resolveConnection, splitModel } from './connection.js'
import type { Simulator } from './types.js'

export function loadSimulator(
  context: LoadContext,
  source: Value<UserSimulatorYaml> | undefined,
): Simulator | undefined {
  if (!source) return undefined
  const { provider, model, protocol } = source.value
  const at = source.keyAt
  const written = provider || !model ? { provider, model } : splitModel(model)
  const vendor = protocol ?? (written.provider === 'anthropic' ? 'anthropic' : 'openai')
  const connection = resolveConnection(context, { written, vendor, at })
  if (!connection.model && !source.damaged)
    context.diagnostics.error(at, 'user_simulator needs model: the name of the model that plays the user')
  const kind = vendor === 'anthropic' ? 'anthropic_messages' : 'openai_chat'
  return {
    engine: { kind, name: 'user_simulator', connection, stateful: true, kwargs: {}, at },
    timeLimit: loadTimeLimit(source.get('timeout_seconds')),
  }
}
