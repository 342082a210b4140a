// What a command may see of the suite's own folders.
import { existsSync, readdirSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import type { Isolation } from '../suite/isolation/types.js'
import { isWithin } from '../system/confine.js'
import { realPath } from '../system/files.js'

/** A folder in place of its files when those are all that it holds, since a suite can have thousands of cases. */
function gather(paths: string[], isKept: (folder: string) => boolean): string[] {
  const all = new Set(paths)
  const whole = [...new Set(paths.map((path) => dirname(path)))].filter(
    (folder) => !isKept(folder) && readdirSync(folder).every((name) => all.has(join(folder, name))),
  )
  return [...whole, ...paths.filter((path) => !whole.includes(dirname(path)))]
}

export class SuiteView {
  readonly #checks: string[]
  readonly #results: string[]

  constructor(
    private readonly isolation: Isolation,
    skillRoot: string,
  ) {
    const skill = realPath(skillRoot)
    const holdsSkill = (folder: string): boolean => isWithin(folder, skill)
    const hideable = (paths: string[]): string[] =>
      paths
        .filter(existsSync)
        .map(realPath)
        .filter((path) => !holdsSkill(path))
    this.#checks = gather(hideable(isolation.checks), holdsSkill)
    this.#results = hideable(isolation.results)
  }

  /** The judge script that the command runs. */
  scriptIn(words: string[]): string | undefined {
    return this.isolation.scripts.find((script) => words.includes(script))
  }

  /** The results, the checks, and the rest of the suite's folder unless the command names it, as an agent that is kept there does. */
  hiddenFrom(words: string[]): string[] {
    if (this.scriptIn(words)) return this.#results
    const hidden = [...this.#results, ...this.#checks]
    const folder = this.isolation.bounds.suiteFolder
    if (!folder || words.some((word) => word.includes(folder) || word.includes(`${basename(folder)}/`)))
      return hidden
    return [folder, ...hidden.filter((path) => !isWithin(folder, path))]
  }
}
