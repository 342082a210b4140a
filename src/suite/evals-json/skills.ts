// Finds the skills that an evals.json is about, which are often not in the folder above it.
import { existsSync, readdirSync } from 'node:fs'
import { basename, dirname, join, parse, resolve } from 'node:path'
import { isWithin } from '../../system/confine.js'
import { relativePath } from '../../system/place.js'
import { evalsFolderOf, findSkillRoot, hasSkill, repositoryOf, skillName } from '../paths.js'
import { type Data, firstText, itemsOf, NAMES, named, textOf } from './fields.js'

const SKILL_HOMES = ['skills', '.', '.claude/skills', '.agents/skills']
const NO_SKILLS_INSIDE = /^(node_modules|\.git|\.evalcase|\.venv|evals?|fixtures|.*-workspace)$/
const DEEPEST_SKILL = 5

function foldersIn(folder: string): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true })
      .filter((entry) => entry.isDirectory() || entry.isSymbolicLink())
      .map(({ name }) => join(folder, name))
  } catch {
    return []
  }
}

export function skillsIn(home: string): string[] {
  return foldersIn(home).filter(hasSkill)
}

function skillsBelow(folder: string, depth = DEEPEST_SKILL): string[] {
  if (depth === 0) return []
  return foldersIn(folder)
    .filter((each) => !NO_SKILLS_INSIDE.test(basename(each)))
    .flatMap((each) => (hasSkill(each) ? [each] : skillsBelow(each, depth - 1)))
}

/** A skill may be named as it is called: `/pdf`, `$pdf` or `plugin:pdf`. */
function isNamed(folder: string, name: string): boolean {
  const typed = name.trim().toLowerCase()
  const spellings = [typed, typed.replace(/^[/$]|^[\w-]+:/, '')]
  return [basename(folder), skillName(folder)].some((each) => spellings.includes(each.toLowerCase()))
}

/** A file is often named after its skill, as `pdf/evals.json`, `pdf.json` and `pdf-triggers.json` are. */
function namesInPath(file: string): string[] {
  const { dir, name } = parse(file)
  const bare = (text: string): string => text.replace(/([-_.](evals?|triggers?|queries|workspace))+$/, '')
  return [...new Set([basename(dir), name, basename(dirname(dir))].flatMap((each) => [each, bare(each)]))]
}

/** The skill that the file's top names, and any others that it lists. */
export function skillsNamed(top: Data): Data[] {
  const listed = named(top, ['skills'])
    .flatMap(itemsOf)
    .filter(({ value }) => typeof value === 'string')
  return [firstText(top, NAMES.subject) ?? [], listed].flat()
}

/** The skills near the file, the nearest first. */
export class NearbySkills {
  readonly #root: string
  /** The folder above `evals/`, and the repository. */
  readonly #projects: string[]
  #all: string[] | undefined

  constructor(private readonly file: string) {
    this.#root = findSkillRoot(file)
    const evals = evalsFolderOf(file)
    const projects = [evals && dirname(evals), repositoryOf(dirname(file))]
    this.#projects = [...new Set(projects.filter((folder) => folder !== undefined))]
  }

  #list(): string[] {
    const siblings = basename(dirname(this.#root)) === 'skills' ? [dirname(this.#root)] : []
    const tops = [this.#root, dirname(this.file), ...this.#projects]
    const homes = [...siblings, ...tops.flatMap((top) => SKILL_HOMES.map((home) => join(top, home)))]
    return [...homes.flatMap(skillsIn), ...this.#projects.flatMap((folder) => skillsBelow(folder))]
  }

  named(name: string): string | undefined {
    if (hasSkill(this.#root) && isNamed(this.#root, name)) return this.#root
    this.#all ??= [...new Set(this.#list())]
    return this.#all.find((folder) => isNamed(folder, name))
  }

  /** The skills that are kept in `skills/`, in the file's skill or else in its project. */
  collection(): string[] {
    const homes = hasSkill(this.#root) ? [this.#root] : [this.#root, ...this.#projects]
    return homes.map((home) => skillsBelow(join(home, 'skills'))).find((found) => found.length > 0) ?? []
  }

  isInSkill(): boolean {
    return hasSkill(this.#root)
  }

  isPlugin(): boolean {
    return this.#projects.some((folder) => existsSync(join(folder, '.claude-plugin')))
  }

  /** Those in a dot-folder are the tools of the project's developers, and not what the project makes. */
  ofProject(): string[] {
    return this.#projects.flatMap((project) =>
      skillsBelow(project).filter((folder) => !/(^|\/)\./.test(relativePath(project, folder))),
    )
  }

  /** A path that leaves the project is one from its author's machine. */
  #at(path: string): string | undefined {
    return [...this.#projects, dirname(this.file)]
      .map((base) => resolve(base, path.replace(/SKILL\.md$/, '')))
      .find((folder) => hasSkill(folder) && this.#projects.some((project) => isWithin(project, folder)))
  }

  /** The skill under test. A file inside a skill is about that one, unless it names another that the skill holds. */
  testedBy(top: Data): string | undefined {
    const [name] = skillsNamed(top).map(textOf)
    const inside = this.collection()
    if (hasSkill(this.#root))
      return (name && [this.#root, ...inside].find((folder) => isNamed(folder, name))) || this.#root
    const path = firstText(top, ['skill_path', 'skill_dir'])
    const found =
      (path && this.#at(textOf(path))) ??
      (name ? [name] : namesInPath(this.file)).map((each) => this.named(each)).find(Boolean)
    const [project] = this.#projects
    const only = inside.length > 0 || !project ? inside : skillsBelow(project)
    return found ?? (only.length === 1 ? only[0] : undefined)
  }
}
