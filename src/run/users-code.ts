import type { Case } from '../suite/case/types.js'
import type { EngineConfig } from '../suite/engine/types.js'
import { checkFilesOf } from '../suite/grading/needs.js'
import { isBroken, type Suite } from '../suite/types.js'

const isModule = (engine: EngineConfig): boolean =>
  engine.kind === 'custom' && engine.transport.kind === 'module'

function isGradedByCode(evalCase: Case): boolean {
  return (
    checkFilesOf(evalCase).some(({ kind }) => kind === 'module') ||
    evalCase.judges.some((judge) => judge.type === 'agent_judge' && isModule(judge.engine))
  )
}

/** Whether an agent, a judge or a check of the suite is a function, which only its worker can call. */
export function callsUsersCode({ engine, cases }: Suite): boolean {
  return isModule(engine) || cases.some((each) => !isBroken(each) && isGradedByCode(each))
}
