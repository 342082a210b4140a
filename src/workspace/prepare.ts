// Fills an empty workspace, in the order that suites rely on.
import { copyFile } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { isElsewhere, shellCommand } from '../environment/programs.js'
import { withHome } from '../environment/provider.js'
import type { Case } from '../suite/case/types.js'
import { gradesChanges } from '../suite/grading/needs.js'
import { statInside, vacateInside, writeInside } from '../system/confine.js'
import { asExecutionError } from '../system/errors.js'
import { safeName } from '../system/names.js'
import type { Located, Place } from '../system/place.js'
import type { Attempt } from './attempt.js'
import { runStep } from './commands.js'
import { copyFixture } from './fixture.js'
import { applyDiff, checkOwnRepository, commitBaseline, setUpRepository } from './git.js'
import { copySkillFiles } from './skills.js'

async function blaming(at: Place, work: () => unknown): Promise<void> {
  try {
    await work()
  } catch (error) {
    throw asExecutionError(error, { at })
  }
}

async function fill(attempt: Attempt, { context, judges, at }: Case, signal: AbortSignal): Promise<void> {
  const { workspace, suite } = attempt
  const bounds = suite.isolation?.imposed ? suite.isolation.bounds : undefined
  const { fixture, copies = [], files, git } = context
  if (fixture) {
    await blaming(fixture.at, async () => {
      for (const path of await copyFixture(workspace, fixture.value, signal, bounds))
        checkOwnRepository(workspace, path)
    })
  }
  for (const { path, source, at } of copies)
    await blaming(at, () => copyFile(source, vacateInside(workspace, path).target))
  if (git) await blaming(git.at, () => setUpRepository(attempt, git, signal))
  for (const { path, content, at } of files) await blaming(at, () => writeInside(workspace, path, content))
  if (git?.diff) await applyDiff(attempt, git.diff, signal)
  // A script leaves its repository as the task needs it, perhaps with changes that are yet to be committed.
  if (!context.setup && judges.some(({ type }) => type === 'agent_judge') && statInside(workspace, '.git'))
    await commitBaseline(attempt, git?.at ?? at, signal)
}

/** The script gets a home of its own, since such scripts often run `git config --global`. */
async function runSetupScript(
  attempt: Attempt,
  { value: file, at }: Located<string>,
  signal: AbortSignal,
): Promise<void> {
  const home = attempt.privateFolder()
  // An isolated environment does not have the suite's folder.
  const script = attempt.environment.isolated ? join(home, basename(file)) : file
  if (script !== file) await blaming(at, () => copyFile(file, script))
  const env = withHome(attempt.env, home, attempt.suite.declaredEnv)
  await runStep(attempt, { name: basename(file), command: 'bash', args: [script], env, at }, signal)
}

/** A plugin is no part of the project that the agent works on, so it is copied to a folder outside the workspace. */
async function installPlugins(attempt: Attempt, signal: AbortSignal): Promise<void> {
  const plugins = attempt.skills.filter(({ skillsInside }) => skillsInside)
  if (plugins.length === 0) return
  const home = attempt.privateFolder()
  await attempt.installer.install(home, plugins, '.', signal)
  attempt.claudeCode = {
    ...attempt.claudeCode,
    plugins: plugins.map(({ name }) => join(home, safeName(name))),
  }
}

/** The CLIs that an image lacks. */
async function installPrograms(attempt: Attempt, signal: AbortSignal): Promise<void> {
  const { suite } = attempt
  const script = 'command -v "$1" >/dev/null || { cd / && npm install --global "$2"; }'
  for (const { command, npmPackage } of (isElsewhere(suite) && suite.isolation?.programs) || []) {
    if (!npmPackage) continue
    const name = `the image has no ${command}, and npm install --global ${npmPackage}`
    const args = ['-c', script, 'sh', command, npmPackage]
    await runStep(attempt, { name, command: 'sh', args, at: suite.isolation?.at }, signal)
  }
}

export async function prepareWorkspace(
  attempt: Attempt,
  evalCase: Case,
  { skillDir }: { skillDir: string },
  signal: AbortSignal,
): Promise<void> {
  const { suite, installer, skills } = attempt
  // A skill that cannot be installed is an error, whether or not this case would look at it.
  const skillFiles = await installer.filesOf(
    skills.filter(({ skillsInside }) => !skillsInside),
    skillDir,
  )
  if (!attempt.hasWorkspace) return
  for (const [index, { value, at }] of suite.setupSteps.entries())
    await runStep(attempt, { name: `setup step ${index + 1}`, ...shellCommand(suite, value), at }, signal)
  if (evalCase.context.setup) await runSetupScript(attempt, evalCase.context.setup.script, signal)
  // A first command brings back what an image has in its workspace, which is no change of the agent's.
  if (isElsewhere(suite) && gradesChanges(evalCase))
    await runStep(
      attempt,
      { name: 'starting the container', command: 'true', args: [], at: evalCase.at },
      signal,
    )
  await installPrograms(attempt, signal)
  await installPlugins(attempt, signal)
  await copySkillFiles(attempt.workspace, skillFiles, signal)
  for (const { to, at } of skillFiles.filter(({ to }) => basename(to) === '.git'))
    await blaming(at, () => checkOwnRepository(attempt.workspace, to))
  await fill(attempt, evalCase, signal)
}
