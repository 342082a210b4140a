import { accessSync, constants, copyFileSync, statSync } from 'node:fs'
import { copyFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { Skill } from '../suite/types.js'
import { vacateInside } from '../system/confine.js'
import { asExecutionError, ExecutionError, errorCode } from '../system/errors.js'
import { findFiles } from '../system/globs.js'
import { safeName } from '../system/names.js'

/** Blocking calls copy a small skill faster. A large one would hold up the deadlines of other attempts. */
const SMALL = { files: 32, bytes: 1 << 20 }

interface Listing {
  paths: string[]
  small: boolean
}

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
  const bytes = (): number => paths.reduce((sum, path) => sum + statSync(join(files.root, path)).size, 0)
  return { paths, small: paths.length <= SMALL.files && bytes() <= SMALL.bytes }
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
      const { paths, small } = await listing
      for (const path of paths) {
        signal.throwIfAborted()
        const [from, to] = [join(skill.files.root, path), vacateInside(workspace, join(target, path)).target]
        if (small) copyFileSync(from, to)
        else await copyFile(from, to)
      }
    } catch (error) {
      throw asExecutionError(error, { at: skill.at })
    }
  }
}
