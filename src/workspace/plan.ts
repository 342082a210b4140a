// Whether an attempt needs a workspace. That follows from the loaded suite and case, so no stage has to find it out.
import { MATCHERS } from '../checks/tables.js'
import type { Case } from '../suite/case/types.js'
import { ignoresWorkspace, namesWorkspace } from '../suite/engine/custom/abilities.js'
import { isModelApi } from '../suite/engine/reach.js'
import type { EngineConfig } from '../suite/engine/types.js'
import { checksOf } from '../suite/grading/needs.js'
import type { Skill } from '../suite/skills/types.js'
import type { Suite } from '../suite/types.js'

/** A function is told the path, and the empty folder is made if it reads that. Skills must be there before it looks. */
function engineNeedsIt(engine: EngineConfig, skills: Skill[]): boolean {
  if (engine.kind !== 'custom') return !isModelApi(engine)
  if (engine.transport.kind === 'module') return skills.length > 0 || namesWorkspace(engine)
  return !ignoresWorkspace(engine)
}

function hasContent({ context: { fixture, copies = [], files, git, setup } }: Case): boolean {
  return Boolean(fixture || git || setup) || copies.length + files.length > 0
}

function gradingNeedsIt(evalCase: Case): boolean {
  return (
    evalCase.artifactGlobs.length > 0 ||
    evalCase.judges.some(({ type }) => type !== 'rule_based') ||
    checksOf(evalCase).some(({ name }) => MATCHERS[name].needs.workspace)
  )
}

/** Making, watching and removing a folder costs more than all else in a case that only checks an endpoint's reply. */
export function needsWorkspace(suite: Suite, evalCase: Case, skills: Skill[]): boolean {
  return (
    Boolean(suite.isolation || suite.simulator || suite.beforeEach) ||
    suite.setupSteps.length > 0 ||
    hasContent(evalCase) ||
    gradingNeedsIt(evalCase) ||
    engineNeedsIt(suite.engine, skills)
  )
}
