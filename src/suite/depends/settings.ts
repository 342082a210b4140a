// Which of a suite's variables are part of what its agent is, and which are only keys that pay for it.

import { isSecretName, secretsIn } from '../../system/credentials.js'
import { Masker } from '../../system/mask.js'
import { readDotEnv } from '../dotenv.js'
import type { EngineConfig } from '../engine/types.js'
import type { Suite } from '../types.js'
import { dotEnvFolders } from './dependencies.js'

/** Hides the secrets that come from the user's environment. What a suite spells out counts, whatever its name. */
export function maskerOfKeys({ secrets, hostEnv, declaredEnv }: Suite): Masker {
  const inherited = Object.entries(hostEnv).flatMap(([name, value]) => (name in declaredEnv ? [] : [value]))
  return new Masker(secrets.filter((secret) => inherited.some((value) => value.includes(secret))))
}

/** Any variable that reaches `custom.env` is masked, but one such as the agent's mode is part of what the agent is. */
export function engineSettings(engine: EngineConfig): unknown[] {
  return engine.kind === 'custom' ? Object.entries(engine.env).filter(([name]) => !isSecretName(name)) : []
}

function namesInDotEnv(folder: string): string[] {
  try {
    return Object.keys(readDotEnv(folder))
  } catch {
    // Loading has warned of it.
    return []
  }
}

/** The variables that `.env` names, as the agent gets them and without their secrets. */
function dotEnvSettings(suite: Suite): string[][] {
  return [...new Set(dotEnvFolders(suite).flatMap(namesInDotEnv))]
    .filter((name) => !isSecretName(name) && !name.startsWith('EVALCASE_'))
    .sort()
    .map((name) => {
      const value = suite.env[name] ?? ''
      return [name, new Masker(secretsIn(name, value)).text(value)]
    })
}

/** Where commands run, without what only says how to get there. */
export function isolationSettings({ isolation, hasOwnHome }: Suite): unknown[] {
  if (!isolation) return hasOwnHome ? ['own home'] : []
  const container =
    isolation.type === 'sandbox' ? [] : [isolation.image, isolation.mount, isolation.entrypoint]
  return [isolation.type, isolation.hosts, ...container]
}

export function suiteSettings(suite: Suite): unknown[] {
  return [
    ...engineSettings(suite.engine),
    ...dotEnvSettings(suite),
    ...Object.entries(suite.declaredEnv),
    ...suite.setupSteps,
    ...isolationSettings(suite),
  ]
}
