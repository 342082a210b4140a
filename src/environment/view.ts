// What a command may see of the suite's own folders.
import { existsSync, readdirSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { realPath } from '../suite/isolation/bounds.js'
import type { Isolation } from '../suite/isolation/types.js'
import { isWithin } from '../system/confine.js'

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

  constructor(
    private readonly isolation: Isolation,
    skillRoot: string,
  ) {
    const holdsSkill = (folder: string): boolean => isWithin(folder, realPath(skillRoot))
    const checks = isolation.checks.filter(existsSync).map(realPath)
    this.#checks = gather(
      checks.filter((path) => !holdsSkill(path)),
      holdsSkill,
    )
  }

  /** The judge script that the command runs. */
  scriptIn(words: string[]): string | undefined {
    return this.isolation.scripts.find((script) => words.includes(script))
  }

  /** The checks, and the rest of the suite's folder unless the command names it: the agent's own files may be there. */
  hiddenFrom(words: string[]): string[] {
    if (this.scriptIn(words)) return []
    const folder = this.isolation.bounds.suiteFolder
    const isNamed = (word: string): boolean =>
      word.includes(`${folder}`) || word.includes(`${basename(`${folder}`)}/`)
    if (!folder || words.some(isNamed)) return this.#checks
    return [folder, ...this.#checks.filter((path) => !isWithin(folder, path))]
  }
}
