import type { CustomEngineConfig } from '../../suite/agent/types.js'
import type { Suite } from '../../suite/types.js'
import { asExecutionError, ExecutionError } from '../../system/errors.js'
import { loadHttpClient } from '../../system/http.js'
import { ensureProcessHost } from '../../system/processes.js'
import type { Attempt } from '../../workspace/attempt.js'
import type { Call, Engine, Session, SessionResult } from '../types.js'
import { sendOverHttp } from './http.js'
import { defaultFiles, sendLocal } from './local.js'
import { type Payload, parseResult } from './result.js'
import { ServiceRunner } from './service.js'
import { callValues, Renderer, suiteValues } from './variables.js'

function openSession(config: CustomEngineConfig, attempt: Attempt, service?: ServiceRunner): Session {
  const { transport, responseFormat } = config
  const base = { ...suiteValues(config, attempt.suite, service?.port), ...defaultFiles(attempt.workspace) }
  let previous: { sessionId?: string } | undefined

  function transmit(call: Call): Promise<Payload> {
    const render = new Renderer(config, callValues(base, attempt, call, previous?.sessionId))
    if (transport.kind === 'local') return sendLocal(config, transport, attempt, render, call.signal)
    return sendOverHttp(transport, attempt.workspace, render, call.signal).catch(async (error: unknown) => {
      throw asExecutionError(service && !call.signal.aborted ? await service.explain(error) : error, {
        at: transport.url.at,
      })
    })
  }

  return {
    async send(call): Promise<SessionResult> {
      if (previous && !previous.sessionId) {
        throw new ExecutionError(
          'the result of the turn before has no session_id, which a stateful agent must return for the talk to go on',
        )
      }
      const result = parseResult(await transmit(call), responseFormat, attempt.warn)
      if (config.stateful) previous = { sessionId: result.session_id }
      return result
    },
    close: async () => {},
  }
}

export function customEngine(config: CustomEngineConfig, suite: Suite): Engine {
  const service = config.service && new ServiceRunner(config.service, config, suite)
  return {
    skillDir: '',
    stateful: config.stateful,
    seesWorkspace: config.transport.kind === 'local',
    timeLimit: config.timeLimit,
    async ready(): Promise<void> {
      if (config.transport.kind === 'http') await loadHttpClient()
      else ensureProcessHost()
      await service?.ready()
    },
    open: async (attempt) => openSession(config, attempt, service),
    close: async () => service?.stop(),
  }
}
