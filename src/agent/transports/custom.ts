import { ignoresWorkspace, needsSessionId } from '../../suite/engine/custom/abilities.js'
import type { AcpTransport, HttpTransport, LocalTransport } from '../../suite/engine/custom/types.js'
import type { CustomEngineConfig } from '../../suite/engine/types.js'
import type { Suite } from '../../suite/types.js'
import { asExecutionError, ExecutionError } from '../../system/errors.js'
import { loadHttpClient } from '../../system/http.js'
import { LIMITS } from '../../system/limits.js'
import { ensureProcessHost } from '../../system/processes.js'
import type { Attempt } from '../../workspace/attempt.js'
import { nextSessionId } from '../decoders/paths.js'
import { Pace } from '../pace.js'
import type { Call, Engine, Role, Session, SessionResult } from '../types.js'
import { sendOverHttp } from './http.js'
import { locateCommand, sendLocal } from './local.js'
import { openModuleSession } from './module/session.js'
import { type Payload, readPayload } from './payload.js'
import { ServiceRunner } from './service.js'
import { callValues, Renderer, sessionValues, suiteValues, type Values } from './templates.js'

/** A command or an endpoint: each call is a request filled in from templates, and a payload that answers it. */
function openSession(
  config: CustomEngineConfig,
  transport: LocalTransport | HttpTransport,
  attempt: Attempt,
  values: Values,
  service?: ServiceRunner,
): Session {
  const workspace =
    transport.kind === 'local'
      ? attempt.environment.workspace
      : ignoresWorkspace(config)
        ? ''
        : attempt.workspace
  const base = sessionValues(values, workspace)
  const paths = transport.kind === 'http' ? transport.response : undefined
  let previous: { sessionId?: string } | undefined

  async function transmit(call: Call): Promise<Payload> {
    const render = new Renderer(
      config,
      callValues(base, attempt, call, {
        ...previous,
        batch: !config.stateful,
        remote: transport.kind === 'http',
      }),
    )
    if (transport.kind === 'local') return sendLocal(config, transport, attempt, render, call.signal)
    const explain = async (error: unknown): Promise<ExecutionError> =>
      asExecutionError(service && !call.signal.aborted ? await service.explain(error) : error, {
        at: transport.url.at,
      })
    try {
      const payload = await sendOverHttp(transport, config.responseFormat, attempt, render, call.signal)
      return { ...payload, broken: payload.broken && (await explain(payload.broken)) }
    } catch (error) {
      throw await explain(error)
    }
  }

  return {
    async send(call): Promise<SessionResult> {
      if (previous && !previous.sessionId && needsSessionId(config)) {
        const advice = paths ? '. Name it with http.response.session_id, or send ${history}' : ''
        throw new ExecutionError(
          `the result of the turn before has no session_id, which a stateful agent must return for the conversation to go on${advice}`,
        )
      }
      const result = readPayload(config, await transmit(call), call, attempt.warn)
      const sessionId = paths
        ? nextSessionId(paths, previous?.sessionId, result.session_id)
        : result.session_id || undefined
      if (config.stateful) previous = { sessionId }
      return result
    },
    close: async () => {},
  }
}

async function openAcpSession(
  config: CustomEngineConfig,
  acp: AcpTransport,
  attempt: Attempt,
  values: Values,
): Promise<Session> {
  const { AcpSession } = await import('./acp/session.js')
  const { workspace, environment } = attempt
  const base = sessionValues(values, environment.workspace)
  return new AcpSession(attempt, (call) => {
    const render = new Renderer(config, callValues(base, attempt, call))
    return {
      command: locateCommand(render.visible(acp.command), workspace, String(values.skill_dir)),
      args: acp.args.map((arg) => render.visible(arg)),
      cwd: workspace,
      env: { ...attempt.env, ...render.entries(config.env), PWD: workspace },
      maxStdoutBytes: LIMITS.resultBytes,
    }
  })
}

function sessionsOf(
  config: CustomEngineConfig,
  service?: ServiceRunner,
): (attempt: Attempt, values: Values, role?: Role) => Session | Promise<Session> {
  const { transport } = config
  if (transport.kind === 'module')
    return (attempt, values, role) => openModuleSession(config, transport, attempt, values, role)
  if (transport.kind === 'acp') return (attempt, values) => openAcpSession(config, transport, attempt, values)
  return (attempt, values) => openSession(config, transport, attempt, values, service)
}

export function customEngine(config: CustomEngineConfig, suite: Suite): Engine {
  const { transport } = config
  const service = config.service && new ServiceRunner(config.service, config, suite)
  const open = sessionsOf(config, service)
  return {
    skillDir: transport.kind === 'acp' ? transport.skillsFolder : '',
    stateful: config.stateful,
    seesWorkspace: transport.kind === 'local' || transport.kind === 'acp',
    ignoresWorkspace: ignoresWorkspace(config),
    timeLimit: config.timeLimit,
    pace: transport.kind === 'http' ? new Pace() : undefined,
    servicePort: () => service?.port,
    async ready(): Promise<void> {
      if (transport.kind === 'http') await loadHttpClient()
      if (transport.kind === 'local') ensureProcessHost()
      await service?.ready()
    },
    open: async (attempt, role) => open(attempt, suiteValues(config, suite, service?.port), role),
    close: async () => service?.stop(),
  }
}
