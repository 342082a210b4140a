// Finding the skills that an evals.json is about, which are often not in the folder above it.
import { readdirSync, statSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { findSkillRoot, hasSkill, repositoryOf, skillName } from '../paths.js'

const SKILL_HOMES = ['skills', '.', '.claude/skills', '.agents/skills']

function skillsIn(home: string): string[] {
  if (!statSync(home, { throwIfNoEntry: false })?.isDirectory()) return []
  return readdirSync(home)
    .map((name) => join(home, name))
    .filter(hasSkill)
}

function isNamed(folder: string, name: string): boolean {
  return basename(folder) === name || skillName(folder) === name
}

/** The skills near the file, the nearest first. */
export class NearbySkills {
  readonly #root: string
  readonly #tops: string[]

  constructor(private readonly file: string) {
    this.#root = findSkillRoot(file)
    const aboveEvals = basename(this.#root) === 'evals' ? dirname(this.#root) : undefined
    const tops = [this.#root, dirname(file), aboveEvals, repositoryOf(dirname(file))]
    this.#tops = [...new Set(tops.filter((top) => top !== undefined))]
  }

  named(name: string): string | undefined {
    if (hasSkill(this.#root) && isNamed(this.#root, name)) return this.#root
    const siblings = basename(dirname(this.#root)) === 'skills' ? [dirname(this.#root)] : []
    return [...siblings, ...this.#tops.flatMap((top) => SKILL_HOMES.map((home) => join(top, home)))]
      .flatMap(skillsIn)
      .find((folder) => isNamed(folder, name))
  }

  /** The skill under test. A file inside a skill is about that one, unless it names another that the skill holds. */
  main(name: string | undefined): string | undefined {
    const inside = skillsIn(join(this.#root, 'skills'))
    if (hasSkill(this.#root))
      return (name && [this.#root, ...inside].find((folder) => isNamed(folder, name))) || this.#root
    return this.named(name ?? basename(dirname(this.file))) ?? (inside.length === 1 ? inside[0] : undefined)
  }
}
