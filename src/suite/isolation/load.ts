// The suite's `environment` block, and the variables that its commands start with.

import { secretsOf } from '../../system/credentials.js'
import { addSecrets, type LoadContext } from '../context.js'
import type { EnvironmentYaml } from '../schema/environment.js'
import { VARIANT_VARIABLE } from '../template/parse.js'
import type { Value } from '../yaml/value.js'
import type { SuiteEnvironment } from './types.js'

const ISOLATION_KEYS = ['image', 'network_policy', 'allowed_egress', 'sandbox_template'] as const

export function loadEnvironment(
  context: LoadContext,
  environment: Value<EnvironmentYaml> | undefined,
): SuiteEnvironment {
  const { diagnostics, options } = context
  const own = environment?.value.env ?? {}
  const reserved = environment?.get('env')?.get(VARIANT_VARIABLE)
  if (reserved)
    diagnostics.error(reserved.keyAt, `${VARIANT_VARIABLE} is reserved: it is set to the attempt's variant`)
  addSecrets(context, secretsOf(own))

  const type = environment?.get('type')
  const onHost = options.environment === 'none' || (type?.value ?? 'none') === 'none'
  for (const key of onHost && !options.environment && !environment?.damaged ? ISOLATION_KEYS : []) {
    const setting = environment?.get(key)
    if (!setting) continue
    const message = `${setting.field} has no effect with environment.type: none, where commands run on this machine`
    if (type) diagnostics.warn(setting.keyAt, message)
    else diagnostics.error(setting.keyAt, `${message}. Say which type you mean`)
  }
  // The key reaches an agent only where a template asks for it.
  const { EVALCASE_API_KEY: _key, ...inherited } = context.env
  return {
    env: { ...inherited, ...own },
    declaredEnv: own,
    sandbox: onHost ? undefined : type?.located(),
    setupSteps: (environment?.get('setup_steps')?.items() ?? []).map((step) => step.get('run').located()),
  }
}
