// An attempt as matchers see it.
import type { LoadedCheck } from '../checks/matcher.js'
import { installedSkill } from '../checks/skill-use.js'
import type { Subject } from '../checks/subject.js'
import type { Grading } from './types.js'

export function subjectOf(grading: Grading, { at }: LoadedCheck, forbidden: boolean): Subject {
  const { attempt, recording, engines } = grading
  return {
    recording,
    forbidden,
    get workspace() {
      return attempt.workspace
    },
    skills() {
      const { skillDir } = engines.get(attempt.suite.engine)
      return { skillDir, installed: attempt.suite.skills.map((skill) => installedSkill(skill, skillDir)) }
    },
    warn: (message) => attempt.warn({ message, at }),
  }
}
