// Which cases of a suite some changed files touch.
import { dirname, join } from 'node:path'
import type { Options } from '../../options/options.js'
import { isWithin } from '../../system/confine.js'
import { type FileSet, setMatcher } from '../../system/globs.js'
import { type BrokenSuite, isBroken, type Suite } from '../types.js'
import {
  caseDependencies,
  type Dependencies,
  gradingDependencies,
  suiteDependencies,
} from './dependencies.js'

/** `agent` when the agent or what it is given changed. `definition` for the YAML, golden files and judge scripts. */
export type Touch = 'agent' | 'definition'

/** The files that are read to load the whole suite. */
function definitionFiles({ file }: Suite | BrokenSuite, options: Options): string[] {
  return [file, options.engineConfig, options.judgeEngineConfig].filter((path) => path !== undefined)
}

function dotEnvFiles({ projectRoot, skillRoot }: Suite | BrokenSuite): string[] {
  return [join(projectRoot, '.env'), join(skillRoot, '.env')]
}

export function affectedCases(
  suite: Suite | BrokenSuite,
  options: Options,
  changed: string[],
): Map<string, Touch> {
  const changedSet = new Set(changed)
  const answers = new Map<string, boolean>()
  const inSet = (set: FileSet): boolean => {
    const key = JSON.stringify([set.root, set.include, set.exclude])
    const answer =
      answers.get(key) ?? changed.filter((file) => isWithin(set.root, file)).some(setMatcher(set))
    answers.set(key, answer)
    return answer
  }
  const touches = ({ sets, files }: Dependencies): boolean =>
    files.some((file) => changedSet.has(file)) || sets.some(inSet)

  const agentChanged = touches({
    sets: isBroken(suite) ? [] : suiteDependencies(suite),
    files: dotEnvFiles(suite),
  })
  const suiteChanged = touches({ sets: [], files: definitionFiles(suite, options) })
  const affected = new Map<string, Touch>()
  for (const each of suite.cases) {
    if (agentChanged || (!isBroken(each) && touches(caseDependencies(each)))) affected.set(each.id, 'agent')
    else if (suiteChanged || touches(gradingDependencies(each))) affected.set(each.id, 'definition')
  }
  return affected
}

/** Whether a file lies where the suite's own files do. What is broken cannot say more exactly what it needs. */
export function isNearSuite({ skillRoot, file }: Suite | BrokenSuite, path: string): boolean {
  return isWithin(skillRoot, path) || isWithin(dirname(file), path)
}

/** The folders and files in which a change can touch the suite. */
export function watchedPaths(suite: Suite | BrokenSuite, options: Options): string[] {
  const own = suite.cases.flatMap((each) => [
    gradingDependencies(each),
    ...(isBroken(each) ? [] : [caseDependencies(each)]),
  ])
  const sets = [
    ...(isBroken(suite) ? [] : [...suiteDependencies(suite), ...suite.caseSources]),
    ...own.flatMap((each) => each.sets),
  ]
  const files = [
    ...definitionFiles(suite, options),
    ...dotEnvFiles(suite),
    ...own.flatMap((each) => each.files),
  ]
  return [...new Set([dirname(suite.file), ...sets.map(({ root }) => root), ...files])]
}
