// An attempt as matchers see it.
import type { runCheck } from '../checks/function-job.js'
import type { LoadedCheck } from '../checks/matcher.js'
import { installedSkill } from '../checks/skill-use.js'
import type { PathKind, Subject } from '../checks/subject.js'
import { shellCommand } from '../environment/programs.js'
import { confine, readInside, statInside } from '../system/confine.js'
import { startDeadline, within } from '../system/deadline.js'
import { ExecutionError } from '../system/errors.js'
import { LIMITS } from '../system/limits.js'
import { shorten } from '../system/text.js'
import { workerEnvOf } from '../system/worker-env.js'
import type { Attempt } from '../workspace/attempt.js'
import { isOwnPath } from '../workspace/changes/own-paths.js'
import { requireWorkspace } from '../workspace/changes/snapshot.js'
import { capturesOf } from './captures.js'
import { checkInputOf } from './check-input.js'
import { runProgram } from './program.js'
import type { Grading } from './types.js'

const LONGEST_SEEN = 1000

const UNREACHED = 'a workspace that this agent is never given, so nothing in it is its work'

function isOutOfReach({ attempt, engines }: Grading): boolean {
  return engines.get(attempt.suite.engine).ignoresWorkspace === true
}

function kindOf({ workspace, ownPaths }: Attempt, path: string): PathKind {
  const stats = statInside(requireWorkspace(workspace), path)
  if (!stats) return 'absent'
  if (isOwnPath(ownPaths, confine(workspace, path))) return 'own'
  return stats.isFile() ? 'file' : 'other'
}

export function subjectOf(grading: Grading, { at, name }: LoadedCheck, forbidden: boolean): Subject {
  const { attempt, evalCase, recording, engines, cancel } = grading
  const captures = capturesOf(grading)
  const { row } = evalCase
  const cells = row && /\.[ct]sv$/i.test(row.at.file) ? Object.values(row.values) : []
  return {
    recording,
    forbidden,
    captures,
    untyped: [...captures.values(), ...cells],
    kindOf(path) {
      if (isOutOfReach(grading)) attempt.warn({ message: `${name} looks at ${UNREACHED}`, at })
      return kindOf(attempt, path)
    },
    read: (path) => readInside(attempt.workspace, path, LIMITS.checkedFileBytes),
    async changedFiles() {
      if (isOutOfReach(grading))
        throw new ExecutionError(`${name} would look at ${UNREACHED}`, { kind: 'permanent' })
      return (await grading.changes()).files
    },
    run(text, seconds) {
      const limit = seconds ? { seconds, key: `${name}.timeout_seconds`, at } : { ...evalCase.timeLimit, at }
      return runProgram(grading, { ...shellCommand(attempt.suite, text), source: text }, limit)
    },
    async call({ path, export: exported = 'default', with: given }) {
      const request = {
        path,
        export: exported,
        env: workerEnvOf(attempt.suite),
        input: await checkInputOf(grading, given),
      }
      return within(startDeadline({ ...evalCase.timeLimit, at }), cancel, (signal) =>
        attempt.inWorker<typeof runCheck>('check', request, signal),
      )
    },
    skills() {
      const { skillDir } = engines.get(attempt.suite.engine)
      return { skillDir, installed: attempt.suite.skills.map((skill) => installedSkill(skill, skillDir)) }
    },
    brief: (text) => (text.length > LONGEST_SEEN ? shorten(attempt.masker.text(text), LONGEST_SEEN) : text),
    warn: (message) => attempt.warn({ message, at }),
  }
}
