import type { EngineConfig } from '../suite/agent/types.js'
import { isBroken, type Suite } from '../suite/types.js'

const isModule = (engine: EngineConfig): boolean =>
  engine.kind === 'custom' && engine.transport.kind === 'module'

/** Whether an agent, a judge or a check of the suite is a function, which only its worker can call. */
export function callsUsersCode({ engine, cases }: Suite): boolean {
  return (
    isModule(engine) ||
    cases.some((each) => {
      if (isBroken(each)) return false
      const rules = each.judges.flatMap((judge) =>
        judge.type === 'rule_based' ? [...judge.success, ...judge.failure] : [],
      )
      return (
        /"name":"check"/.test(JSON.stringify([each.expect, rules])) ||
        each.judges.some((judge) => judge.type === 'agent_judge' && isModule(judge.engine))
      )
    })
  )
}
