// The skills as they are at a git ref, for the baseline of --against.
import { mkdirSync, mkdtempSync } from 'node:fs'
import { join, relative, resolve } from 'node:path'
import { agentDependencies, skillDependencies } from '../suite/depends/dependencies.js'
import { listSet } from '../suite/depends/file-digests.js'
import { pathsInCommands } from '../suite/depends/named-paths.js'
import { hasSkill } from '../suite/paths.js'
import type { Skill } from '../suite/skills/types.js'
import type { Suite } from '../suite/types.js'
import { isWithin } from '../system/confine.js'
import { ExecutionError, messageOf } from '../system/errors.js'
import { askGit, ignoredAmong } from '../system/git-queries.js'
import { type FileSet, setMatcher } from '../system/globs.js'
import { type Located, type Problem, relativePath } from '../system/place.js'
import { nameSome } from '../system/text.js'

export interface OldSkills {
  skills: Skill[]
  warnings: Problem[]
  /** The agent's own code has changed since the ref, and both variants run today's. */
  hasNewAgent?: boolean
}

interface OldSkill {
  skill: Skill
  /** What a checkout cannot give it: ignored files, submodules and, under --environment, links. */
  lacks: string[]
}

const [LINK, SUBMODULE] = ['120000', '160000']

async function git(cwd: string, args: string[], variables = {}): Promise<string | undefined> {
  return (await askGit(cwd, args, '', variables))?.trim()
}

/** Gives a function from one of git's file modes to the skill's entries that have it at the commit. */
async function entriesAt({ root, ...set }: FileSet, commit: string): Promise<(mode: string) => string[]> {
  const lines = (await askGit(root, ['ls-tree', '-r', '-z', commit]))?.split('\0') ?? []
  const belongs = setMatcher({ ...set, root, include: ['**'] })
  return (mode) =>
    lines
      .filter((line) => line.startsWith(mode))
      .map((line) => join(root, line.slice(line.indexOf('\t') + 1)))
      .filter(belongs)
}

/** Writes a tree into a new folder. The user's index and work tree are not touched. */
async function writeTree(gitDir: string, tree: string, scratch: string, withLinks: boolean): Promise<string> {
  const folder = mkdtempSync(join(scratch, 'against-'))
  const top = join(folder, 'tree')
  mkdirSync(top)
  const settings = ['-c', 'core.sparseCheckout=false', '-c', `core.symlinks=${withLinks}`]
  const variables = { GIT_DIR: gitDir, GIT_WORK_TREE: top, GIT_INDEX_FILE: join(folder, 'index') }
  if ((await git(top, [...settings, 'read-tree', '--reset', '-u', tree], variables)) === undefined)
    throw new Error('git could not check it out')
  return top
}

/** Undefined when the ref has no such skill. */
async function checkOut(
  skill: Skill,
  ref: string,
  scratch: string,
  followsLinks: boolean,
): Promise<OldSkill | undefined> {
  const { root, omit } = skill.files
  const place = await git(root, ['rev-parse', '--absolute-git-dir', '--show-prefix'])
  if (!place) throw new Error(`${root} is not in a git repository`)
  const [gitDir = '', prefix = ''] = place.split('\n')
  const commit = await git(root, ['rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`])
  if (!commit) throw new Error('git knows no such ref. In a shallow clone, fetch it first')
  const tree = await git(root, ['rev-parse', '--verify', '--quiet', `${commit}:./`])
  if (!tree) return undefined
  const entries = await entriesAt(skill.files, commit)
  // A link may lead anywhere in the repository.
  const isLinked = followsLinks && entries(LINK).length > 0
  const top = await writeTree(gitDir, isLinked ? commit : tree, scratch, followsLinks)
  const old = isLinked ? resolve(top, prefix) : top
  if (hasSkill(root) && !hasSkill(old)) return undefined
  const omitted = omit && new Set([...omit].map((file) => join(old, relative(root, file))))
  const absent = [...entries(SUBMODULE), ...(followsLinks ? [] : entries(LINK))]
  return {
    skill: { ...skill, files: { ...skill.files, root: old, omit: omitted } },
    lacks: [...absent, ...(await ignoredFiles(skill, [...entries(LINK), ...absent]))],
  }
}

/** Git refuses a question about a path beyond a link or in a submodule, so those of `closed` are passed over. */
async function ignoredFiles(skill: Skill, closed: string[]): Promise<Set<string>> {
  const files = (await Promise.all(skillDependencies([skill]).sets.map(listSet))).flat()
  const open = files.filter((file) => !closed.some((path) => isWithin(path, file)))
  return ignoredAmong(skill.files.root, open)
}

/** Those of the files that start the agent which differ from the ref's. */
async function editedCode(suite: Suite, ref: string): Promise<string[]> {
  const code = [...agentDependencies(suite).files, ...pathsInCommands(suite, suite.engine).files]
  const top = await git(suite.skillRoot, ['rev-parse', '--show-toplevel'])
  if (!top || code.length === 0) return []
  const listed = await askGit(top, [
    'diff',
    '--no-ext-diff',
    '--name-only',
    '-z',
    '--end-of-options',
    ref,
    '--',
  ])
  const edited = new Set(listed?.split('\0').map((path) => resolve(top, path)))
  return [...new Set(code)].filter((file) => edited.has(file))
}

export async function skillsAt(
  suite: Suite,
  { value: ref, at }: Located<string>,
  scratch: string,
): Promise<OldSkills> {
  const old: OldSkills = { skills: [], warnings: [] }
  for (const skill of suite.skills) {
    // A link in a stranger's history could carry the user's files into a sandbox.
    const found = await checkOut(skill, ref, scratch, !suite.isolation?.imposed).catch((error: unknown) => {
      throw new ExecutionError(`the skill cannot be read as it is at ${ref}: ${messageOf(error)}`, {
        kind: 'permanent',
        at,
      })
    })
    if (!found) {
      old.warnings.push({ at, message: `${ref} has no skill ${skill.name}, so the baseline runs without it` })
      continue
    }
    old.skills.push(found.skill)
    const paths = nameSome(found.lacks.map((path) => relativePath(skill.files.root, path)))
    const message = `the baseline lacks these files of the skill ${skill.name}, which can hide a decline: ${paths}`
    if (paths) old.warnings.push({ at, message })
  }
  const edited = nameSome((await editedCode(suite, ref)).map((file) => relativePath(suite.skillRoot, file)))
  const message = `the agent's own code has changed since ${ref}, and the baseline runs today's too: ${edited}`
  if (edited) old.warnings.push({ at, message })
  return { ...old, hasNewAgent: Boolean(edited) }
}
