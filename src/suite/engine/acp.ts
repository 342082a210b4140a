import type { LoadContext } from '../context.js'
import type { Scope } from '../template/load.js'
import type { Value } from '../yaml/value.js'
import type { AcpTransport, AcpYaml } from './acp-schema.js'
import { loadCommand } from './custom/command.js'
import { SHARED_SKILL_DIR } from './names.js'

/** The process starts once for all turns, and is told each of them through the protocol. */
const OF_A_TURN = /^(prompt|messages|history|ui_messages|session_|input_file|output_file)/

export function loadAcp(context: LoadContext, acp: Value<AcpYaml>, scope: Scope): AcpTransport {
  const variables = scope.variables.filter((name) => !OF_A_TURN.test(name))
  return {
    kind: 'acp',
    ...loadCommand(context, acp, { ...scope, variables }),
    skillsFolder: acp.value.skills_folder ?? SHARED_SKILL_DIR,
  }
}
