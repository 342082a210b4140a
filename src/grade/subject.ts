// An attempt as matchers see it.
import { existsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { serversOf } from '../agent/mcp/servers.js'
import type { runCheck } from '../checks/function-job.js'
import type { LoadedCheck } from '../checks/matcher.js'
import { installedSkill } from '../checks/skill-use.js'
import type { AgentFacts, PathKind, Subject } from '../checks/subject.js'
import { shellCommand } from '../environment/programs.js'
import { Unknown } from '../model/outcome.js'
import { takesMcpServers } from '../suite/engine/reach.js'
import type { McpServer } from '../suite/engine/types.js'
import { confine, findInside, isLinkInside, isWithin, readInside, statInside } from '../system/confine.js'
import { startDeadline, within } from '../system/deadline.js'
import { ExecutionError } from '../system/errors.js'
import { defaultExport } from '../system/jobs.js'
import type { Json } from '../system/json.js'
import { LIMITS } from '../system/limits.js'
import { relativePath } from '../system/place.js'
import { shorten } from '../system/text.js'
import type { Attempt } from '../workspace/attempt.js'
import { isOwnPath } from '../workspace/changes/compare.js'
import { requireWorkspace } from '../workspace/changes/snapshot.js'
import { capturesOf, checkInputOf, isWorkspaceOutOfReach, unreportedIn } from './check-input.js'
import { runProgram } from './program.js'
import type { Grading } from './types.js'

const LONGEST_SEEN = 1000

/** A file's time comes from a coarser clock than the attempt's. */
const CLOCK_SLACK_MS = 20

function requireReach(grading: Grading, check: string): string {
  if (!isWorkspaceOutOfReach(grading)) return requireWorkspace(grading.attempt.workspace)
  const message = `${check} would look at a workspace that this agent is never given, so nothing in it is its work`
  throw new ExecutionError(message, { kind: 'permanent' })
}

/** A function that does not read its `workspace` writes to its working directory, where no check would find it. */
function refuseStrayFile({ attempt, startedAt }: Grading, path: string): void {
  const { engine, projectRoot } = attempt.suite
  if (engine.kind !== 'custom' || engine.transport.kind !== 'module' || attempt.workspaceWasAsked) return
  for (const folder of new Set([process.cwd(), projectRoot])) {
    const file = join(folder, path)
    if (!existsSync(file) || statSync(file).ctimeMs < startedAt.getTime() - CLOCK_SLACK_MS) continue
    const message = `${path} was written in the function's working directory while it ran, and not in its workspace. Have the function write under its workspace argument`
    throw new ExecutionError(message, { kind: 'permanent' })
  }
}

/** For a check that names no one path. `isAbout` says which of the files that the function wrote it may mean. */
function refuseStrayFiles(grading: Grading, isAbout: (path: string) => boolean): void {
  const { imports, projectRoot } = grading.attempt.suite
  const written = imports?.filesRead.written.filter((file) => isWithin(projectRoot, file)) ?? []
  for (const path of written.map((file) => relativePath(projectRoot, file)).filter(isAbout))
    refuseStrayFile(grading, path)
}

function kindOf(grading: Grading, check: string, path: string): PathKind {
  const workspace = requireReach(grading, check)
  refuseStrayFile(grading, path)
  const stats = statInside(workspace, path)
  // A link that leads nowhere is still there.
  if (!stats) return isLinkInside(workspace, path) ? 'other' : 'absent'
  if (isOwnPath(grading.attempt.ownPaths, confine(workspace, path))) return 'own'
  return stats.isFile() ? 'file' : 'other'
}

/** A var is filled in as text, which must still equal the number or the flag that it is. */
function flagsAndNumbersIn(data: Json): string[] {
  if (typeof data === 'object') return Object.values(data ?? {}).flatMap(flagsAndNumbersIn)
  return typeof data === 'string' ? [] : [String(data)]
}

function agentFactsOf(attempt: Attempt): AgentFacts {
  const { engine, skills } = attempt.suite
  const namesOf = (servers: McpServer[]): string[] =>
    takesMcpServers(engine) ? servers.map(({ name }) => name) : []
  return {
    engine: engine.name,
    isClaudeCode: engine.kind === 'claude_code',
    plugins: [...new Set(skills.flatMap(({ plugin }) => plugin ?? []))],
    servers: namesOf(attempt.mcpServers),
    runningServers: namesOf(serversOf(attempt)),
  }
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
    vars: evalCase.vars,
    untyped: [...captures.values(), ...cells, ...flagsAndNumbersIn(evalCase.vars)],
    kindOf: (path) => kindOf(grading, name, path),
    read: (path) => readInside(attempt.workspace, path, LIMITS.checkedFileBytes),
    async find(globs) {
      const paths = await findInside(requireReach(grading, name), globs)
      return paths.filter((path) => !isOwnPath(attempt.ownPaths, join(attempt.workspace, path)))
    },
    async changedFiles() {
      requireReach(grading, name)
      refuseStrayFiles(grading, () => true)
      return (await grading.changes()).files
    },
    run(text, seconds) {
      refuseStrayFiles(grading, (path) =>
        text.split(/[\s'";|&<>()]+/).some((word) => word.replace(/^\.\//, '') === path),
      )
      const limit = seconds ? { seconds, key: `${name}.timeout_seconds`, at } : { ...evalCase.timeLimit, at }
      return runProgram(grading, { ...shellCommand(attempt.suite, text, !forbidden), source: text }, limit)
    },
    async call({ path, export: exported = defaultExport(path), with: given }) {
      await attempt.functions.importFile(path)
      const unreported = unreportedIn(grading)
      const request = {
        path,
        export: exported,
        input: await checkInputOf(grading, given),
        unreported: [...unreported.keys()],
      }
      const outcome = await within(startDeadline({ ...evalCase.timeLimit, at }), cancel, (signal) =>
        attempt.functions.inWorker<typeof runCheck>('check', request, signal),
      )
      const missing = 'read' in outcome ? outcome.read?.find((each) => unreported.has(each)) : undefined
      return {
        ...outcome,
        unseen: missing && new Unknown(`it looks at ${missing}, and ${unreported.get(missing)}`),
      }
    },
    skills() {
      const { skillDir } = engines.get(attempt.suite.engine)
      const skills = attempt.suite.skills.flatMap(
        (skill) => skill.skillsInside?.map((name) => ({ name })) ?? skill,
      )
      return { skillDir, installed: skills.map((skill) => installedSkill(skill, skillDir)) }
    },
    agent: () => agentFactsOf(attempt),
    brief: (text) => (text.length > LONGEST_SEEN ? shorten(attempt.masker.text(text), LONGEST_SEEN) : text),
    warn: (message) => attempt.warn({ message, at }),
  }
}
