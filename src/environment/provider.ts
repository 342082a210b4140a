import type { Suite } from '../suite/types.js'
import { asExecutionError, ExecutionError } from '../system/errors.js'
import { hostProvider } from './host.js'
import type { Provider } from './types.js'

async function provide(suite: Suite): Promise<Provider> {
  const { isolation } = suite
  if (!isolation) return hostProvider
  if (isolation.refusal) throw new ExecutionError(isolation.refusal.message, { at: isolation.refusal.at })
  if (process.platform === 'win32')
    throw new ExecutionError('it is not available on Windows: run evalcase in WSL')
  if (isolation.type === 'sandbox')
    return (await import('./sandbox/provider.js')).sandboxProvider(suite, isolation)
  if (isolation.type === 'docker')
    return (await import('./remote/docker.js')).dockerProvider(suite, isolation)
  return (await import('./remote/opensandbox.js')).openSandboxProvider(suite, isolation)
}

/** Throws, with what is missing, when the suite's environment cannot be provided. */
export function providerOf(suite: Suite): Promise<Provider> {
  return provide(suite).catch((error: unknown) => {
    const { type, at, imposed } = suite.isolation ?? {}
    const { message, ...details } = asExecutionError(error, { at })
    const way = imposed
      ? ''
      : '\nTo run the suite on this machine, with no isolation, pass --environment none'
    throw new ExecutionError(`the ${type} environment cannot be provided: ${message}${way}`, {
      ...details,
      kind: 'permanent',
    })
  })
}
