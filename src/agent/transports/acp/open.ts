import type { AcpTransport } from '../../../suite/engine/acp-schema.js'
import type { CustomEngineConfig } from '../../../suite/engine/types.js'
import { LIMITS } from '../../../system/limits.js'
import type { Attempt } from '../../../workspace/attempt.js'
import { callValues, Renderer, sessionValues, type Values } from '../../custom/variables.js'
import type { Session } from '../../types.js'
import { locateCommand } from '../local.js'

export async function openAcpSession(
  config: CustomEngineConfig,
  acp: AcpTransport,
  attempt: Attempt,
  suiteValues: Values,
): Promise<Session> {
  const { AcpSession } = await import('./session.js')
  const { workspace, environment, suite } = attempt
  const base = sessionValues(suiteValues, environment.workspace)
  return new AcpSession(attempt, (call) => {
    const render = new Renderer(config, callValues(base, attempt, call))
    return {
      command: locateCommand(render.visible(acp.command), workspace, suite.skillRoot),
      args: acp.args.map((arg) => render.visible(arg)),
      cwd: workspace,
      env: { ...attempt.env, ...render.entries(config.env), PWD: workspace },
      maxStdoutBytes: LIMITS.resultBytes,
    }
  })
}
