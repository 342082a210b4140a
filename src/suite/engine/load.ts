// An engine block, with the options that override it.
import { existsSync } from 'node:fs'
import type { Options } from '../../options/options.js'
import { nearest } from '../../system/spelling.js'
import { type LoadContext, loadTimeLimit } from '../context.js'
import { type EngineYaml, engineFileSchema } from '../schema/engine.js'
import type { UserSimulatorYaml } from '../schema/suite.js'
import { loadFixedText } from '../template/load.js'
import { readYamlFile } from '../yaml/reader.js'
import type { Value } from '../yaml/value.js'
import { isKnownProvider, resolveConnection, splitModel } from './connection.js'
import { loadCustomEngine } from './custom/load.js'
import { BUILT_IN_ENGINES, type BuiltInName, builtIn, builtInNamed, exactVersion } from './names.js'
import type { Connection, EngineConfig, Simulator } from './types.js'

export type EngineOverrides = Pick<Options, 'engine' | 'provider' | 'model' | 'engineKwarg'>

/** The `engine` block of a file that an option names. */
export function readEngineFile(
  { diagnostics }: LoadContext,
  file: string,
  flag: string,
): Value<EngineYaml> | undefined {
  if (!existsSync(file)) return void diagnostics.error(undefined, `${flag}: there is no file ${file}`)
  return readYamlFile(engineFileSchema, file, diagnostics)?.get('engine')
}

function writtenConnection(context: LoadContext, engine: Value<EngineYaml>, forced: Connection): Connection {
  const read = (key: 'provider' | 'name' | 'base_url'): string | undefined => {
    const source = engine.get('model')?.get(key)
    return source && loadFixedText(context, source, 'private')
  }
  return {
    // A value that is replaced is only compared, so a variable in it need not be set.
    provider: forced.provider ? engine.value.model?.provider : read('provider'),
    model: forced.model ? engine.value.model?.name : read('name'),
    baseUrl: read('base_url'),
    price: engine.value.model?.price,
  }
}

/** Many models are named `org/name`, so `--model` names a provider only when that is a known one. */
function forcedConnection(
  context: LoadContext,
  { model: written }: EngineYaml,
  kind: BuiltInName | undefined,
  { provider, model }: EngineOverrides,
): Connection {
  if (provider || !model) return { provider, model }
  const split = splitModel(model)
  const isFlag = model === context.options.model
  const cliKnowsProviders = kind === 'opencode' && !written?.base_url
  if (!split.provider || !isFlag || cliKnowsProviders || split.provider === written?.provider) return split
  return isKnownProvider(context, split.provider) ? split : { model }
}

function splitKwarg(pair: string): [string, string] {
  const equals = pair.indexOf('=')
  return [pair.slice(0, equals), pair.slice(equals + 1)]
}

function refuseUnknown(
  { diagnostics }: LoadContext,
  engine: Value<EngineYaml>,
  name: string | undefined,
): undefined {
  if (engine.damaged) return undefined
  const builtIns = Object.keys(BUILT_IN_ENGINES)
  if (!name)
    return void diagnostics.error(
      engine.keyAt,
      `${engine.field} needs name: your agent's, or ${builtIns.join(', ')}`,
    )
  const at = engine.get('name')?.at ?? engine.keyAt
  diagnostics.error(at, `unsupported agent "${name}": missing engine.custom`)
  const likely = nearest(name, builtIns)
  if (likely) diagnostics.error(at, `did you mean the built-in engine ${likely}?`)
}

function takesKey(kind: BuiltInName | undefined, { custom }: EngineYaml): boolean {
  return Boolean(kind) || JSON.stringify(custom ?? '').includes('${api_key')
}

export function loadEngine(
  context: LoadContext,
  engine: Value<EngineYaml>,
  overrides: EngineOverrides = {},
): EngineConfig | undefined {
  for (const legacy of [engine.get('entry'), engine.get('model')?.get('params')]) {
    if (legacy) context.diagnostics.warn(legacy.keyAt, `${legacy.field} is no longer used, and is ignored`)
  }
  const name = overrides.engine ?? engine.value.name
  const kind = name ? builtInNamed(name) : undefined
  const at = engine.get('name')?.at ?? engine.keyAt
  const forced = forcedConnection(context, engine.value, kind, overrides)
  const written = writtenConnection(context, engine, forced)
  const custom = engine.get('custom')
  const usesKey = takesKey(kind, engine.value)
  const vendor = kind && builtIn(kind).vendor
  const connection = resolveConnection(context, { written, forced, vendor, usesKey, at })
  const kwargOverrides = Object.fromEntries((overrides.engineKwarg ?? []).map(splitKwarg))
  if (!name || !(kind || custom)) return refuseUnknown(context, engine, name)

  // A version and kwargs mean something only to the engine that they were written for.
  const replaced = kind && engine.value.name && kind !== builtInNamed(engine.value.name)
  const base = { name, version: replaced ? undefined : engine.value.version, connection, at }
  const kwargs = { ...(replaced ? {} : engine.value.kwargs), ...kwargOverrides }
  if (kind && builtIn(kind).cli && base.version && !exactVersion(base.version)) {
    const message = `engine.version is ${base.version}, which is not one exact version, so the CLI's is not checked`
    context.diagnostics.warn(engine.get('version')?.at ?? at, message)
  }
  if (kind) return { ...base, kind, stateful: true, kwargs }
  const parts =
    custom && loadCustomEngine(context, custom, { hasKey: Boolean(connection.apiKey), kwargOverrides })
  return parts && { ...base, ...parts }
}

/** The engine under test. It becomes the context's `agent`, whose provider a key that names none belongs to. */
export function loadAgent(context: LoadContext, engine: Value<EngineYaml>): EngineConfig | undefined {
  const agent = loadEngine({ ...context, agent: undefined }, engine, context.options)
  const kind = agent?.kind === 'custom' ? undefined : agent?.kind
  const provider = agent?.connection.provider ?? (kind && builtIn(kind).vendor)
  context.agent = agent && { provider, usesKey: takesKey(kind, engine.value), engine: agent }
  return agent
}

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
