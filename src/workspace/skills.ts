import { accessSync, constants, readFileSync, type Stats, statSync, writeFileSync } from 'node:fs'
import { copyFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { Skill } from '../suite/skills/types.js'
import { vacateInside } from '../system/confine.js'
import { asExecutionError, ExecutionError, errorCode } from '../system/errors.js'
import { findFiles } from '../system/globs.js'
import { safeName } from '../system/names.js'

/** A small skill is read once and written by blocking calls. A large one would hold up the deadlines of other attempts. */
const SMALL = { files: 32, bytes: 1 << 20 }

type Listing = { path: string; held?: { content: Buffer; mode: number } }[]

const listings = new WeakMap<Skill, Promise<Listing>>()

function isForbidden(folder: string): boolean {
  try {
    accessSync(folder, constants.R_OK | constants.X_OK)
    return false
  } catch (error) {
    return errorCode(error) === 'EACCES'
  }
}

async function list({ files, name }: Skill): Promise<Listing> {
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
  const statOf = (path: string): Stats => statSync(join(files.root, path))
  const bytes = (): number => paths.reduce((sum, path) => sum + statOf(path).size, 0)
  if (paths.length > SMALL.files || bytes() > SMALL.bytes) return paths.map((path) => ({ path }))
  return paths.map((path) => ({
    path,
    held: { content: readFileSync(join(files.root, path)), mode: statOf(path).mode },
  }))
}

/** `skillDir` is the engine's folder for skills. Without one, the files go in the workspace root. */
export async function installSkills(
  workspace: string,
  skills: Skill[],
  skillDir: string,
  signal: AbortSignal,
): Promise<void> {
  for (const skill of skills) {
    const target = skill.target ?? (skillDir && join(skillDir, safeName(skill.name)))
    const listing = listings.get(skill) ?? list(skill)
    listings.set(skill, listing)
    try {
      for (const { path, held } of await listing) {
        signal.throwIfAborted()
        const to = vacateInside(workspace, join(target, path)).target
        if (held) writeFileSync(to, held.content, { flag: 'wx', mode: held.mode })
        else await copyFile(join(skill.files.root, path), to)
      }
    } catch (error) {
      throw asExecutionError(error, { at: skill.at })
    }
  }
}
