import { accessSync, constants, copyFileSync, existsSync, readFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { claimAgainst, isPrivateName } from '../suite/isolation/bounds.js'
import type { Bounds } from '../suite/isolation/types.js'
import type { Skill } from '../suite/skills/types.js'
import { getOrInsert } from '../system/collections.js'
import { folderInside, vacateInside } from '../system/confine.js'
import { asExecutionError, ExecutionError, errorCode } from '../system/errors.js'
import { realPath } from '../system/files.js'
import { findFiles, setMatcher } from '../system/globs.js'
import { safeName } from '../system/names.js'
import type { Place } from '../system/place.js'
import { decode } from '../system/text.js'
import { paced } from './changes/snapshot.js'

/** One file of a skill. `to` is a path in the workspace. */
export interface SkillFile {
  from: string
  to: string
  at: Place
}

/** Gives a skill's folder in the workspace. With no `skillDir`, which is the engine's folder for skills, that is its root. */
export function folderOfSkill({ name, target }: Skill, skillDir: string): string {
  return target ?? (skillDir && join(skillDir, safeName(name)))
}

/** Each skill's SKILL.md, which is all that a model without tools can be given of it. */
export function skillTexts(skills: Skill[]): string | undefined {
  const texts = skills.map(({ name, files, at }) => {
    const file = join(files.root, 'SKILL.md')
    if (existsSync(file) && setMatcher(files)(file))
      return decode(readFileSync(file)).replaceAll('\r\n', '\n')
    const message = `the skill ${name} installs no SKILL.md, the only file that a model without tools is given`
    throw new ExecutionError(message, { kind: 'permanent', at })
  })
  return texts.join('\n\n') || undefined
}

function isForbidden(folder: string): boolean {
  try {
    accessSync(folder, constants.R_OK | constants.X_OK)
    return false
  } catch (error) {
    return errorCode(error) === 'EACCES'
  }
}

/** A link in a skill is followed, and a suite that is not trusted could have the user's own files copied by one. */
function keepInBounds(paths: string[], { files, name }: Skill, bounds: Bounds): string[] {
  const own = { ...bounds, roots: [...bounds.roots, realPath(files.root)] }
  const kept = paths.filter((path) => !path.split('/').some(isPrivateName))
  const stray = kept.find((path) => claimAgainst(own, join(files.root, path)))
  if (!stray) return kept
  const message = `the skill ${name} has a link to a file that is not the suite's own, which --environment does not let in: ${stray}`
  throw new ExecutionError(message, { kind: 'permanent' })
}

async function list(skill: Skill, bounds: Bounds | undefined): Promise<string[]> {
  const { files, name } = skill
  // The walk passes over a folder that it cannot read, which would install part of the skill.
  const unreadable: string[] = []
  const enters = (folder: string): boolean => {
    if (isForbidden(folder)) unreadable.push(folder)
    return true
  }
  const paths = await findFiles(files, { enters })
  if (unreadable.length > 0) {
    const message = `the skill ${name} has a folder that cannot be read: ${unreadable[0]}. Allow that, or exclude it`
    throw new ExecutionError(message, { kind: 'permanent' })
  }
  if (paths.length === 0) {
    const message = `the skill ${name} has no files to install from ${files.root}: check its include and exclude`
    throw new ExecutionError(message, { kind: 'permanent' })
  }
  return bounds ? keepInBounds(paths, skill, bounds) : paths
}

function requireApart(files: SkillFile[]): SkillFile[] {
  const sources = new Map<string, string>()
  for (const { from, to, at } of files) {
    const other = sources.get(to) ?? from
    const message = `${other} and ${from} would both be installed as ${to}: give each skill its own target`
    if (other !== from) throw new ExecutionError(message, { kind: 'permanent', at })
    sources.set(to, from)
  }
  return files
}

/** Each folder is confined once, and a file is never written through what is in its place. */
export async function copySkillFiles(
  workspace: string,
  files: SkillFile[],
  signal: AbortSignal,
): Promise<void> {
  const folders = new Map<string, string>()
  const copy = ({ from, to }: SkillFile): void => {
    const folder = getOrInsert(folders, dirname(to), () => folderInside(workspace, dirname(to)))
    try {
      copyFileSync(from, join(folder, basename(to)), constants.COPYFILE_EXCL)
    } catch (error) {
      if (errorCode(error) !== 'EEXIST') throw error
      copyFileSync(from, vacateInside(workspace, to).target, constants.COPYFILE_EXCL)
    }
  }
  // Blocking calls cost a third as much for small files.
  for await (const file of paced(files)) {
    signal.throwIfAborted()
    try {
      copy(file)
    } catch (error) {
      throw asExecutionError(error, { at: file.at })
    }
  }
}

/** One run of a suite has one, so that each skill's folder is walked once. */
export class SkillInstaller {
  readonly #listings = new Map<Skill, Promise<string[]>>()

  /** With `bounds`, no file from outside them is installed. */
  constructor(private readonly bounds?: Bounds) {}

  async filesOf(skills: Skill[], skillDir: string): Promise<SkillFile[]> {
    const lists = skills.map(async (skill) => {
      const { at, files } = skill
      const target = folderOfSkill(skill, skillDir)
      const listing = getOrInsert(this.#listings, skill, () => list(skill, this.bounds))
      const paths = await listing.catch((error: unknown) => Promise.reject(asExecutionError(error, { at })))
      return paths.map((path) => ({ from: join(files.root, path), to: join(target, path), at }))
    })
    return requireApart((await Promise.all(lists)).flat())
  }

  async install(workspace: string, skills: Skill[], skillDir: string, signal: AbortSignal): Promise<void> {
    await copySkillFiles(workspace, await this.filesOf(skills, skillDir), signal)
  }
}
