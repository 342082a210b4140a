// The skills as they are at a git ref, for the baseline of --against.
import { mkdirSync, mkdtempSync } from 'node:fs'
import { join, relative } from 'node:path'
import type { Skill } from '../suite/skills/types.js'
import type { Suite } from '../suite/types.js'
import { ExecutionError, messageOf } from '../system/errors.js'
import { askGit } from '../system/git-queries.js'
import type { Located, Problem } from '../system/place.js'

export interface OldSkills {
  skills: Skill[]
  warnings: Problem[]
}

async function git(cwd: string, args: string[], variables = {}): Promise<string | undefined> {
  return (await askGit(cwd, args, '', variables))?.trim()
}

/** Undefined when the ref has no such skill. The user's index and work tree are not touched. */
async function checkOut(
  skill: Skill,
  ref: string,
  scratch: string,
  followsLinks: boolean,
): Promise<Skill | undefined> {
  const { root, omit } = skill.files
  const gitDir = await git(root, ['rev-parse', '--absolute-git-dir'])
  if (!gitDir) throw new Error(`${root} is not in a git repository`)
  const commit = await git(root, ['rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`])
  if (!commit) throw new Error('git knows no such ref. In a shallow clone, fetch it first')
  const tree = await git(root, ['rev-parse', '--verify', '--quiet', `${commit}:./`])
  if (!tree) return undefined
  const folder = mkdtempSync(join(scratch, 'against-'))
  const old = join(folder, 'skill')
  mkdirSync(old)
  const settings = ['core.sparseCheckout=false', `core.symlinks=${followsLinks}`].flatMap((each) => [
    '-c',
    each,
  ])
  const variables = { GIT_DIR: gitDir, GIT_WORK_TREE: old, GIT_INDEX_FILE: join(folder, 'index') }
  if ((await git(old, [...settings, 'read-tree', '--reset', '-u', tree], variables)) === undefined)
    throw new Error(`git could not check out ${root}`)
  const omitted = omit && new Set([...omit].map((file) => join(old, relative(root, file))))
  return { ...skill, files: { ...skill.files, root: old, omit: omitted } }
}

export async function skillsAt(
  suite: Suite,
  { value: ref, at }: Located<string>,
  scratch: string,
): Promise<OldSkills> {
  const old: OldSkills = { skills: [], warnings: [] }
  for (const skill of suite.skills) {
    // A link in a stranger's history could carry the user's files into a sandbox.
    const found = await checkOut(skill, ref, scratch, !suite.isolation).catch((error: unknown) => {
      throw new ExecutionError(`the skill cannot be read as it is at ${ref}: ${messageOf(error)}`, {
        kind: 'permanent',
        at,
      })
    })
    if (found) old.skills.push(found)
    else
      old.warnings.push({ at, message: `${ref} has no skill ${skill.name}, so the baseline runs without it` })
  }
  return old
}
