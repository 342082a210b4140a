// Fills an empty workspace, in the order that suites rely on.
import { copyFile } from 'node:fs/promises'
import type { CaseContext } from '../suite/case/types.js'
import { vacateInside, writeInside } from '../system/confine.js'
import { asExecutionError } from '../system/errors.js'
import type { Place } from '../system/place.js'
import type { Attempt } from './attempt.js'
import { runStep } from './commands.js'
import { copyFixture } from './fixture.js'
import { applyDiff, setUpRepository } from './git.js'
import { installSkills } from './skills.js'

async function blaming(at: Place, work: () => unknown): Promise<void> {
  try {
    await work()
  } catch (error) {
    throw asExecutionError(error, { at })
  }
}

export async function prepareWorkspace(
  attempt: Attempt,
  { fixture, copies = [], files, git }: CaseContext,
  skillDir: string,
  signal: AbortSignal,
): Promise<void> {
  const { suite, workspace, skills } = attempt
  for (const [index, { value, at }] of suite.setupSteps.entries()) {
    await runStep(
      attempt,
      { name: `setup step ${index + 1}`, command: 'sh', args: ['-c', value], at },
      signal,
    )
  }
  await installSkills(workspace, skills, skillDir, signal)
  if (fixture) await blaming(fixture.at, () => copyFixture(workspace, fixture.value, signal))
  for (const { path, source, at } of copies)
    await blaming(at, () => copyFile(source, vacateInside(workspace, path).target))
  if (git) await blaming(git.at, () => setUpRepository(attempt, git, signal))
  for (const { path, content, at } of files) await blaming(at, () => writeInside(workspace, path, content))
  if (git?.diff) await applyDiff(attempt, git.diff, signal)
}
